//! Verdicts follow the release of the operator that will see the object.

use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::{Value, json};

use crate::support::check::{edited, file, findings, report, summary};

const NOTHING: [&str; 0] = [];

/// A good example with `fields` added to its spec.
fn with(kind: &str, fields: &str) -> String {
    edited(kind, "\nspec:\n", &format!("\nspec:\n  {fields}\n"))
}

/// A good example with `edit` made to it.
fn changed(kind: &str, edit: impl FnOnce(&mut Value)) -> String {
    let mut object = anteroom::rules::example::parse(&crate::support::check::example(&format!("good/{kind}")));
    edit(&mut object);
    object.to_string()
}

fn denials(flags: &[&str], manifest: &str) -> Vec<String> {
    summary(&report(flags, manifest), "deny")
}

fn first_message(report: &Value) -> &str {
    findings(report).next().unwrap()["message"].as_str().unwrap()
}

#[test]
fn an_older_or_newer_operator_only_warns_of_its_own_rules() {
    let mode = changed("rayjob", |job| job["spec"]["submissionMode"] = "FutureMode".into());
    let (field, value) = (with("jobset", "future: 1"), with("raycluster", "upgradeStrategy: {type: Future}"));
    let target = changed("jobset", |set| set["spec"]["successPolicy"]["targetReplicatedJobs"] = ["none"].into());
    for (flag, known, unknown, manifest, rule) in [
        ("--kuberay-version", "1.7", ["1.3", "1.8"], &mode, "rayjob/submission-mode spec.submissionMode"),
        ("--kuberay-version", "1.7", ["1.8", "2.0"], &value, "schema/unknown-value spec.upgradeStrategy.type"),
        ("--jobset-version", "0.12", ["0.8", "0.13"], &field, "schema/unknown-field spec.future"),
        (
            "--jobset-version",
            "0.9",
            ["0.8", "0.13"],
            &target,
            "jobset/success-policy-target spec.successPolicy.targetReplicatedJobs[0]",
        ),
    ] {
        assert_eq!(denials(&[flag, known], manifest), [rule]);
        for version in unknown {
            let report = report(&[flag, version], manifest);
            assert_eq!(summary(&report, "deny"), NOTHING, "{version}");
            assert!(summary(&report, "warn").contains(&rule.to_owned()), "{report}");
            assert!(report.to_string().contains("this one may differ"), "{report}");
        }
    }
    assert_eq!(denials(&["--jobset-version=0.13"], &mode).len(), 1, "the other operator is known");

    let pod = changed("raycluster", |it| it["spec"]["headGroupSpec"]["template"]["spec"]["dnsPolicy"] = "No".into());
    let denied = denials(&["--kuberay-version=1.8"], &pod);
    assert!(matches!(&denied[..], [one] if one.starts_with("pod/") && one.ends_with(".dnsPolicy")), "{denied:?}");
}

#[test]
fn a_gate_that_is_not_known_is_not_said_to_be_off() {
    let in_place = changed("jobset", |set| set["spec"]["failurePolicy"] = json!({"restartStrategy": "InPlaceRestart"}));
    for (flag, manifest) in [
        ("--kuberay-version=1.8", with("raycluster", "networkPolicy: {mode: DenyAll}")),
        ("--jobset-version=0.13", in_place),
    ] {
        assert!(first_message(&report(&[], &manifest)).contains("which is off"));
        let report = report(&[flag], &manifest);
        assert!(first_message(&report).contains("which may be off") && summary(&report, "deny").is_empty(), "{report}");
    }
}

#[test]
fn local_gates_do_not_apply_to_what_another_controller_manages() {
    let policy = "networkPolicy: {mode: DenyAll}";
    let managed = |manager| with("raycluster", &format!("{policy}\n  managedBy: {manager}"));
    assert_eq!(denials(&[], &managed("ray.io/kuberay-operator")), ["ray/network-policy-gate spec.networkPolicy"]);
    let in_place = changed("jobset", |set| {
        set["spec"]["failurePolicy"] = json!({"restartStrategy": "InPlaceRestart"});
        set["spec"]["managedBy"] = "kueue.x-k8s.io/multikueue".into();
    });
    for manifest in [managed("kueue.x-k8s.io/multikueue"), in_place] {
        let report = report(&["--feature-gates=RayClusterNetworkPolicy=false"], manifest);
        assert_eq!(summary(&report, "deny"), NOTHING);
        assert!(summary(&report, "warn").iter().all(|warning| !warning.contains("-gate ")), "{report}");
    }
}

