//! `anteroom why` on real Jobs and Pods. The cluster has no JobSet controller, so these tests do its small part.

use std::thread;

use anteroom::rules::example::{merge_at, parse};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::cluster::{Cluster, eventually, output, run, setting};

const POD: &str = "spec.replicatedJobs[0].template.spec.template.spec";
const IDLE: &str = "read -rt 900 <> <(:)";
/// Takes 256 MiB at most, in a container that is allowed 32.
const GREEDY: &str = "echo loading; a=x; for i in {1..28}; do a=$a$a; done";
/// Index 1 fails first and finishes last.
const RANKS: &str = "pause() { read -rt $1 <> <(:); }
    if ((JOB_COMPLETION_INDEX == 1)); then echo 'ValueError: bad shard'; pause 3
    else pause 1; echo 'ConnectionResetError: reset by peer'; fi; exit 1";

/// A namespace, and a user who may only view what is in it.
struct Namespace {
    name: &'static str,
    user: NamedTempFile,
}

impl Namespace {
    fn create(name: &'static str) -> Self {
        run("kubectl", &format!("create namespace {name}"), "");
        let namespace = Self { name, user: NamedTempFile::new().unwrap() };
        for line in [
            "create serviceaccount user",
            "create role jobsets --verb=get,list --resource=jobsets",
            &format!("create rolebinding jobsets --role=jobsets --serviceaccount={name}:user"),
            &format!("create rolebinding view --clusterrole=view --serviceaccount={name}:user"),
        ] {
            namespace.kubectl(line, "");
        }
        let mut config: Value =
            serde_json::from_str(&run("kubectl", "config view --raw --minify -o json", "")).unwrap();
        config["users"][0]["user"] = json!({"token": namespace.kubectl("create token user", "").trim()});
        std::fs::write(namespace.user.path(), config.to_string()).unwrap();
        namespace
    }

    fn kubectl(&self, line: &str, input: &str) -> String {
        run("kubectl", &format!("-n {} {line}", self.name), input)
    }

    /// Creates a JobSet of two Pods that run `script`, and its Job. `edits` are merged into the Job's spec.
    fn start(&self, name: &str, script: &str, edits: &[(&str, &str)]) {
        let mut job = parse("{parallelism: 2, completions: 2, completionMode: Indexed, backoffLimitPerIndex: 0}");
        let container = json!({"name": "main", "image": setting("E2E_BASH_IMAGE"), "command": ["bash", "-c", script],
            "env": [{"name": "PLAIN", "value": "Canary"}], "resources": {"limits": {"memory": "32Mi"}}});
        job["template"] =
            json!({"spec": {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, "containers": [container]}});
        edits.iter().for_each(|(path, fragment)| merge_at(&mut job, path, fragment));
        let set = json!({"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": name},
            "spec": {"replicatedJobs": [{"name": "w", "template": {"spec": job}}]}});
        let uid = self.kubectl("create -f - -o jsonpath={.metadata.uid}", &set.to_string());

        let labels = json!({"jobset.sigs.k8s.io/jobset-name": name, "jobset.sigs.k8s.io/replicatedjob-name": "w"});
        job["template"]["metadata"] = json!({"labels": labels});
        let owner =
            json!({"apiVersion": set["apiVersion"], "kind": "JobSet", "name": name, "uid": uid, "controller": true});
        let metadata = json!({"name": format!("{name}-w-0"), "labels": labels, "ownerReferences": [owner]});
        self.kubectl(
            "create -f -",
            &json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": job}).to_string(),
        );
    }

    /// Fails the JobSet once its Job has failed.
    fn pass_on_failure(&self, name: &str) {
        self.kubectl(&format!("wait job/{name}-w-0 --for=condition=Failed --timeout=150s"), "");
        let failed = json!({"type": "Failed", "status": "True", "reason": "FailedJobs", "message": "a Job failed",
            "lastTransitionTime": jiff::Timestamp::now().strftime("%FT%TZ").to_string()});
        let patch = json!({"status": {"conditions": [failed]}}).to_string();
        self.kubectl(&format!("patch jobset/{name} --subresource=status --type=merge --patch-file=/dev/stdin"), &patch);
    }

    /// The exit status, and the answers.
    fn why(&self, line: &str) -> (i32, Vec<Value>) {
        let program = std::env::var("ANTEROOM").unwrap_or_else(|_| env!("CARGO_BIN_EXE_anteroom").to_owned());
        let answer = output(&program, &format!("why -n {} -o json {line}", self.name), "");
        let mut json: Value = serde_json::from_slice(&answer.stdout).unwrap_or_else(|_| panic!("{line}: {answer:?}"));
        (answer.status.code().unwrap(), serde_json::from_value(json["workloads"].take()).unwrap())
    }

    fn as_user(&self) -> String {
        format!("--kubeconfig {}", self.user.path().display())
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        output("kubectl", &format!("delete namespace {} --wait=false", self.name), "");
    }
}

/// The state, and the first cause's rule and field.
fn verdict(answer: &Value) -> String {
    let cause = &answer["causes"][0];
    let parts = [&answer["state"], &cause["rule"], &cause["field"]].map(|part| part.as_str().unwrap_or("-"));
    parts.join(" ").replace(POD, "POD").replace("POD.containers[0]", "MAIN")
}

