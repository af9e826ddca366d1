//! What only one kind's operator does.

use anteroom::model::Kind;
use anteroom::rules::example::parse;
use anteroom::why::State::{Failed, Healthy, Starting, Stuck, Waiting};
use serde_json::json;

use crate::support::scene::{Scene, at, condition, terminated, waiting};

/// The workload alone, as nobody has touched it.
fn untouched(kind: Kind) -> Scene {
    let mut scene = Scene::of(kind);
    let subject = scene.subject();
    let mut object = scene.object(&subject).clone();
    object["status"].take();
    let mut scene = scene.without(&["Pod/", "Job", "Ray", "TrainJob/"]);
    scene.add(&kind.api_version(), kind.name(), "train", "", object);
    scene
}

fn failed_ray_job(reason: &str, job_status: &str, message: &str) -> Scene {
    let status =
        json!({"jobDeploymentStatus": "Failed", "jobStatus": job_status, "reason": reason, "message": message});
    Scene::of(Kind::RayJob).patch("RayJob/train", json!({"status": status}))
}

#[test]
fn an_operator_gets_a_moment_unless_it_is_known_to_be_down() {
    for kind in Kind::ALL {
        let due = if kind == Kind::RayCronJob { 3600 } else { 0 };
        untouched(kind).seen_at(due + 60).gets(Stuck, &["no-operator"], None);
        untouched(kind).seen_at(due + 2).is(Starting);
        let deployment =
            format!("Deployment/{}-controller", kind.operator().to_string().to_lowercase().replace(' ', "-"));
        let scene = untouched(kind).seen_at(due + 2).and("apps/v1", &deployment, "", "spec: {replicas: 1}");
        scene.gets(Stuck, &["no-operator"], None);
    }
    untouched(Kind::RayCronJob).is(Healthy);
}

#[test]
fn managed_by_may_name_nobody() {
    for kind in Kind::ALL.into_iter().filter(|kind| *kind != Kind::RayCronJob) {
        let scene = untouched(kind);
        let subject = scene.subject();
        scene.edit(&subject, "spec", "managedBy: kueue.x-k8s.io/multikueue").gets(
            Stuck,
            &["no-operator"],
            Some("spec.managedBy"),
        );
    }
}

#[test]
fn a_deletion_hangs_on_its_finalizer() {
    for kind in Kind::ALL {
        let scene = Scene::of(kind);
        let subject = scene.subject();
        let scene = scene
            .patch(&subject, json!({"metadata": {"deletionTimestamp": at(200), "finalizers": ["a.example.com/b"]}}));
        let answer = scene.gets(Stuck, &["finalizer"], Some("metadata.finalizers"));
        assert_eq!(answer.holds.to_string(), "2 nvidia.com/gpu");
        scene.seen_at(202).is(Starting);
    }
}

#[test]
fn the_pod_that_cleans_up_redis_is_quoted() {
    let pod = "
        metadata: {labels: {ray.io/node-type: redis-cleanup}}
        status: {phase: Failed, containerStatuses: [{name: ray-head, state: {terminated: {exitCode: 1}}}]}";
    let answer = Scene::of(Kind::RayCluster)
        .without(&["Pod/"])
        .patch(
            "RayCluster/train",
            json!({"metadata": {"deletionTimestamp": at(200), "finalizers": ["ray.io/cleanup"]}}),
        )
        .and("batch/v1", "Job/cleanup", "RayCluster/train", "{}")
        .and("v1", "Pod/cleanup-a", "Job/cleanup", pod)
        .log("Pod/cleanup-a", "ray-head", "ConnectionError: no Redis")
        .gets(Stuck, &["finalizer"], Some("metadata.finalizers"));
    assert_eq!(answer.causes[0].evidence[0].text, "ConnectionError: no Redis");
}