#[test]
fn a_gate_that_changes_no_verdict_may_be_named() {
    assert_eq!(denials(&["--feature-gates=TLSOptions=false"], &with("jobset", "")), NOTHING);
}

#[test]
fn a_field_that_was_replaced_is_known_to_the_releases_that_have_it() {
    let reference = json!({"name": "w", "podGroup": "g"});
    for (kind, pod, flag, versions) in [
        ("jobset", "/spec/replicatedJobs/0/template/spec/template/spec", "--jobset-version", ["0.10", "0.11", "0.12"]),
        ("raycluster", "/spec/headGroupSpec/template/spec", "--kuberay-version", ["1.5", "1.6.1", "1.7"]),
    ] {
        let manifest = changed(kind, |object| object.pointer_mut(pod).unwrap()["workloadRef"] = reference.clone());
        let [before, within, after] = versions.map(|version| denials(&[flag, version], &manifest));
        assert_eq!(within, NOTHING);
        assert!(before == after && after[0].starts_with("schema/unknown-field") && after[0].ends_with(".workloadRef"));
    }

    let job = with("rayjob", "deletionPolicy: DeleteSelf");
    assert_eq!(denials(&["--kuberay-version=1.4"], &job), ["rayjob/deletion-gate spec.deletionPolicy"]);
    assert_eq!(denials(&["--kuberay-version=1.4", "--feature-gates=RayJobDeletionPolicy=true"], &job), NOTHING);
    assert_eq!(denials(&["--kuberay-version=1.5"], &job), ["schema/unknown-field spec.deletionPolicy"]);
}

#[test]
fn the_head_pods_name_counts_from_the_release_that_keeps_it() {
    let named = changed("raycluster", |it| it["spec"]["headGroupSpec"]["template"]["metadata"]["name"] = "A_b".into());
    assert_eq!(findings(&report(&["--kuberay-version=1.4.1"], &named)).count(), 0);
    let denial = "ray/head-pod-name spec.headGroupSpec.template.metadata.name";
    assert_eq!(denials(&["--kuberay-version=1.4.2"], &named), [denial]);
}

#[test]
fn cluster_from_reads_the_operators_deployments_and_kueues_configuration() {
    let deployment = |image: &str, argument: &str| {
        let mounts = json!([{"name": "config", "mountPath": "/etc/config"}]);
        let container = json!({"name": "manager", "image": image, "args": [argument], "volumeMounts": mounts});
        let pod =
            json!({"containers": [container], "volumes": [{"name": "config", "configMap": {"name": "settings"}}]});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "operator", "namespace": "system"},
            "spec": {"template": {"metadata": {}, "spec": pod}}})
    };
    let settings = "apiVersion: config.kueue.x-k8s.io/v1beta2\nmanageJobsWithoutQueueName: true\n\
                    integrations: {frameworks: [jobset.x-k8s.io/jobset]}";
    let config_map = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"kueue.yaml": settings},
        "metadata": {"name": "settings", "namespace": "system"}});
    let kueue = deployment("example.com/kueue:v0.18.1", "--config=/etc/config/kueue.yaml");
    let kuberay = |is_on: bool| deployment("kuberay/operator:v1.7.0", &format!("--feature-gates=RayCronJob={is_on}"));

    let rules = |cluster: &[&Value], object: Value| {
        let cluster = file(json!({"apiVersion": "v1", "kind": "List", "items": cluster}).to_string());
        let report = report(&["--cluster-from", cluster.path().to_str().unwrap()], object.to_string());
        findings(&report).map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(rules(&[&kuberay(true)], healthy(Kind::RayCronJob)), NOTHING);
    assert_eq!(rules(&[&kuberay(false)], healthy(Kind::RayCronJob)), ["raycronjob/gate"]);
    assert_eq!(rules(&[&kueue, &config_map], healthy(Kind::JobSet)), ["kueue/queue-required"]);
    assert_eq!(rules(&[&config_map], healthy(Kind::JobSet)), ["kueue/queue-required"]);
    assert_eq!(rules(&[&kueue], healthy(Kind::JobSet)), NOTHING);
}

#[test]
fn a_field_of_an_earlier_trainer_only_warns_once_its_release_is_named() {
    let mut job = healthy(Kind::TrainJob);
    job["spec"]["podTemplateOverrides"] = json!([]);
    let finding = ["schema/unknown-field spec.podTemplateOverrides"];
    assert_eq!(denials(&[], &job.to_string()), finding);
    let on_earlier = report(&["--trainer-version", "2.1"], job.to_string());
    assert_eq!(summary(&on_earlier, "deny"), NOTHING);
    assert_eq!(summary(&on_earlier, "warn"), finding);
}
