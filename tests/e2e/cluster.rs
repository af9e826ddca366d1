//! The cluster in `KUBECONFIG`, driven through kubectl and helm.

use std::io::Write as _;
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use anteroom::tls::{Certificate, Material};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

pub const NAMESPACE: &str = "anteroom-system";
pub const DNS_NAME: &str = "anteroom.anteroom-system.svc";
pub const CONFIGURATIONS: [&str; 2] =
    ["mutatingwebhookconfiguration/anteroom", "validatingwebhookconfiguration/anteroom"];

pub fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; see docs/testing.md"))
}

/// The sole use of a cluster that has no anteroom. Dropping it takes anteroom out again.
pub struct Cluster {
    _turn: MutexGuard<'static, ()>,
}

impl Cluster {
    pub fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        // Never the default kubeconfig, and never somebody's own installation.
        setting("KUBECONFIG");
        for object in CONFIGURATIONS.into_iter().chain(["namespace/anteroom-system"]) {
            assert_eq!(
                kubectl(&format!("get {object} --ignore-not-found -o name")),
                "",
                "anteroom is installed already"
            );
        }
        let own = "tests/support/crds";
        for (crd, manifests) in [
            ("jobsets.jobset.x-k8s.io", env::var("E2E_CRDS").unwrap_or_else(|_| own.to_owned())),
            ("trainjobs.trainer.kubeflow.org", format!("{own}/trainer.kubeflow.org.yaml")),
        ] {
            if !kubectl("get crd -o name").contains(crd) {
                kubectl(&format!("create -f {manifests}"));
                kubectl("wait --for=condition=Established crd --all --timeout=120s");
            }
        }
        Self { _turn: turn }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let attempt = |line: &str| output("kubectl", &format!("-n {NAMESPACE} {line}"), "");
        if thread::panicking() {
            for line in ["get pods -o wide", "logs -l app.kubernetes.io/name=anteroom --prefix --tail=-1"] {
                let text = String::from_utf8(attempt(line).stdout).unwrap_or_default();
                text.lines().filter(|line| !line.contains(" denied ")).for_each(|line| eprintln!("{line}"));
            }
        }
        attempt(&format!("delete {}", CONFIGURATIONS.join(" ")));
        attempt("delete clusterroles,clusterrolebindings -l app.kubernetes.io/name=anteroom");
        attempt("delete deployment,replicaset --all");
        attempt("delete pods --all --force --grace-period=0");
        attempt(&format!("delete namespace {NAMESPACE} --timeout=180s"));
    }
}

/// Runs `program` with the words of `line` as its arguments.
pub fn output(program: &str, line: &str, input: &str) -> Output {
    let mut command = Command::new(program);
    command.args(line.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

pub fn run(program: &str, line: &str, input: &str) -> String {
    let Output { status, stdout, stderr } = output(program, line, input);
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(status.success(), "{program} {line}: {status}\n{stdout}{stderr}");
    stdout
}

pub fn kubectl(line: &str) -> String {
    kubectl_with(line, "")
}

pub fn kubectl_with(line: &str, input: &str) -> String {
    run("kubectl", &format!("-n {NAMESPACE} {line}"), input)
}

pub fn get(object: &str) -> Value {
    serde_json::from_str(&kubectl(&format!("get {object} -o json"))).unwrap()
}

/// Applies one operation of a JSON patch.
pub fn patch(object: &str, operation: Value) {
    kubectl_with(&format!("patch {object} --type=json --patch-file=/dev/stdin"), &json!([operation]).to_string());
}

/// `helm install` or `helm upgrade`, with the image and no other value than `more`.
pub fn helm(verb: &str, more: &str) {
    run("helm", &helm_line(verb, more), "");
}

pub fn try_helm(verb: &str, more: &str) -> Output {
    output("helm", &helm_line(verb, more), "")
}

fn helm_line(verb: &str, more: &str) -> String {
    let image = image_values(&setting("E2E_IMAGE"));
    format!("{verb} anteroom manifests/chart -n {NAMESPACE} --create-namespace {image} {more}")
}

pub fn image_values(image: &str) -> String {
    let (repository, tag) = image.rsplit_once(':').expect("an image is given as NAME:TAG");
    format!("--set image.repository={repository} --set image.tag={tag}")
}

/// The exit status, and all that was printed.
pub fn anteroom(line: &str) -> (i32, String) {
    let program = env::var("ANTEROOM").unwrap_or_else(|_| env!("CARGO_BIN_EXE_anteroom").to_owned());
    let Output { status, stdout, stderr } = output(&program, line, "");
    (status.code().unwrap(), String::from_utf8([stderr, stdout].concat()).unwrap())
}

pub fn wait_until_judging() {
    let (status, said) = anteroom("wait --timeout 3m");
    assert_eq!(status, 0, "{said}");
}

pub fn finish_rollout() {
    kubectl("rollout status deployment/anteroom --timeout=300s");
}

pub fn restart() {
    // kubectl stamps a restart to the second, and refuses two in the same one.
    thread::sleep(Duration::from_secs(1));
    kubectl("rollout restart deployment/anteroom");
    finish_rollout();
}

/// Returns how long it took.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) -> Duration {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_mins(3), "it never came about that {what}");
        thread::sleep(Duration::from_millis(500));
    }
    started.elapsed()
}