#[test]
fn an_invalid_spec_counts_until_it_is_corrected() {
    let refused = untouched(Kind::RayCronJob).event("RayCronJob/train", "InvalidRayCronJobSpec", "bad schedule", 0);
    refused.clone().edit("RayCronJob/train", "spec", "schedule: '61 * * * *'").gets(
        Stuck,
        &["invalid"],
        Some("spec.schedule"),
    );
    refused.edit("RayCronJob/train", "metadata", "generation: 2").is(Healthy);

    let expired = untouched(Kind::RayCluster).edit("RayCluster/train", "spec.workerGroupSpecs[0]", "minReplicas: 9");
    expired.seen_at(7200).gets(Stuck, &["invalid"], Some("spec.workerGroupSpecs[0].minReplicas"));
}

#[test]
fn a_job_s_deadline_comes_after_what_kept_its_pods_from_running() {
    let failed = json!({"status": {"conditions": [condition("Failed", "True", "DeadlineExceeded", "too long")]}});
    let scene =
        Scene::of(Kind::JobSet).without(&["Pod/"]).patch("JobSet/train", failed.clone()).patch("Job/train-w-0", failed);
    let deadline = "spec.replicatedJobs[0].template.spec.activeDeadlineSeconds";
    let pod = scene.pod(0);
    let unscheduled = scene.clone().event(&pod, "FailedScheduling", "1 node(s) were unschedulable.", 10);
    unscheduled.gets(Failed, &["node-down", "deadline"], None);
    unscheduled.event(&pod, "Scheduled", "", 20).gets(Failed, &["deadline"], Some(deadline));
    let refused = scene.event("Job/train-w-0", "FailedCreate", "no PriorityClass with name a was found", 10);
    refused.gets(Failed, &["pods-refused", "deadline"], Some("POD.priorityClassName"));
}

#[test]
fn a_replicated_job_waits_for_another_whose_gpus_are_not_idle() {
    let mut scene = Scene::of(Kind::JobSet);
    let jobs = scene.object("JobSet/train")["spec"]["replicatedJobs"].as_array_mut().unwrap();
    jobs.push(jobs[0].clone());
    let scene =
        scene.edit("JobSet/train", "spec.replicatedJobs[1]", "{name: eval, dependsOn: [{name: w, status: Complete}]}");
    assert_eq!(scene.gets(Waiting, &["depends-on"], None).holds.to_string(), "");
    scene.container(0, "Pending", waiting("ErrImagePull", "")).gets(Stuck, &["image"], Some("POD.containers[0].image"));
}

#[test]
fn a_child_that_nobody_resumes_is_stuck() {
    let scene = Scene::of(Kind::JobSet).without(&["Pod/"]).edit("Job/train-w-0", "spec", "suspend: true");
    scene.gets(Stuck, &["suspended"], None);
    let suspended = json!({"spec": {"suspend": true}, "status": {"conditions": [condition("RayClusterSuspended", "True", "", "")]}});
    Scene::of(Kind::RayJob).without(&["Pod/"]).patch("RayCluster/train-abcde", suspended).gets(
        Stuck,
        &["suspended"],
        None,
    );
}

#[test]
fn a_ray_job_s_message_says_how_its_driver_ended() {
    let head_memory = "spec.rayClusterSpec.headGroupSpec.template.spec.containers[0].resources.limits.memory";
    for (message, rule, field) in [
        ("failed with exit code 137, last logs:\nloading", "out-of-memory", Some(head_memory)),
        (
            "failed with exit code 127, last logs:\n/bin/sh: 1: pyton: not found",
            "command-not-found",
            Some("spec.entrypoint"),
        ),
        ("failed with exit code 2, last logs:\npython: can't open file 'a.py'", "crashed", Some("spec.entrypoint")),
        ("runtime_env setup failed: no such package", "crashed", Some("spec.runtimeEnvYAML")),
        ("Job supervisor actor failed to start within 900 seconds", "ray-demand", None),
    ] {
        let answer = failed_ray_job("AppFailed", "FAILED", message).gets(Failed, &[rule], field);
        assert_eq!(answer.holds.to_string(), "2 nvidia.com/gpu", "its cluster is still there");
    }
}

