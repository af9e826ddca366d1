//! `anteroom why --from` and `--save`. The causes themselves are tested in `tests/engine/why`.

use std::fs;
use std::path::Path;

use anteroom::model::Kind;
use serde_json::json;
use tempfile::TempDir;

use crate::support::check::{Run, command, run};
use crate::support::scene::{Scene, crash_loop, waiting};

/// Written by the first release that had `--save`. It must never be changed.
const FIRST_FORMAT: &str = "tests/cli/why-folder-1";

fn folder_of(scene: &Scene) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    scene.write_to(folder.path());
    folder
}

fn why(folder: impl AsRef<Path>, line: &str) -> Run {
    run(command().arg("why").arg("--from").arg(folder.as_ref()).args(line.split_whitespace()), "")
}

fn everything_in(folder: &Path) -> String {
    let files = ignore::Walk::new(folder).map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    files.map(|file| fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn a_folder_of_the_first_format_opens_whole_and_is_saved_unchanged() {
    let copy = tempfile::tempdir().unwrap();
    let answer = why(FIRST_FORMAT, &format!("jobset/train -o json --save {}", copy.path().display()));
    assert_eq!(answer.code, 1, "{answer:?}");
    let answer = &answer.json()["workloads"][0];
    let causes = answer["causes"].as_array().unwrap();
    assert_eq!(causes.iter().map(|cause| &cause["rule"]).collect::<Vec<_>>(), ["why/no-room", "why/crashed"]);
    assert_eq!(causes[1]["evidence"], json!([{"object": "Pod/train-w-0-0-aaaaa", "text": "KeyError: 'lr'"}]));
    assert_eq!(answer["unread"], json!(["Nodes: forbidden"]));
    assert_eq!((&answer["state"], &answer["since"]), (&json!("stuck"), &json!("2027-01-02T10:00:01Z")));
    assert_eq!(answer["holds"], json!({"nvidia.com/gpu": "1"}));
    for file in ["objects.json", "time", "unread.json", "logs/train-w-0-0-aaaaa.main.previous.log"] {
        let [original, saved] =
            [Path::new(FIRST_FORMAT), copy.path()].map(|it| fs::read_to_string(it.join(file)).unwrap());
        assert_eq!(original, saved, "{file}");
    }
}

#[test]
fn the_text_gives_the_cause_the_field_the_help_and_the_evidence() {
    let scene = Scene::of(Kind::RayJob).container(0, "Running", crash_loop(137, "OOMKilled"));
    let answer = why(folder_of(&scene), "rayjob/train");
    let expected = r#"RayJob ml/train has been stuck for 5m, and holds 2 nvidia.com/gpu idle

 cause: container "main" of 1 of the 2 Pods of "w" was killed for using more than its 4Gi of memory, after 3 restarts [why/out-of-memory]
 field: spec.rayClusterSpec.workerGroupSpecs[0].template.spec.containers[0].resources.limits.memory
  help: raise the memory limit, or make the program use less
  seen: Pod/train-abcde-w-worker-aaaa0: OOMKilled, exit status 137
"#;
    assert_eq!((answer.code, answer.stdout.as_str()), (1, expected));
}

#[test]
fn a_workload_is_named_as_kubectl_would_or_by_any_child() {
    let folder = folder_of(&Scene::of(Kind::RayCronJob));
    for name in
        ["RayCronJob/train", "raycronjobs.ray.io train", "train", "rayjob/train-1", "po/train-1-sssss", "job/train-1"]
    {
        let answer = why(&folder, name);
        assert!(answer.code == 0 && answer.stdout.starts_with("RayCronJob ml/train is healthy"), "{name}: {answer:?}");
    }
    for (line, error) in [
        ("raycronjob/trian", "did you mean \"train\"?"),
        ("raycronjob/train -n ops", "there is no RayCronJob \"train\" in namespace ops"),
        ("deploy/train", "is not a kind"),
        ("train --wait", "cannot be used with"),
    ] {
        let answer = why(&folder, line);
        assert!(answer.code == 2 && answer.stderr.contains(error), "{line}: {answer:?}");
    }
}

#[test]
fn the_overview_lists_those_that_hold_most_first() {
    let scene = Scene::of(Kind::RayCluster)
        .container(0, "Pending", waiting("ErrImagePull", ""))
        .and("jobset.x-k8s.io/v1alpha2", "JobSet/early", "", "spec: {suspend: true}")
        .and(
            "jobset.x-k8s.io/v1alpha2",
            "JobSet/done",
            "",
            "status: {conditions: [{type: Completed, status: 'True'}]}",
        );
    let answer = why(folder_of(&scene), "-A");
    let rows: Vec<Vec<_>> = answer.stdout.lines().map(|line| line.split_whitespace().take(5).collect()).collect();
    assert_eq!(
        rows[1..3],
        [["ml", "raycluster/train", "stuck", "5m", "2"], ["ml", "jobset/early", "waiting", "5m", "-"]]
    );
    assert!(answer.code == 1 && answer.stdout.contains("2 of 3 workloads not healthy"), "{answer:?}");
}

#[test]
fn a_log_cannot_act_on_a_terminal_or_a_runner() {
    let scene = Scene::of(Kind::JobSet).container(0, "Running", crash_loop(1, "Error"));
    let scene =
        scene.log("Pod/train-w-0-0-aaaaa", "main", "::error::a\n\u{1b}]0;b\u{7}##[error]\u{202e}\nKeyError: \u{8}c");
    let text = why(folder_of(&scene), "jobset/train").stdout;
    assert!(text.contains("| ::error::a") && !text.contains("##["), "{text}");
    assert!(!text.contains(|letter: char| letter != '\n' && (letter.is_control() || letter == '\u{202e}')), "{text}");
}

#[test]
fn a_saved_folder_holds_no_secret_and_gives_the_same_answer() {
    let pod_spec = "
        containers:
        - name: main
          image: a
          command: [train, --password, Canary1]
          args: ['A_KEY=Canary2 run --runtime-env-json {\"env_vars\":{\"b\":\"Canary3\"}}']
          env: [{name: PLAIN, value: Canary4}, {name: HUB_TOKEN, value: Canary5-long}]
          livenessProbe: {httpGet: {port: 1, httpHeaders: [{name: X-Key, value: Canary6}]}}";
    let scene = Scene::with_pod_spec(Kind::RayJob, pod_spec)
        .edit(
            "RayJob/train",
            "metadata.annotations",
            "{kubectl.kubernetes.io/last-applied-configuration: Canary7, kapp.k14s.io/original: Canary8}",
        )
        .edit("RayJob/train", "spec", "runtimeEnvYAML: 'env_vars: {b: Canary9}'")
        .edit("RayJob/train", "spec.rayClusterSpec.headGroupSpec", "rayStartParams: {redis-password: Canary10}")
        .edit("RayJob/train", "spec.rayClusterSpec", "gcsFaultToleranceOptions: {redisPassword: {value: Canary11}}")
        .and("v1", "Secret/keys", "", "data: {hub: Canary12}")
        .container(0, "Running", crash_loop(1, "Error"))
        .log("Pod/train-abcde-w-worker-aaaa0", "main", "logging in with Canary5-long\nKeyError: 'a'");
    let original = folder_of(&scene);
    let saved = tempfile::tempdir().unwrap();
    let first = why(&original, &format!("rayjob/train -o json --save {}", saved.path().display()));
    assert_eq!(first.json()["workloads"][0]["causes"][0]["rule"], "why/crashed");
    let contents = everything_in(saved.path());
    assert!(!contents.contains("Canary") && !first.stdout.contains("Canary"), "{contents}");
    assert_eq!(why(&saved, "rayjob/train -o json").stdout, first.stdout);

    let again = why(&original, &format!("rayjob/train --save {}", saved.path().display()));
    assert!(again.code == 2 && again.stderr.contains("is not empty"), "{again:?}");
    assert_eq!(everything_in(saved.path()), contents);
}

#[test]
fn a_saved_log_holds_no_value_of_a_variable_and_no_coloured_credential() {
    let pod_spec = "containers: [{name: main, image: a, env: [{name: BUCKET, value: Canary1-long}]}]";
    let log = "writing to Canary1-long\n\x1b[36mapi_key\x1b[0m=\x1b[35mCanary2\x1b[0m\nKeyError: 'a'\n";
    let scene = Scene::with_pod_spec(Kind::JobSet, pod_spec).container(0, "Running", crash_loop(1, "Error"));
    let pod = scene.pod(0);
    let saved = tempfile::tempdir().unwrap();
    why(folder_of(&scene.log(&pod, "main", log)), &format!("jobset/train --save {}", saved.path().display()));
    assert_eq!(everything_in(&saved.path().join("logs")), "writing to ***\napi_key=***\nKeyError: 'a'\n");
}

#[test]
fn only_the_objects_are_required_and_a_bad_folder_is_named() {
    let folder = folder_of(&Scene::of(Kind::JobSet));
    fs::remove_file(folder.path().join("time")).unwrap();
    fs::remove_dir(folder.path().join("logs")).unwrap();
    assert_eq!(why(&folder, "").stdout, "1 workload, all healthy\n");
    for (objects, error) in [
        ("[", "objects.json: it is not a List"),
        (
            r#"{"items": [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": 1}]}"#,
            "cannot read Pod/a",
        ),
    ] {
        fs::write(folder.path().join("objects.json"), objects).unwrap();
        let answer = why(&folder, "");
        assert!(answer.code == 2 && answer.stderr.contains(error), "{answer:?}");
    }
}