#[test]
#[ignore = "needs a cluster"]
fn planted_faults_get_the_same_right_answer_live_as_a_user_and_from_a_folder() {
    const SPEC: &str = "template.spec";
    const MAIN: &str = "template.spec.containers[0]";
    let _cluster = Cluster::take();
    let namespace = Namespace::create("why-faults");
    let secret = "env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]";
    let probe = "readinessProbe: {exec: {command: [bash, -c, curl]}, periodSeconds: 1}";
    let cases = [
        ("healthy", IDLE, (SPEC, "{}"), "healthy - -"),
        ("large", IDLE, (MAIN, "resources: {requests: {cpu: 999}}"), "stuck why/no-room MAIN.resources.requests.cpu"),
        ("selector", IDLE, (SPEC, "nodeSelector: {pool: a}"), "stuck why/no-matching-node POD.nodeSelector"),
        ("account", IDLE, (SPEC, "serviceAccountName: nobody"), "stuck why/pods-refused POD.serviceAccountName"),
        (
            "claim",
            IDLE,
            (SPEC, "volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]"),
            "stuck why/claim POD.volumes[0]",
        ),
        ("secret", IDLE, (MAIN, secret), "stuck why/missing-reference MAIN.env[0].valueFrom.secretKeyRef.name"),
        ("image", IDLE, (MAIN, "image: 'localhost/a:${TAG}'"), "stuck why/image MAIN.image"),
        ("probe", IDLE, (MAIN, probe), "stuck why/probe MAIN.readinessProbe.exec.command"),
        ("command", "", (MAIN, "command: [torchrun]"), "failed why/command-not-found MAIN.command"),
        ("memory", GREEDY, (SPEC, "{}"), "failed why/out-of-memory MAIN.resources.limits.memory"),
        ("ranks", RANKS, (SPEC, "{}"), "failed why/crashed -"),
    ];
    cases.iter().for_each(|(name, script, edit, _)| namespace.start(name, script, &[*edit]));
    cases.iter().filter(|case| case.3.starts_with("failed")).for_each(|case| namespace.pass_on_failure(case.0));
    eventually("nothing is starting", || namespace.why("").1.iter().all(|answer| answer["state"] != "starting"));

    for (name, _, _, expected) in cases {
        for rights in [String::new(), namespace.as_user()] {
            let folder = tempfile::tempdir().unwrap();
            let folder = folder.path().display();
            let (status, live) = namespace.why(&format!("jobset/{name} {rights} --save {folder}"));
            assert!(verdict(&live[0]).starts_with(expected), "{name} {rights}: {:#}", live[0]);
            assert_eq!(status, i32::from(name != "healthy"));
            assert_eq!(namespace.why(&format!("jobset/{name} --from {folder}")), (status, live), "{name} {rights}");
            assert!(!std::fs::read_to_string(format!("{folder}/objects.json")).unwrap().contains("Canary"));
        }
    }
    let ranks = &namespace.why("job/ranks-w-0").1[0]["causes"][0];
    assert!(ranks["message"].as_str().unwrap().starts_with("index 1 of Job/ranks-w-0 failed first"), "{ranks:#}");
    assert_eq!(
        namespace.why(&format!("jobset/large {}", namespace.as_user())).1[0]["unread"],
        json!(["Nodes: forbidden"])
    );
    assert_eq!(namespace.why(&namespace.as_user()).1.len(), cases.len() - 1);
}

#[test]
#[ignore = "needs a cluster"]
fn waiting_ends_as_the_workload_does_and_names_an_oom_kill_whose_pods_are_deleted() {
    let _cluster = Cluster::take();
    let namespace = Namespace::create("why-wait");
    let in_place =
        [("", "{backoffLimitPerIndex: null, backoffLimit: 0}"), ("template.spec", "restartPolicy: OnFailure")];
    namespace.start("memory", &format!("read -rt 2 <> <(:); {GREEDY}"), &in_place);
    namespace.start("healthy", IDLE, &[]);
    namespace.start("selector", IDLE, &[("template.spec", "nodeSelector: {pool: a}")]);
    let wait = |name: &str, timeout: &str| {
        let (status, answers) =
            namespace.why(&format!("--wait jobset/{name} --timeout {timeout} {}", namespace.as_user()));
        format!("{status} {}", verdict(&answers[0]))
    };
    thread::scope(|scope| {
        let waits = ["memory", "healthy", "selector"].map(|name| scope.spawn(move || wait(name, "150s")));
        // The answer must come from what was seen before, so the JobSet fails only once the Pods are gone.
        namespace.kubectl("wait job/memory-w-0 --for=condition=Failed --timeout=150s", "");
        eventually("the Pods are gone", || !namespace.kubectl("get pods -o name", "").contains("memory"));
        namespace.pass_on_failure("memory");
        let expected = [
            "1 failed why/out-of-memory MAIN.resources.limits.memory",
            "0 healthy - -",
            "1 stuck why/no-matching-node POD.nodeSelector",
        ];
        assert_eq!(waits.map(|wait| wait.join().unwrap()), expected);
    });
    assert_eq!(
        verdict(&namespace.why("jobset/memory").1[0]),
        "failed why/crashed -",
        "without --wait the reason is gone"
    );
    namespace.kubectl("patch jobset/healthy --type=merge -p {\"spec\":{\"suspend\":true}}", "");
    assert_eq!(wait("healthy", "1s"), "1 waiting why/suspended spec.suspend");
}
