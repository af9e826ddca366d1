//! `anteroom audit` and `anteroom check --cluster`.

use std::path::Path;
use std::process::Command;

use anteroom::cluster::rbac::{Permission, Verb};
use anteroom::model::Kind;
use serde_json::{Value, json};

use crate::live::facts::fixtures::*;
use crate::support::server::binary;

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(command: &str, kubeconfig: &Path, flags: &[&str]) -> Self {
        // Another test's nodes come and go.
        let config = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&config, "rules: {cluster/pod-too-large: 'off'}").unwrap();
        let mut process = Command::new(binary());
        process.args([command, "--config"]).arg(config.path()).arg("--kubeconfig").arg(kubeconfig).args(flags);
        let output = process.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }

    /// `name rule field` for each finding.
    fn findings(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let of_object = |object: &Value| -> Vec<_> {
            let findings = object["findings"].as_array().unwrap().iter();
            findings.map(|found| [&object["name"], &found["rule"], &found["field"]].map(text).join(" ")).collect()
        };
        self.json()["objects"].as_array().unwrap().iter().flat_map(of_object).collect()
    }
}

fn named(name: &str, object: Value) -> Value {
    merged(object, &json!({"metadata": {"name": name}}))
}

#[tokio::test]
async fn audit_judges_what_is_stored_in_pages_and_writes_nothing() {
    let cluster = cluster();
    let client = cluster.client().await;
    let mut objects = Vec::from(["audit-a", "audit-b", "audit-empty"].map(|name| core("Namespace", name, "{}")));
    objects.extend((0..260).map(|index| named(&format!("fine-{index}"), workload(Kind::JobSet, "audit-a", "{}"))));
    objects.push(named("wrong", workload(Kind::JobSet, "audit-a", "spec: {network: {subdomain: a.b}}")));
    objects.push(named("stuck", jobset("audit-b", "serviceAccountName: nobody", "{}")));
    objects.push(workload(Kind::RayCluster, "audit-b", "{}"));
    for object in &objects {
        create(&client, object).await;
    }
    let reads = [Verb::Get, Verb::List].map(|verb| Permission::new(verb, "*", "*"));
    let reader = account(&cluster, "auditor", &reads);

    let one = Run::of("audit", &reader, &["-n", "audit-a", "-o", "json"]);
    assert_eq!((one.status, one.findings()), (1, vec!["wrong jobset/subdomain spec.network.subdomain".to_owned()]));
    assert_eq!(one.json()["summary"]["total"], json!({"objects": 261, "denied": 1, "warned": 0}));
    assert!(one.stderr.contains("jobsets: 261 of 261 judged"), "{}", one.stderr);

    let all = Run::of("audit", &reader, &["-A", "--summary", "-o", "json"]).json();
    assert_eq!(all["summary"]["namespaces"]["audit-b"], json!({"objects": 2, "denied": 0, "warned": 1}));
    assert_eq!(all["summary"]["rules"]["jobset/subdomain"], json!({"objects": 1, "denied": 1, "warned": 0}));

    let text = Run::of("audit", &reader, &["-n", "audit-b"]);
    assert_eq!(text.status, 0);
    for expected in
        ["JobSet audit-b/stuck", "cluster/service-account-missing        1       0       1", "Checked 2 objects"]
    {
        assert!(text.stdout.contains(expected), "{}", text.stdout);
    }
    let sarif = Run::of("audit", &reader, &["-n", "audit-b", "--deny-warnings", "-o", "sarif"]);
    assert_eq!(
        (sarif.status, &sarif.json()["runs"][0]["results"][0]["ruleId"]),
        (1, &json!("cluster/service-account-missing"))
    );
    assert!(Run::of("audit", &reader, &["-n", "audit-empty"]).stderr.contains("no workload in namespace audit-empty"));

    let mut requests = cluster.audit_events();
    requests.retain(|event| event["user"]["username"] == "system:serviceaccount:default:auditor");
    // Asking about an account's rights stores nothing.
    requests.retain(|event| event["objectRef"]["resource"] != "subjectaccessreviews");
    assert!(requests.iter().all(|event| event["verb"] == "get" || event["verb"] == "list"));
    assert!(requests.iter().all(|event| event["objectRef"]["resource"] != "secrets"));
    assert!(requests.iter().any(|event| {
        event["requestURI"].as_str().is_some_and(|uri| uri.contains("jobsets?") && uri.contains("continue="))
    }));

    let narrow = account(&cluster, "jobsets-only", &[Permission::new(Verb::List, Kind::JobSet.group(), "jobsets")]);
    let partial = Run::of("audit", &narrow, &["-n", "audit-b", "-o", "json"]);
    assert_eq!((partial.status, partial.findings()), (2, vec![]), "{}", partial.stderr);
    assert_eq!(partial.json()["summary"]["total"]["objects"], 1);
    for expected in
        ["error: cannot list rayclusters", "you may not read them: the operators' versions and gates, service-accounts"]
    {
        assert!(partial.stderr.contains(expected), "{}", partial.stderr);
    }
}

#[test]
fn a_cluster_that_does_not_answer_is_an_error() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let kubeconfig = tempfile::NamedTempFile::new().unwrap();
    let text = json!({"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": format!("http://{closed}")}}]});
    std::fs::write(&kubeconfig, text.to_string()).unwrap();
    let run = Run::of("audit", kubeconfig.path(), &["-A"]);
    assert!(
        run.status == 2 && run.stdout.is_empty() && run.stderr.contains("cannot reach the API server"),
        "{}",
        run.stderr
    );
}

#[test]
fn check_uses_the_cluster_and_the_other_manifests() {
    let cluster = cluster();
    apply(&cluster, &[core("Namespace", "files", "{}"), core("ServiceAccount", "files/stored", "{}")]);
    let using = |account: &str| {
        let object = named(account, jobset("", &format!("serviceAccountName: {account}"), "{}"));
        merged(object, &json!({"metadata": {"namespace": null}}))
    };
    let manifests = [using("stored"), using("beside"), using("nowhere"), core("ServiceAccount", "beside", "{}")];
    let file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    std::fs::write(&file, manifests.map(|manifest| format!("---\n{manifest}\n")).concat()).unwrap();
    let check = |flags: &[&str]| {
        Run::of(
            "check",
            &cluster.kubeconfig(),
            &[&[file.path().to_str().unwrap(), "-n", "files", "-o", "json"], flags].concat(),
        )
    };

    assert_eq!(
        check(&["--cluster"]).findings(),
        [format!("nowhere cluster/service-account-missing {POD}.serviceAccountName")]
    );
    assert_eq!(check(&[]).findings(), [""; 0]);
}