#[test]
fn a_driver_that_lost_an_actor_is_the_victim_of_that_actor_s_pod() {
    failed_ray_job("AppFailed", "FAILED", "failed with exit code 1, last logs:\nray.exceptions.ActorDiedError: gone")
        .container(0, "Failed", json!({"state": terminated(137, "OOMKilled", 5, 100)}))
        .gets(Failed, &["out-of-memory"], Some("POD.containers[0].resources.limits.memory"));
}

#[test]
fn kuberay_s_event_keeps_the_exit_of_a_pod_that_it_has_deleted() {
    let deletion =
        "Deleted worker Pod ml/train-w-worker-bbbbb; status: &ContainerStateTerminated{ExitCode:137,Reason:OOMKilled}";
    Scene::of(Kind::RayCluster)
        .event("Pod/train-w-worker-bbbbb", "Started", "", 270)
        .event("RayCluster/train", "DeletedWorkerPod", deletion, 290)
        .gets(Stuck, &["out-of-memory"], Some("POD.containers[0].resources.limits.memory"));
}

#[test]
fn a_selected_cluster_must_exist_and_be_healthy() {
    let selector = Some("spec.clusterSelector[ray.io/cluster]");
    let mut scene = Scene::of(Kind::RayJob).without(&["RayCluster/", "Pod/train-abcde"]).edit(
        "RayJob/train",
        "spec",
        "{rayClusterSpec: null, clusterSelector: {ray.io/cluster: shared}}",
    );
    scene.gets(Stuck, &["missing-reference"], selector);
    scene.add_ray_cluster("shared", "", &parse("containers: [{name: main, image: a}]"));
    scene.is(Healthy);
    let mut status = waiting("ErrImagePull", "");
    status["name"] = "main".into();
    let scene =
        scene.patch("Pod/shared-w-worker-aaaa0", json!({"status": {"conditions": [], "containerStatuses": [status]}}));
    let hint = scene.gets(Stuck, &["image"], selector).causes.remove(0).hint;
    assert!(
        hint.ends_with("(in RayCluster/shared, at spec.workerGroupSpecs[0].template.spec.containers[0].image)"),
        "{hint}"
    );
}

#[test]
fn a_job_that_ray_never_hears_of_is_not_submitted() {
    let scene = Scene::of(Kind::RayJob).edit("RayJob/train", "status", "jobStatus: null");
    scene.clone().seen_at(20).is(Starting);
    scene.clone().seen_at(100).gets(Waiting, &["not-submitted"], None);
    let scene = scene.seen_at(900).log("Pod/train-sssss", "ray-job-submitter", "no dashboard yet");
    assert_eq!(scene.gets(Stuck, &["not-submitted"], None).causes[0].evidence[0].text, "no dashboard yet");
}

#[test]
fn an_unmet_demand_counts_until_the_job_gets_on() {
    let demand = "(autoscaler +2s) No available node types can fulfill resource requests {'TPU': 1.0}*2.\n";
    let with_log = |log: &str| Scene::of(Kind::RayJob).log("Pod/train-sssss", "ray-job-submitter", log);
    with_log(demand).gets(Stuck, &["ray-demand"], Some("spec.rayClusterSpec.workerGroupSpecs"));
    with_log(&format!("{demand}epoch 1")).is(Healthy);
    with_log(&format!("{demand}(autoscaler +9s) Resized to 8 CPUs.")).is(Healthy);
}

#[test]
fn a_serve_application_fails_or_finds_no_room() {
    let with_application = |application| {
        let status = json!({"activeServiceStatus": {"applicationStatuses": {"app": application}}});
        Scene::of(Kind::RayService).patch("RayService/train", json!({"status": status}))
    };
    let deployment = |status: &str, message: &str| json!({"Model": {"status": status, "message": message}});
    let failed =
        json!({"status": "DEPLOY_FAILED", "serveDeploymentStatuses": deployment("DEPLOY_FAILED", "KeyError: 'a'")});
    let answer = with_application(failed).gets(Stuck, &["serve-failed"], Some("spec.serveConfigV2"));
    assert!(answer.causes[0].message.ends_with("KeyError: 'a'"));

    let deploying = |available: &str| {
        let message =
            format!("Resources required for each replica: {{\"TPU\": 1}}, total resources available: {available}.");
        with_application(json!({"status": "DEPLOYING", "serveDeploymentStatuses": deployment("UPDATING", &message)}))
    };
    deploying("{\"TPU\": 1.0}").is(Starting);
    deploying("{}").seen_at(900).gets(Stuck, &["ray-demand"], Some("spec.rayClusterConfig.workerGroupSpecs"));
    let rejected = Scene::of(Kind::RayService).event("RayService/train", "FailedToUpdateServeApplications", "400", 200);
    rejected.gets(Stuck, &["serve-failed"], Some("spec.serveConfigV2"));
}

