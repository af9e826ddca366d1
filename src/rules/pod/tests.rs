//! Tests what the differential test cannot learn from an API server: severities, echoed values, secrets and newer
//! versions.

use crate::facts::{Facts, Target};
use crate::model::Document;
use crate::rules::example::{self, Example, Place};
use crate::rules::{self, Finding, Report};
use crate::workload::{Origin, Workload};

fn findings(kubernetes: Option<&str>, example: Example, fragment: &str) -> Vec<Finding> {
    let (object, kind, facts) = (example.object(fragment), example.place.kind, Facts::default());
    let mut target = Target::default();
    target.told.kubernetes = kubernetes.map(|version| version.parse().expect("a version"));
    let document = Document::from_value(&object);
    let mut report = Report::new(kind, &target, &facts);
    let origin = Origin { kind, namespace: None, object: document.root(), old: None };
    rules::check(&Workload::of(origin, &target), &mut report);
    report.into_findings().into_iter().filter(|finding| matches!(finding.rule.family(), "pod" | "job")).collect()
}

/// Each finding as "severity rule field", with the field relative to the place.
fn verdict_on(kubernetes: Option<&str>, place: Place, fragment: &str) -> Vec<String> {
    let describe = |finding: Finding| {
        let field = finding.field.to_string().replacen(place.path, "", 1);
        format!("{} {} {field}", finding.severity, finding.rule.id)
    };
    findings(kubernetes, Example::at(place), fragment).into_iter().map(describe).collect()
}

fn verdict(place: Place, fragment: &str) -> Vec<String> {
    verdict_on(Some("1.34"), place, fragment)
}

#[test]
fn what_a_pod_webhook_could_repair_is_denied_in_a_job_and_warned_of_in_a_ray_cluster() {
    for (fragment, finding) in [
        ("volumeMounts: [{name: data, mountPath: /data}]", "pod/mount-volume .volumeMounts[0].name"),
        ("image: null", "pod/image-required .image"),
        ("resources: {claims: [{name: gpu}]}", "pod/resource-claim-ref .resources.claims[0].name"),
        ("resources: {requests: {a.io/b: 1}}", "pod/resource-limit-required .resources.requests[a.io/b]"),
        ("resources: {limits: {a.io/b: 500m}}", "pod/resource-integer .resources.limits[a.io/b]"),
    ] {
        assert_eq!(verdict(example::CONTAINER, fragment), [format!("deny {finding}")]);
        assert_eq!(verdict(example::HEAD_CONTAINER, fragment), [format!("warn {finding}")]);
    }
}

#[test]
fn a_fault_of_some_versions_is_denied_only_on_those_and_warned_of_while_the_version_is_unknown() {
    for (fragment, finding, refused_by, accepted_by) in [
        (
            "containers: [{name: a, image: a, env: [{name: 1ST}]}]",
            "pod/env-name .containers[0].env[0].name",
            "1.31",
            "1.32",
        ),
        ("dnsConfig: {searches: [_tcp.a]}", "pod/dns-config .dnsConfig.searches[0]", "1.32", "1.33"),
        ("resourceClaims: [{name: gpu}]", "pod/resource-claim .resourceClaims[0]", "1.34", "1.33"),
        ("volumes: [{name: a, image: {}}]", "pod/volume-required .volumes[0].image.reference", "1.35", "1.34"),
        ("hostnameOverride: A", "pod/hostname .hostnameOverride", "1.35", "1.34"),
        ("hostAliases: [{ip: 010.0.0.1}]", "pod/host-alias .hostAliases[0].ip", "1.36", "1.35"),
    ] {
        assert_eq!(verdict_on(Some(refused_by), example::POD, fragment), [format!("deny {finding}")]);
        assert_eq!(verdict_on(None, example::POD, fragment), [format!("warn {finding}")]);
        assert_eq!(verdict_on(Some(accepted_by), example::POD, fragment), [""; 0]);
    }
}

#[test]
fn a_field_counts_for_as_much_as_each_version_reads_of_it() {
    let count = |version, fragment| verdict_on(Some(version), example::POD, fragment).len();
    let versions = ["1.30", "1.32", "1.34"];
    assert_eq!(versions.map(|version| count(version, "resources: {limits: {memory: 64GB}}")), [0, 1, 1]);
    assert_eq!(versions.map(|version| count(version, "volumes: [{name: A, image: {reference: a}}]")), [1, 0, 0]);
}

#[test]
fn an_unknown_field_may_be_the_one_that_seems_missing() {
    let fragment = "
        volumes: [{name: disk, newDisk: {id: 1}}, {name: both, emptyDir: {}, newOption: true}]
        containers:
          - name: main
            image: train:1
            env: [{name: A, valueFrom: {vaultRef: {path: a}}}]
            envFrom: [{vaultRef: {path: a}}]
            livenessProbe: {ping: {}}
            volumeDevices: [{name: disk, devicePath: /dev/a}]";
    assert_eq!(verdict(example::POD, fragment), [""; 0]);
}

#[test]
fn a_root_cause_is_reported_without_its_echoes() {
    let mounted =
        "{volumes: [{name: Data}], containers: [{name: a, image: a, volumeMounts: [{name: Data, mountPath: /a}]}]}";
    assert_eq!(verdict(example::POD, mounted), ["deny pod/volume-name .volumes[0].name"]);
    assert_eq!(
        verdict(example::CONTAINER, "resources: {requests: {gpu: 2}, limits: {gpu: 1}}"),
        ["deny pod/resource-name .resources.limits[gpu]"]
    );
    assert_eq!(
        verdict(example::JOB, "{completionMode: indexed, backoffLimitPerIndex: 1, completions: null}"),
        ["deny job/completion-mode .completionMode"]
    );
}

#[test]
fn no_message_repeats_what_may_be_a_secret() {
    let fragment = "
        env:
          - {name: TOKEN=hunter2}
          - {name: 'TOKEN: hunter2'}
          - {name: A, value: hunter2, valueFrom: {secretKeyRef: {name: hunter2!, key: hunter2!}}}
        envFrom: [{secretRef: {name: hunter2!}}]
        livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: 'Authorization: hunter2', value: hunter2}]}}";
    let findings = findings(None, Example::at(example::CONTAINER), fragment);
    assert_eq!(findings.len(), 7, "{findings:#?}");
    assert!(findings.iter().all(|finding| !format!("{} {}", finding.message, finding.hint).contains("hunter2")));
}

#[test]
fn millibytes_are_a_mistake_only_when_they_are_few() {
    let memory =
        |amount: &str| verdict(example::HEAD_CONTAINER, &format!("resources: {{limits: {{memory: {amount}}}}}"));
    for mistake in ["512m", "64000m", "8"] {
        assert_eq!(memory(mistake), ["warn pod/millibytes .resources.limits[memory]"]);
    }
    for intended in ["1.1Gi", "1181116006400m", "512M", "8589934592", "0"] {
        assert_eq!(memory(intended), [""; 0]);
    }
}

#[test]
fn the_options_of_an_added_container_are_checked_where_the_user_wrote_them() {
    let fragment = "
        enableInTreeAutoscaling: true
        autoscalerOptions: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}, env: [{name: ''}]}";
    assert_eq!(
        verdict(example::CLUSTER_SPEC, fragment),
        [
            "deny pod/request-above-limit .autoscalerOptions.resources.requests[cpu]",
            "deny pod/env-name .autoscalerOptions.env[0].name",
        ]
    );
}
