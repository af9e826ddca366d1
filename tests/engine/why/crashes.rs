//! Which rank of a gang failed first, and what is said when the evidence is gone.

use anteroom::model::Kind;
use anteroom::why::State::{Failed, Healthy, Starting, Stuck};
use anteroom::why::{MAX_LOGS, Secrets};
use serde_json::json;

use crate::support::scene::{Scene, at, condition, terminated};

const LOST_PEER: &str = "ConnectionResetError: reset by peer";

/// A failed JobSet whose Pods have these logs. The earlier a Pod is listed, the earlier it finished.
fn failed_gang(logs: &[&str]) -> Scene {
    let failed =
        json!({"status": {"conditions": [condition("Failed", "True", "BackoffLimitExceeded", "at its limit")]}});
    let mut scene = Scene::of(Kind::JobSet).patch("JobSet/train", failed.clone()).patch("Job/train-w-0", failed);
    let template = scene.object("Pod/train-w-0-0-aaaaa").clone();
    scene = scene.without(&["Pod/"]);
    for (index, log) in logs.iter().enumerate() {
        let name = scene.pod(index);
        let mut pod = template.clone();
        pod["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"] = index.to_string().into();
        scene.add("v1", "Pod", name.trim_start_matches("Pod/"), "Job/train-w-0", pod);
        scene = scene.container(index, "Failed", json!({"state": terminated(1, "Error", 5, 100 + index as i64)}));
        if !log.is_empty() {
            scene = scene.log(&name, "main", log);
        }
    }
    scene
}

fn blamed(scene: &Scene) -> String {
    scene.gets(Failed, &["crashed"], None).causes.remove(0).evidence.remove(0).object
}

/// The logs are those of real torchrun, in any order of finishing. `torchrun/record` makes them.
#[test]
fn the_rank_that_raised_or_was_killed_is_found_in_real_torchrun_logs() {
    let raises = [
        include_str!("torchrun/raises-0.log"),
        include_str!("torchrun/raises-1.log"),
        include_str!("torchrun/raises-2.log"),
    ];
    let killed = [
        include_str!("torchrun/killed-0.log"),
        include_str!("torchrun/killed-1.log"),
        include_str!("torchrun/killed-2.log"),
    ];
    for (mut logs, error) in [(raises, "ValueError: shard 3 has 4 channels, not 3"), (killed, "(exitcode: -9)")] {
        for culprit in [1, 0, 2] {
            let cause = failed_gang(&logs).gets(Failed, &["crashed"], None).causes.remove(0);
            let start =
                format!("rank 3, in Pod/train-w-0-{culprit}-aaaaa, failed first, and took 2 other Pods with it");
            assert!(cause.message.starts_with(&start) && cause.message.contains(error), "{cause:#?}");
            assert!(cause.evidence[0].text.lines().last().unwrap().contains(error), "{cause:#?}");
            logs.rotate_left(1);
        }
    }
}

#[test]
fn of_several_errors_the_first_logged_counts_or_else_the_rarest() {
    let stamped = ["2027-01-02T10:01:02Z KeyError: 1", "2027-01-02T10:01:01Z KeyError: 2"];
    assert_eq!(blamed(&failed_gang(&stamped)), "Pod/train-w-0-1-aaaaa");
    assert_eq!(blamed(&failed_gang(&["OSError: peer 1", "OSError: peer 2", "KeyError: 'a'"])), "Pod/train-w-0-2-aaaaa");
}

#[test]
fn a_rank_that_has_raised_and_hangs_is_found() {
    let hanging = json!({"state": {"running": {"startedAt": at(5)}}});
    let scene = failed_gang(&[LOST_PEER, "KeyError: 'a'"]).container(1, "Running", hanging);
    assert_eq!(blamed(&scene), "Pod/train-w-0-1-aaaaa");
}

#[test]
fn a_victim_is_not_named_as_the_culprit() {
    let answer = failed_gang(&[LOST_PEER, LOST_PEER]).gets(Failed, &["crashed"], None);
    assert!(answer.causes[0].message.ends_with("no log shows which failed first"), "{answer:#?}");
    assert!(answer.causes[0].hint.contains("--wait") && answer.unread.len() == 1, "{answer:#?}");

    let killed = json!({"state": terminated(137, "OOMKilled", 5, 150)});
    let scene = failed_gang(&[LOST_PEER, ""]).container(1, "Failed", killed);
    scene.gets(Failed, &["out-of-memory"], Some("POD.containers[0].resources.limits.memory"));
}

