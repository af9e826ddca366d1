//! The configuration: who can judge by it, and what a typo in it does.

use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::json;

use crate::cluster::*;

const VALUES: &str = "--set minReadySeconds=1,shutdownDelaySeconds=1,terminationGracePeriodSeconds=10 \
                      --set config.policies[0].id=site/team,config.policies[0].requireLabels={team}";
const MISSPELT: &str = "--set config.rules.jobset/subdomian=warn";

fn unlabelled_jobset() -> String {
    let mut set = healthy(Kind::JobSet);
    set["metadata"]["namespace"] = "default".into();
    set.to_string()
}

/// Whether the policy denied a dry run. It is never admitted, not even while no replica answers.
fn policy_denies() -> bool {
    let output = output("kubectl", "create --dry-run=server -f -", &unlabelled_jobset());
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success(), "the policy has lapsed: {said}");
    said.contains("metadata.labels") && said.contains("[site/team]")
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
    assert!(["line 7", "jobset/subdomian", "jobset/subdomain"].iter().all(|part| said.contains(part)), "{said}");
}

#[test]
#[ignore = "needs a cluster, and a second name for the image"]
fn a_typo_is_refused_and_if_it_comes_with_a_new_image_loses_no_enforcement() {
    let _cluster = Cluster::take();
    helm("install", VALUES);
    wait_until_judging();
    let stored = get("configmap/anteroom")["data"].clone();

    let refused = try_helm("upgrade", &format!("{VALUES} {MISSPELT}"));
    assert!(!refused.status.success());
    assert_names_the_typo(&String::from_utf8(refused.stderr).unwrap());
    assert_eq!(get("configmap/anteroom")["data"], stored);

    // With an image that the node does not have, it gets in. The rollout stalls, and doctor says so.
    helm("upgrade", &format!("{VALUES} {MISSPELT} --set image.tag=absent,image.pullPolicy=Never"));
    eventually("doctor names the Pod that cannot start", || {
        let (status, report) = anteroom("doctor");
        status == 1 && report.contains("the rollout is held up") && report.contains("ErrImageNeverPull")
    });

    helm("upgrade", &format!("{VALUES} {MISSPELT} {}", image_values(&setting("E2E_NEXT_IMAGE"))));
    finish_rollout();
    assert!(policy_denies());

    kubectl("delete pods --all --force --grace-period=0");
    eventually("both replicas are back", || {
        policy_denies() && pods().len() == 2 && anteroom("doctor").1.matches("FAILED").count() == 1
    });
    assert_eq!(gauges(), [0.0, 0.0]);
    for (command, conclusion) in
        [("doctor", "Start with the config step"), ("wait --timeout 10s", "stuck at the configuration")]
    {
        let (status, said) = anteroom(command);
        assert_names_the_typo(&said);
        assert!(status == 1 && said.contains(conclusion) && said.contains("runs an earlier one"), "{said}");
    }

    helm("upgrade", &format!("{VALUES} {}", image_values(&setting("E2E_NEXT_IMAGE"))));
    // A change to a Pod makes kubelet update its volumes now, and not within a minute or two.
    kubectl("annotate pods --all touched=true");
    wait_until_judging();
    assert_eq!(gauges(), [1.0, 1.0]);
    assert!(policy_denies());
    let (status, report) = anteroom("doctor");
    assert!(status == 0 && report.contains("2 of 2 replicas run the stored configuration"), "{report}");
}

/// A kubeconfig for the ServiceAccount `default` of the namespace `default`.
fn kubeconfig_of_a_tenant() -> tempfile::NamedTempFile {
    let token = run("kubectl", "create token default -n default", "");
    let mut config: serde_json::Value =
        serde_json::from_str(&run("kubectl", "config view --flatten --minify -o json", "")).unwrap();
    config["users"][0]["user"] = json!({"token": token.trim()});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, config.to_string()).unwrap();
    file
}

#[test]
#[ignore = "needs a cluster"]
fn with_the_charts_roles_a_tenants_commands_agree_with_the_webhook() {
    let _cluster = Cluster::take();
    let in_default = |line: &str, input: &str| run("kubectl", &format!("-n default {line}"), input);
    let tenant = "--serviceaccount=default:default";
    in_default("create -f -", &unlabelled_jobset());
    in_default("create role workloads --verb=list --resource=*.ray.io,*.jobset.x-k8s.io,*.trainer.kubeflow.org", "");
    in_default(&format!("create rolebinding workloads --role=workloads {tenant}"), "");
    in_default(&format!("create rolebinding facts --clusterrole=anteroom-namespace-reader {tenant}"), "");
    let readers = "readers.subjects[0].kind=Group,readers.subjects[0].name=system:serviceaccounts:default";
    helm("install", &format!("{VALUES} --set {readers}"));
    wait_until_judging();
    assert!(policy_denies());

    let kubeconfig = kubeconfig_of_a_tenant();
    let manifest = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    std::fs::write(&manifest, unlabelled_jobset()).unwrap();
    for command in ["audit".to_owned(), format!("check --cluster {}", manifest.path().display())] {
        let (status, said) = anteroom(&format!("{command} --kubeconfig {}", kubeconfig.path().display()));
        assert!(status == 1 && said.contains("[site/team]") && said.contains("metadata.labels"), "{said}");
        assert!(said.contains("using the installed configuration") && !said.contains("left out"), "{said}");
    }
    in_default("delete jobset/train role/workloads rolebinding/workloads rolebinding/facts", "");
}
