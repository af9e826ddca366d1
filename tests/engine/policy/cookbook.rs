//! The cookbook in `manifests/examples/policies/`, and the manual's table of fields.

use std::fs;

use super::*;
use crate::support::objects::{NOTHING, admit, findings};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/manifests/examples/policies");

fn text_of(file: &str) -> String {
    fs::read_to_string(format!("{FOLDER}/{file}.yaml")).unwrap()
}

/// The policies that deny `object`.
fn denying(engine: &Engine, object: &Value) -> Vec<&'static str> {
    let findings = admit(engine, object, None).findings;
    let mut ids: Vec<_> = findings.iter().filter(|finding| finding.is_site_denial()).map(|it| it.rule.id).collect();
    ids.dedup();
    ids
}

#[test]
fn each_policy_has_a_manifest_that_passes_and_one_that_fails_only_it() {
    let engine = configured(&text_of("site"));
    for policy in engine.config.policies() {
        let name = policy.id.as_str().trim_start_matches("site/");
        let manifest = |folder| anteroom::yaml::first_value(&text_of(&format!("{folder}/{name}"))).unwrap();
        assert_eq!(findings(&engine, &manifest("passing"), None), NOTHING, "{name}");
        assert_eq!(denying(&engine, &manifest("failing")), [policy.id.as_str()]);
    }
}

#[test]
fn no_expression_takes_more_than_two_lines() {
    let text = text_of("site");
    let blocks: Vec<_> = text.split("require: >-\n").skip(1).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        assert!(block.lines().take_while(|line| line.starts_with("      ")).count() <= 2, "{block}");
    }
}

#[test]
fn the_policies_on_pods_hold_for_every_kind() {
    let engine = configured(&text_of("site"));
    for kind in KINDS {
        let main = container(kind);
        let pod = main.trim_end_matches(".containers[0]");
        let plain = with(sized(kind, 8, 8), &main, "image: registry.example.com/a:1");
        for (path, fragment, id) in [
            (&*main, "resources: {limits: {nvidia.com/gpu: 9}}", "site/gpu-cap"),
            (&main, "env: [{name: hf_token, value: a}]", "site/credentials"),
            (&main, "securityContext: {capabilities: {add: [SYS_ADMIN]}}", "site/privileged"),
            (pod, "initContainers: [{name: a, image: a, securityContext: {privileged: true}}]", "site/privileged"),
            (pod, "hostPID: true", "site/host-access"),
        ] {
            assert!(!denying(&engine, &plain).contains(&id), "{kind} {id}");
            assert!(denying(&engine, &with(plain.clone(), path, fragment)).contains(&id), "{kind} {fragment}");
        }
    }
}

#[test]
fn a_stored_host_path_cannot_become_another() {
    let engine = configured(&text_of("site"));
    let mounting = |path: &str| {
        let volumes = format!("volumes: [{{name: a, hostPath: {{path: {path}}}}}]");
        with(healthy(Kind::RayCluster), "spec.workerGroupSpecs[0].template.spec", &volumes)
    };
    let stored = mounting("/data");
    for (path, expected) in [("/data", "warn spec.workerGroupSpecs[0]"), ("/", "deny spec.workerGroupSpecs[0]")] {
        let new = with(mounting(path), "metadata.labels", "a: b");
        let findings = verdict_for(&engine, None, &new, Some(&stored)).findings;
        let finding = findings.iter().find(|finding| finding.rule.id == "site/host-access").unwrap();
        assert_eq!(format!("{} {}", finding.severity, finding.field), expected);
    }
}

#[test]
fn the_policies_on_ray_hold_wherever_its_spec_lies() {
    let engine = configured(&text_of("site"));
    for kind in [Kind::RayCluster, Kind::RayJob, Kind::RayService, Kind::RayCronJob] {
        let cluster = workers(kind).trim_end_matches(".workerGroupSpecs[0]");
        for head in ["enableIngress: true", "serviceType: NodePort", "headService: {spec: {type: LoadBalancer}}"] {
            let open = with(healthy(kind), &format!("{cluster}.headGroupSpec"), head);
            assert!(denying(&engine, &open).contains(&"site/dashboard"), "{kind} {head}");
            assert!(!denying(&engine, &with(open, cluster, "authOptions: {mode: token}")).contains(&"site/dashboard"));
        }
    }
    for (kind, job) in [(Kind::RayJob, "spec"), (Kind::RayCronJob, "spec.jobTemplate")] {
        let queued = with(sized(kind, 1, 1), "metadata.labels", "kueue.x-k8s.io/queue-name: a");
        assert_eq!(denying(&engine, &queued), ["site/run-time", "site/jobs-shut-down"]);
        let bounded = with(queued, job, "{activeDeadlineSeconds: 259200, shutdownAfterJobFinishes: true}");
        assert_eq!(denying(&engine, &bounded), NOTHING);
        assert_eq!(denying(&engine, &with(bounded.clone(), job, "backoffLimit: 1")), ["site/run-time"]);
        let with_token = with(bounded, job, "runtimeEnvYAML: 'env_vars: {API_KEY: a}'");
        assert_eq!(denying(&engine, &with_token), ["site/runtime-env-credentials"]);
    }
}

#[test]
fn the_manual_lists_every_field_with_its_type() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/policy.md")).unwrap();
    let table = anteroom::policy::field_reference();
    assert!(manual.contains(&table), "docs/policy.md should have this table:\n{table}");
}