#[test]
fn at_most_ten_logs_are_asked_for() {
    let answer = failed_gang(&[""; 40]).answer();
    assert_eq!(answer.wanted_logs.len(), MAX_LOGS);
    assert_eq!(answer.wanted_logs[0].pod, "train-w-0-0-aaaaa");
    assert_eq!(answer.unread, ["further logs: at most 10 are read for a workload"]);
}

#[test]
fn pods_that_their_job_has_deleted_are_said_to_be_gone() {
    let scene = failed_gang(&[]).edit(
        "JobSet/train",
        "spec.replicatedJobs[0].template.spec.template.spec",
        "restartPolicy: OnFailure",
    );
    let answer = scene.gets(Failed, &["crashed"], None);
    assert!(answer.causes[0].hint.contains("restartPolicy") && answer.unread.len() == 1, "{answer:#?}");
}

#[test]
fn a_pod_that_failed_once_and_was_replaced_is_history() {
    let failed_before = |mut scene: Scene, name: &str, started: i64| {
        let mut pod = scene.object("Pod/train-w-0-0-aaaaa").clone();
        pod["status"] = json!({"phase": "Failed", "containerStatuses": [{"name": "main", "state": terminated(1, "Error", started, started + 50)}]});
        scene.add("v1", "Pod", name, "Job/train-w-0", pod);
        scene.patch(&format!("Pod/{name}"), json!({"metadata": {"creationTimestamp": at(started)}}))
    };
    let replaced =
        Scene::of(Kind::JobSet).patch("Pod/train-w-0-0-aaaaa", json!({"metadata": {"creationTimestamp": at(280)}}));
    let once = failed_before(replaced, "train-w-0-0-bbbbb", 200);
    once.is(Healthy);
    once.clone().without(&["Pod/train-w-0-0-aaaaa"]).is(Starting);
    let twice = failed_before(once, "train-w-0-0-ccccc", 100);
    twice.gets(Stuck, &["crashed"], None);
    twice.seen_at(500).is(Healthy);
}

#[test]
fn a_job_set_that_keeps_restarting_is_stuck_until_an_attempt_outlives_the_others() {
    let scene = Scene::of(Kind::JobSet)
        .edit("JobSet/train", "status", "restarts: 4")
        .patch("Job/train-w-0", json!({"status": {"startTime": at(280)}}));
    scene.gets(Stuck, &["crashed"], None);
    scene.clone().event("Pod/train-w-0-1-bbbbb", "Preempted", "by another", 270).gets(Stuck, &["preempted"], None);
    scene.seen_at(500).is(Healthy);
}

#[test]
fn secrets_in_a_log_are_masked() {
    let scene = failed_gang(&["using s3cr3t-value\nValueError: bad --token abc123"]);
    let env = "env: [{name: DB_PASSWORD, value: s3cr3t-value}]";
    let answer = scene.edit("Pod/train-w-0-0-aaaaa", "spec.containers[0]", env).answer();
    assert_eq!(answer.causes[0].evidence[0].text, "using ***\nValueError: bad --token ***");
    assert!(!format!("{answer:?}").contains("abc123"));
}

#[test]
fn a_secret_that_contains_another_is_masked_whole() {
    let scene = failed_gang(&["using admin-s3cr3t-value-2\nValueError: bad"]);
    let env = "env: [{name: DB_PASSWORD, value: s3cr3t-value}, {name: API_TOKEN, value: admin-s3cr3t-value-2}]";
    let answer = scene.edit("Pod/train-w-0-0-aaaaa", "spec.containers[0]", env).answer();
    assert_eq!(answer.causes[0].evidence[0].text, "using ***\nValueError: bad");
}

#[test]
fn only_annotations_of_the_known_domains_are_saved() {
    let mut metadata = json!({"annotations": {"ray.io/a": "1", "alpha.jobset.sigs.k8s.io/a": "2", "xray.io/a": "3"}});
    Secrets::default().redact(&mut metadata);
    assert_eq!(metadata, json!({"annotations": {"ray.io/a": "1", "alpha.jobset.sigs.k8s.io/a": "2"}}));
}
