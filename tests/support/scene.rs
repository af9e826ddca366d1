//! Snapshots for `anteroom why`: a running workload of any kind, as its operator would make it, for tests to break.

use std::collections::BTreeMap;
use std::path::Path;

use anteroom::cluster::why::Collector;
use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::rules::example::{merge_at, parse};
use anteroom::why::{self, Diagnosis, State};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

const POD_SPEC: &str = "
    restartPolicy: Never
    containers:
    - name: main
      image: example.com/train:1
      env: [{name: KEY, valueFrom: {secretKeyRef: {name: keys, key: hub}}}]
      resources: {limits: {cpu: 2, memory: 4Gi, nvidia.com/gpu: 1}}";

/// The time `seconds` after the workload was created.
pub fn at(seconds: i64) -> String {
    ("2027-01-02T10:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_secs(seconds)).to_string()
}

pub fn condition(type_: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": type_, "status": status, "reason": reason, "message": message, "lastTransitionTime": at(200)})
}

/// The workload `ml/train`. Its group `w` has two Pods, which are called Pod 0 and Pod 1 here.
#[derive(Clone)]
pub struct Scene {
    pub kind: Kind,
    objects: Vec<Value>,
    logs: BTreeMap<String, String>,
    unread: BTreeMap<String, String>,
    now: i64,
}

impl Scene {
    /// Five minutes after its creation, on one node with four GPUs.
    pub fn of(kind: Kind) -> Self {
        Self::with_pod_spec(kind, "{}")
    }

    /// `fragment` is merged into the Pod spec of group `w`.
    pub fn with_pod_spec(kind: Kind, fragment: &str) -> Self {
        let mut pod = parse(POD_SPEC);
        merge_at(&mut pod, "", fragment);
        let mut scene = Self { kind, objects: Vec::new(), logs: BTreeMap::new(), unread: BTreeMap::new(), now: 300 };
        let node = "{metadata: {labels: {pool: a}}, status: {allocatable: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 4}}}";
        scene.add("v1", "Node", "node-a", "", parse(node));
        let job_spec =
            json!({"entrypoint": "python a.py", "shutdownAfterJobFinishes": true, "rayClusterSpec": ray_spec(&pod)});
        match kind {
            Kind::JobSet => scene.add_job_set("", &pod),
            Kind::TrainJob => {
                scene.add_job_set("TrainJob/train", &pod);
                let template = json!({"spec": scene.object("JobSet/train")["spec"]});
                scene.add_workload(Kind::ClusterTrainingRuntime, "torch", "", json!({"spec": {"template": template}}));
                let status = json!({"jobsStatus": [{"name": "w"}]});
                scene.add_workload(
                    kind,
                    "train",
                    "",
                    json!({"spec": {"runtimeRef": {"name": "torch"}}, "status": status}),
                );
            }
            Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => panic!("a runtime is no workload"),
            Kind::RayCluster => scene.add_ray_cluster("train", "", &pod),
            Kind::RayJob => scene.add_ray_job("train", "", &job_spec, &pod),
            Kind::RayCronJob => {
                let spec = json!({"schedule": "0 * * * *", "jobTemplate": job_spec});
                scene.add_workload(kind, "train", "", json!({"spec": spec, "status": {"lastScheduleTime": at(0)}}));
                scene.add_ray_job("train-1", "RayCronJob/train", &job_spec, &pod);
            }
            Kind::RayService => {
                let spec = json!({"serveConfigV2": "applications: [{name: app, import_path: 'a:b'}]", "rayClusterConfig": ray_spec(&pod)});
                let active =
                    json!({"rayClusterName": "train-abcde", "applicationStatuses": {"app": {"status": "RUNNING"}}});
                let status = json!({"activeServiceStatus": active, "conditions": [condition("Ready", "True", "", "")]});
                scene.add_workload(kind, "train", "", json!({"spec": spec, "status": status}));
                scene.add_ray_cluster("train-abcde", "RayService/train", &pod);
            }
        }
        scene
    }

    /// The path of the Pod spec of group `w` in the manifest, or for a TrainJob in its runtime.
    pub fn pod_spec_path(&self) -> &'static str {
        match self.kind {
            Kind::JobSet => "spec.replicatedJobs[0].template.spec.template.spec",
            Kind::TrainJob | Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => {
                "spec.template.spec.replicatedJobs[0].template.spec.template.spec"
            }
            Kind::RayCluster => "spec.workerGroupSpecs[0].template.spec",
            Kind::RayJob => "spec.rayClusterSpec.workerGroupSpecs[0].template.spec",
            Kind::RayService => "spec.rayClusterConfig.workerGroupSpecs[0].template.spec",
            Kind::RayCronJob => "spec.jobTemplate.rayClusterSpec.workerGroupSpecs[0].template.spec",
        }
    }

    /// `owner` is `Kind/name`, or empty.
    pub fn add(&mut self, api_version: &str, kind: &str, name: &str, owner: &str, mut object: Value) {
        let mut metadata = json!({"name": name, "uid": format!("{kind}/{name}"), "creationTimestamp": at(0)});
        if !["Node", "ClusterQueue", "ResourceFlavor", "ClusterTrainingRuntime"].contains(&kind) {
            metadata["namespace"] = "ml".into();
        }
        if let Some((kind, name)) = owner.split_once('/') {
            metadata["ownerReferences"] = json!([{"kind": kind, "name": name, "uid": owner, "controller": true}]);
        }
        json_patch::merge(&mut object, &json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}));
        self.objects.push(object);
    }

    /// Adds an object from its YAML.
    pub fn and(mut self, api_version: &str, kind_and_name: &str, owner: &str, yaml: &str) -> Self {
        let (kind, name) = kind_and_name.split_once('/').unwrap();
        self.add(api_version, kind, name, owner, parse(yaml));
        self
    }

    fn add_workload(&mut self, kind: Kind, name: &str, owner: &str, object: Value) {
        self.add(&kind.api_version(), kind.name(), name, owner, object);
    }

    fn add_pod(&mut self, name: &str, owner: &str, labels: Value, spec: &Value) {
        let mut spec = spec.clone();
        spec["nodeName"] = "node-a".into();
        let container =
            json!({"name": spec["containers"][0]["name"], "ready": true, "state": {"running": {"startedAt": at(5)}}});
        let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": at(10)});
        let status = json!({"phase": "Running", "conditions": [ready], "containerStatuses": [container]});
        self.add("v1", "Pod", name, owner, json!({"metadata": {"labels": labels}, "spec": spec, "status": status}));
    }

    fn add_job_set(&mut self, owner: &str, pod: &Value) {
        let job = json!({"parallelism": 2, "completions": 2, "backoffLimit": 0, "template": {"spec": pod}});
        let spec = json!({"replicatedJobs": [{"name": "w", "replicas": 1, "template": {"spec": job}}]});
        self.add_workload(Kind::JobSet, "train", owner, json!({"spec": spec, "status": {"restarts": 0}}));
        let mut labels =
            json!({"jobset.sigs.k8s.io/jobset-name": "train", "jobset.sigs.k8s.io/replicatedjob-name": "w"});
        self.add("batch/v1", "Job", "train-w-0", "JobSet/train", json!({"metadata": {"labels": labels}, "spec": job}));
        for index in 0..2 {
            labels["batch.kubernetes.io/job-completion-index"] = index.to_string().into();
            self.add_pod(&format!("train-w-0-{index}-aaaaa"), "Job/train-w-0", labels.clone(), pod);
        }
    }

    pub fn add_ray_cluster(&mut self, name: &str, owner: &str, pod: &Value) {
        let spec = ray_spec(pod);
        self.add_workload(Kind::RayCluster, name, owner, json!({"spec": spec, "status": {"state": "ready"}}));
        let owner = format!("RayCluster/{name}");
        let head = &spec["headGroupSpec"]["template"]["spec"];
        self.add_pod(&format!("{name}-head-aaaaa"), &owner, json!({"ray.io/node-type": "head"}), head);
        for index in 0..2 {
            let labels = json!({"ray.io/node-type": "worker", "ray.io/group": "w"});
            self.add_pod(&format!("{name}-w-worker-aaaa{index}"), &owner, labels, pod);
        }
    }

    fn add_ray_job(&mut self, name: &str, owner: &str, spec: &Value, pod: &Value) {
        let cluster = format!("{name}-abcde");
        let status = json!({"jobDeploymentStatus": "Running", "jobStatus": "RUNNING", "rayClusterName": cluster});
        self.add_workload(Kind::RayJob, name, owner, json!({"spec": spec, "status": status}));
        let owner = format!("RayJob/{name}");
        self.add_ray_cluster(&cluster, &owner, pod);
        self.add("batch/v1", "Job", name, &owner, json!({}));
        let submitter = json!({"restartPolicy": "Never", "containers": [{"name": "ray-job-submitter"}]});
        self.add_pod(&format!("{name}-sssss"), &format!("Job/{name}"), json!({}), &submitter);
    }

    /// The name of a Pod of group `w`, whether or not it exists.
    pub fn pod(&self, index: usize) -> String {
        match self.kind {
            Kind::RayCluster => format!("Pod/train-w-worker-aaaa{index}"),
            Kind::RayJob | Kind::RayService => format!("Pod/train-abcde-w-worker-aaaa{index}"),
            Kind::RayCronJob => format!("Pod/train-1-abcde-w-worker-aaaa{index}"),
            _ => format!("Pod/train-w-0-{index}-aaaaa"),
        }
    }

    /// The object that creates the Pods of group `w`.
    pub fn pod_owner(&self) -> &'static str {
        match self.kind {
            Kind::RayCluster => "RayCluster/train",
            Kind::RayJob | Kind::RayService => "RayCluster/train-abcde",
            Kind::RayCronJob => "RayCluster/train-1-abcde",
            _ => "Job/train-w-0",
        }
    }

    pub fn subject(&self) -> String {
        format!("{}/train", self.kind)
    }

    #[track_caller]
    pub fn object(&mut self, name: &str) -> &mut Value {
        self.objects.iter_mut().find(|object| object["metadata"]["uid"] == name).expect("the object exists")
    }

    /// Merges `patch` into the object `Kind/name`.
    #[track_caller]
    pub fn patch(mut self, name: &str, patch: Value) -> Self {
        json_patch::merge(self.object(name), &patch);
        self
    }

    /// Merges YAML into the object `Kind/name` at `path`.
    #[track_caller]
    pub fn edit(mut self, name: &str, path: &str, fragment: &str) -> Self {
        merge_at(self.object(name), path, fragment);
        self
    }

    /// Replaces the status of a Pod of group `w`.
    pub fn pod_status(mut self, index: usize, status: Value) -> Self {
        let name = self.pod(index);
        self.object(&name)["status"] = status;
        self
    }

    /// Gives a Pod of group `w` this status of its container.
    pub fn container(self, index: usize, phase: &str, mut status: Value) -> Self {
        status["name"] = "main".into();
        self.pod_status(index, json!({"phase": phase, "containerStatuses": [status]}))
    }

    pub fn unschedulable(self, index: usize, reasons: &str) -> Self {
        let refusal =
            condition("PodScheduled", "False", "Unschedulable", &format!("0/1 nodes are available: {reasons}"));
        let name = self.pod(index);
        self.pod_status(index, json!({"phase": "Pending", "conditions": [refusal]})).edit(
            &name,
            "spec",
            "nodeName: null",
        )
    }

    /// Removes the objects whose `Kind/name` starts with one of `starts`.
    pub fn without(mut self, starts: &[&str]) -> Self {
        self.objects
            .retain(|object| !starts.iter().any(|it| object["metadata"]["uid"].as_str().unwrap().starts_with(it)));
        self
    }

    /// Adds a warning about `object`, or about its container `main`, that has come five times by `seconds`.
    pub fn event(mut self, object: &str, reason: &str, message: &str, seconds: i64) -> Self {
        let (kind, name) = object.split_once('/').unwrap();
        let about = json!({"kind": kind, "name": name, "uid": object, "fieldPath": "spec.containers{main}"});
        let event = json!({"involvedObject": about, "type": "Warning", "reason": reason, "message": message,
            "count": 5, "lastTimestamp": at(seconds)});
        self.add("v1", "Event", &format!("{name}.{}", self.objects.len()), "", event);
        self
    }

    pub fn log(mut self, pod: &str, container: &str, text: &str) -> Self {
        self.logs.insert(format!("{}.{container}.log", pod.trim_start_matches("Pod/")), text.to_owned());
        self
    }

    /// As a user sees it who may not list these kinds.
    pub fn forbidding(mut self, kinds: &[&str]) -> Self {
        self.objects.retain(|object| !kinds.iter().any(|kind| object["kind"] == *kind));
        self.unread.extend(kinds.iter().map(|kind| ((*kind).to_owned(), "forbidden".to_owned())));
        self
    }

    pub fn seen_at(self, seconds: i64) -> Self {
        Self { now: seconds, ..self }
    }

    pub fn answer(&self) -> Diagnosis {
        let mut collector = Collector::new(false);
        self.objects.iter().for_each(|object| collector.add(object.clone()).unwrap());
        collector.snapshot.now = at(self.now).parse().unwrap();
        collector.snapshot.logs.clone_from(&self.logs);
        collector.snapshot.unread.clone_from(&self.unread);
        let seen = collector.finish(&Engine::default());
        let workload =
            seen.snapshot.top_workloads().find(|it| it.kind == self.kind && it.meta.name == "train").unwrap();
        why::diagnose(&seen.snapshot, &seen.engine, workload)
    }

    /// Asserts that there is no cause.
    #[track_caller]
    pub fn is(&self, state: State) {
        let answer = self.answer();
        assert!(answer.state == state && answer.causes.is_empty(), "{answer:#?}");
    }

    /// Asserts the state, all the rules, and the first cause's field, in which `POD` is the Pod spec of group `w`.
    #[track_caller]
    pub fn gets(&self, state: State, rules: &[&str], field: Option<&str>) -> Diagnosis {
        let answer = self.answer();
        let found: Vec<_> = answer.causes.iter().map(|cause| cause.rule.trim_start_matches("why/")).collect();
        let field = field.map(|field| field.replace("POD", self.pod_spec_path()));
        assert_eq!((answer.state, &found[..]), (state, rules), "{answer:#?}");
        let cause = &answer.causes[0];
        match field {
            // The Pod spec is the runtime's, so the hint names its field.
            Some(field) if field.starts_with("spec.template.") => {
                assert_eq!(cause.field.as_deref(), Some("spec.runtimeRef"), "{answer:#?}");
                assert!(cause.hint.ends_with(&format!("(in ClusterTrainingRuntime/torch, at {field})")), "{answer:#?}");
            }
            field => assert_eq!(cause.field, field, "{answer:#?}"),
        }
        answer
    }

    /// Writes it in the form of `--save`.
    pub fn write_to(&self, folder: &Path) {
        std::fs::create_dir_all(folder.join("logs")).unwrap();
        std::fs::write(folder.join("objects.json"), json!({"kind": "List", "items": self.objects}).to_string())
            .unwrap();
        std::fs::write(folder.join("time"), at(self.now)).unwrap();
        self.logs.iter().for_each(|(name, log)| std::fs::write(folder.join("logs").join(name), log).unwrap());
    }
}

fn ray_spec(worker: &Value) -> Value {
    let head =
        json!({"name": "ray-head", "image": "example.com/ray:1", "resources": {"limits": {"cpu": 1, "memory": "4Gi"}}});
    json!({
        "headGroupSpec": {"rayStartParams": {}, "template": {"spec": {"containers": [head]}}},
        "workerGroupSpecs": [{"groupName": "w", "replicas": 2, "minReplicas": 0, "maxReplicas": 4, "rayStartParams": {},
            "template": {"spec": worker}}],
    })
}

/// The state of a container that ran from `started` to `finished`.
pub fn terminated(exit_code: i32, reason: &str, started: i64, finished: i64) -> Value {
    json!({"terminated": {"exitCode": exit_code, "reason": reason, "startedAt": at(started), "finishedAt": at(finished)}})
}

/// The status of a container that has exited for the fourth time.
pub fn crash_loop(exit_code: i32, reason: &str) -> Value {
    let last = terminated(exit_code, reason, 280, 285);
    json!({"restartCount": 3, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": last})
}

pub fn waiting(reason: &str, message: &str) -> Value {
    json!({"state": {"waiting": {"reason": reason, "message": message}}})
}