#[test]
fn the_two_clusters_of_an_upgrade_are_judged_apart() {
    let mut scene = Scene::of(Kind::RayService).edit(
        "RayService/train",
        "status.pendingServiceStatus",
        "rayClusterName: train-fghij",
    );
    let pod = scene.object("Pod/train-abcde-w-worker-aaaa0")["spec"].clone();
    scene.add_ray_cluster("train-fghij", "RayService/train", &pod);
    scene.is(Starting);
    let failing = "applicationStatuses: {app: {status: DEPLOY_FAILED}}";
    let answer = (scene.clone().edit("RayService/train", "status.pendingServiceStatus", failing)).gets(
        Stuck,
        &["serve-failed"],
        Some("spec.serveConfigV2"),
    );
    assert!(answer.causes[0].message.starts_with("the old cluster still serves"));
    assert_eq!(answer.holds.to_string(), "2 nvidia.com/gpu", "only the new cluster is idle");
    scene.container(0, "Pending", waiting("ErrImagePull", "")).gets(Stuck, &["image"], None);
}

#[test]
fn a_cron_job_fails_with_its_last_run() {
    let ended = |stage: &str| {
        let status = format!("{{jobDeploymentStatus: {stage}, jobStatus: FAILED, message: 'exit code 127'}}");
        Scene::of(Kind::RayCronJob).edit("RayJob/train-1", "status", &status)
    };
    ended("Failed").gets(Failed, &["command-not-found"], Some("spec.jobTemplate.entrypoint"));
    ended("Complete").is(Healthy);
}

#[test]
fn a_train_job_s_causes_land_on_its_own_fields() {
    let step = "labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}";
    let job = "spec.template.spec.replicatedJobs[0].template";
    let mut status = waiting("ErrImagePull", "not found");
    status["name"] = "node".into();
    let scene = Scene::with_pod_spec(Kind::TrainJob, "containers: [{name: node, image: a}]")
        .edit("ClusterTrainingRuntime/torch", &format!("{job}.metadata"), step)
        .edit("TrainJob/train", "spec", "trainer: {image: b, numNodes: 2}")
        .pod_status(0, json!({"phase": "Pending", "containerStatuses": [status]}));
    scene.gets(Stuck, &["image"], Some("spec.trainer.image"));
    let blind = scene.forbidding(&["ClusterTrainingRuntime"]).gets(Stuck, &["image"], None);
    assert!(blind.causes[0].hint.contains("(in JobSet/train, at spec.replicatedJobs[0]"), "{blind:#?}");
    assert_eq!(blind.unread, ["ClusterTrainingRuntimes: forbidden"]);
}

#[test]
fn a_train_job_without_its_job_set_is_explained_by_its_event_or_its_condition() {
    let unbuilt = untouched(Kind::TrainJob);
    let refused = unbuilt.clone().event("TrainJob/train", "TrainJobResourcesCreationFailed", "denied the request", 1);
    refused.gets(Stuck, &["pods-refused"], None);
    let misnamed = unbuilt.clone().edit("TrainJob/train", "spec.runtimeRef", "name: torhc");
    misnamed.gets(Stuck, &["missing-reference"], Some("spec.runtimeRef.name"));
    let late = json!({"status": {"conditions": [condition("Failed", "True", "DeadlineExceeded", "")]}});
    unbuilt.patch("TrainJob/train", late).gets(Failed, &["deadline"], Some("spec.activeDeadlineSeconds"));
}