/// The Pods that are not stopping.
pub fn pods() -> Vec<Value> {
    let all = get("pods")["items"].as_array().unwrap().clone();
    all.into_iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()).collect()
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// The sum of the series of a metrics page that `wanted` picks.
pub fn total(metrics: &str, wanted: impl Fn(&str) -> bool) -> f64 {
    metrics
        .lines()
        .filter(|line| wanted(line))
        .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
        .sum()
}

/// Empty if the Secret has no such entry.
pub fn secret_entry(secret: &str, key: &str) -> Vec<u8> {
    STANDARD.decode(get(&format!("secret/{secret}"))["data"][key].as_str().unwrap_or_default()).unwrap()
}

pub fn write_secret(name: &str, Material { certificate, key, ca }: &Material) {
    let [certificate, key, ca] = [certificate, key, ca.as_ref().unwrap()].map(|pem| STANDARD.encode(pem));
    let data = json!({"tls.crt": certificate, "tls.key": key, "ca.crt": ca});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": {"name": name}, "data": data});
    kubectl_with("apply --server-side --field-manager=issuer -f -", &secret.to_string());
}

pub fn entries(configuration: &str) -> Vec<Value> {
    get(configuration)["webhooks"].as_array().unwrap().clone()
}

/// The `caBundle` of every webhook.
pub fn bundles() -> Vec<Vec<u8>> {
    let bundle =
        |entry: Value| STANDARD.decode(entry["clientConfig"]["caBundle"].as_str().unwrap_or_default()).unwrap();
    CONFIGURATIONS.into_iter().flat_map(entries).map(bundle).collect()
}

/// Whether every replica serves the certificate that is in `secret`, going by its expiry.
pub fn all_serve(secret: &str) -> bool {
    let expiry = Certificate::parse_first("tls.crt", &secret_entry(secret, "tls.crt")).unwrap().validity.not_after;
    pods().iter().all(|pod| {
        let metrics =
            kubectl(&format!("get --raw /api/v1/namespaces/{NAMESPACE}/pods/{}:8080/proxy/metrics", name(pod)));
        total(&metrics, |line| line.starts_with("anteroom_certificate_expiry")) == expiry.as_second() as f64
    })
}

/// Asks the replicas for a step, and waits until `entry` of their Secret has changed.
pub fn rotate(step: &str, entry: &str) {
    let before = secret_entry("anteroom-tls", entry);
    kubectl(&format!("annotate secret/anteroom-tls anteroom.dev/rotate={step}"));
    eventually(&format!("{entry} changes"), || secret_entry("anteroom-tls", entry) != before);
}

/// `kubectl diff` fails if there is a difference.
pub fn assert_no_diff(manifests: &str) {
    kubectl_with("diff -f -", manifests);
}

pub fn assert_no_webhook_is_left() {
    // The replicas are still running, and would have had time to create one again.
    thread::sleep(Duration::from_secs(2));
    let left = kubectl(
        "get mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles,clusterrolebindings -o name",
    );
    assert!(!left.contains("anteroom"), "left behind:\n{left}");
}
