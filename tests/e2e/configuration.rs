//! A typo in the configuration.

use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::json;

use crate::cluster::*;

const QUICK: &str = "--set minReadySeconds=1";
const MISSPELT: &str = "--set config.rules.jobset/subdomian=warn";

/// Whether a dry run of a JobSet with this subdomain is admitted, and what kubectl says besides.
fn create_jobset(subdomain: &str) -> (bool, String) {
    let mut set = healthy(Kind::JobSet);
    set["metadata"]["namespace"] = "default".into();
    set["spec"]["network"] = json!({"subdomain": subdomain});
    let output = output("kubectl", "create --dry-run=server -f -", &set.to_string());
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

fn gauges() -> Vec<f64> {
    let gauge = |pod| {
        let metrics =
            kubectl(&format!("get --raw /api/v1/namespaces/{NAMESPACE}/pods/{}:8080/proxy/metrics", name(pod)));
        total(&metrics, |line| line.starts_with("anteroom_config_current "))
    };
    pods().iter().map(gauge).collect()
}

#[track_caller]
fn assert_names_the_typo(said: &str) {
    println!("{said}");
    assert!(["line 3", "jobset/subdomian", "jobset/subdomain"].iter().all(|part| said.contains(part)));
}

#[test]
#[ignore = "needs a cluster"]
fn a_typo_is_refused_and_if_forced_in_stops_no_workload() {
    let _cluster = Cluster::take();
    helm("install", QUICK);
    wait_until_judging();
    let stored = get("configmap/anteroom")["data"].clone();

    let refused = try_helm("upgrade", &format!("{QUICK} {MISSPELT}"));
    assert!(!refused.status.success());
    assert_names_the_typo(&String::from_utf8(refused.stderr).unwrap());
    assert_eq!(get("configmap/anteroom")["data"], stored);

    // One that is meant for another version gets in, with a warning.
    let forced = json!({
        "metadata": {"labels": {"app.kubernetes.io/version": "99.0.0"}},
        "data": {"config.yaml": "mode: enforce\nrules:\n  jobset/subdomian: warn\n"},
    });
    let patch = format!("-n {NAMESPACE} patch configmap/anteroom --type=merge --patch-file=/dev/stdin");
    let warned = output("kubectl", &patch, &forced.to_string());
    assert!(warned.status.success());
    assert_names_the_typo(&String::from_utf8(warned.stderr).unwrap());

    kubectl("delete pods --all --force --grace-period=0");
    eventually("both replicas are back", || {
        let (_, report) = anteroom("doctor");
        report.matches("FAILED").count() == 1 && report.contains("denies nothing meanwhile")
    });
    assert_eq!(create_jobset("train"), (true, String::new()));
    let (is_admitted, warning) = create_jobset("train.ml");
    assert!(is_admitted && warning.contains("spec.network.subdomain") && warning.contains("[jobset/subdomain]"));
    assert_eq!(gauges(), [0.0, 0.0]);
    for (command, conclusion) in
        [("doctor", "Start with the config step"), ("wait --timeout 10s", "stuck at the configuration")]
    {
        let (status, said) = anteroom(command);
        assert_names_the_typo(&said);
        assert!(status == 1 && said.contains(conclusion));
    }

    helm("upgrade", &format!("{QUICK} --reset-values --force-conflicts"));
    // A change to a Pod makes kubelet update its volumes now, and not within a minute or two.
    kubectl("annotate pods --all touched=true");
    wait_until_judging();
    assert_eq!(gauges(), [1.0, 1.0]);
    let (is_admitted, denial) = create_jobset("train.ml");
    assert!(!is_admitted && denial.contains("spec.network.subdomain") && denial.contains("[jobset/subdomain]"));
    let (status, report) = anteroom("doctor");
    assert!(status == 0 && report.contains("2 of 2 replicas run the stored configuration"), "{report}");
}
