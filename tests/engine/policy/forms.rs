//! Each form at its boundary, what a policy applies to, and exceptions.

use std::sync::Arc;

use anteroom::model::document::MAX_VALUES;
use anteroom::rules::example::parse;
use serde_json::json;

use super::*;
use crate::support::objects::NOTHING;

const CAP: &str = "maxTotal: {nvidia.com/gpu: 64}";

fn too_large() -> Value {
    sized(Kind::RayCluster, 9, 8)
}

fn is_denied(engine: &Engine, object: &Value) -> bool {
    judged(engine, object, None).iter().any(|line| line.starts_with("deny"))
}

#[test]
fn a_label_must_be_there_with_a_value() {
    let engine = with_policy("requireLabels: [team]");
    for kind in KINDS {
        let labelled = |labels| judged(&engine, &with(healthy(kind), "metadata.labels", labels), None);
        assert_eq!(labelled("team: a"), NOTHING);
        assert_eq!(labelled("other: a"), ["deny metadata.labels"]);
        assert_eq!(labelled("team: ''"), ["deny metadata.labels[team]"]);
    }
}

#[test]
fn an_image_matches_as_written_or_with_docker_hub_filled_in() {
    let images = "{allow: [example.com/*, docker.io/rayproject/*, 'docker.io/library/python:*'], denyTags: [latest]}";
    let engine = with_policy(&format!("images: {images}"));
    for kind in KINDS {
        let with_image = |image| with(healthy(kind), &container(kind), &format!("image: '{image}'"));
        for image in ["example.com/a:1", "example.com/a@sha256:0", "python:3", "index.docker.io/rayproject/ray:2"] {
            assert_eq!(judged(&engine, &with_image(image), None), NOTHING, "{image}");
        }
        for image in ["example.com/a", "example.com/a:latest", "example.com.evil.io/a:1", "evil.io/rayproject/ray:2"] {
            assert_eq!(judged(&engine, &with_image(image), None), [format!("deny {}.image", container(kind))]);
            assert!(message(&engine, &with_image(image)).contains(image));
        }
    }
}

#[test]
fn every_place_that_names_an_image_counts() {
    let engine = with_policy("images: {allow: [rayproject/*]}");
    let pod = "spec.headGroupSpec.template.spec";
    for (path, fragment, field) in [
        (pod, "initContainers: [{name: a, image: evil}]", ".initContainers[0].image"),
        (pod, "volumes: [{name: a, image: {reference: evil}}]", ".volumes[0].image.reference"),
        ("spec", "{enableInTreeAutoscaling: true, autoscalerOptions: {image: evil}}", ".autoscalerOptions.image"),
    ] {
        let cluster = with(healthy(Kind::RayCluster), path, fragment);
        assert_eq!(judged(&engine, &cluster, None), [format!("deny {path}{field}")]);
    }
}

#[test]
fn a_total_is_capped_and_its_sum_shown() {
    let engine = with_policy(CAP);
    for kind in KINDS {
        assert_eq!(judged(&engine, &sized(kind, 8, 8), None), NOTHING);
        assert_eq!(judged(&engine, &sized(kind, 65, 1), None), [format!("deny {}.replicas", workers(kind))]);
        assert_eq!(judged(&engine, &sized(kind, 1, 65), None), [format!("deny {}.resources", container(kind))]);
    }
    assert_eq!(
        message(&engine, &too_large()),
        "nvidia.com/gpu can add up to 72 (workers 9 x 8), and this site allows 64"
    );
    assert!(is_denied(&with_policy("maxTotal: {pods: 9}"), &too_large()));
    assert!(!is_denied(&with_policy("maxTotal: {pods: 10, memory: 80Gi, cpu: 20.5}"), &too_large()));
}

#[test]
fn a_total_counts_all_that_a_group_can_become() {
    let group = workers(Kind::RayCluster);
    let autoscaled =
        |fragment| with(with(sized(Kind::RayCluster, 0, 8), group, fragment), "spec", "enableInTreeAutoscaling: true");
    let (engine, at_maximum) = (with_policy(CAP), [format!("deny {group}.maxReplicas")]);
    assert_eq!(judged(&engine, &autoscaled("maxReplicas: 8"), None), NOTHING);
    for fragment in ["maxReplicas: 9", "{maxReplicas: 5, numOfHosts: 2}", "{maxReplicas: 9, suspend: true}"] {
        assert_eq!(judged(&engine, &autoscaled(fragment), None), at_maximum);
    }
    for unbounded in ["maxReplicas: null", "maxReplicas: 2147483647"] {
        assert_eq!(judged(&with_policy("maxTotal: {nvidia.com/gpu: 1E}"), &autoscaled(unbounded), None), at_maximum);
    }
}

#[test]
fn an_expression_holds_of_the_workload_each_group_or_each_container() {
    for kind in KINDS {
        for (keys, field) in [
            ("require: workload.gpus <= 16", "spec".to_owned()),
            (
                "require: \"workload.groups.filter(g, g.name == 'workers').all(g, g.pod.gpus * g.maxPods <= 16)\"",
                "spec".into(),
            ),
            ("each: group, require: group.gpus <= 16", workers(kind).to_owned()),
            ("each: container, require: container.gpus <= 8", container(kind)),
            ("each: container, require: \"container.limits[?'nvidia.com/gpu'].orValue(0) <= 8\"", container(kind)),
        ] {
            let engine = with_policy(keys);
            assert_eq!(judged(&engine, &sized(kind, 2, 8), None), NOTHING, "{kind} {keys}");
            assert_eq!(judged(&engine, &sized(kind, 2, 9), None), [format!("deny {field}")], "{kind} {keys}");
        }
    }
    let engine = with_policy("each: group, require: group.gpus <= 16, message: too many GPUs");
    assert_eq!(message(&engine, &too_large()), "too many GPUs (group.gpus is 72)");
}

#[test]
fn an_expression_sees_the_description_and_the_raw_object() {
    let set = with(healthy(Kind::JobSet), "metadata.labels", "team: a");
    let set = with(set, &container(Kind::JobSet), "{env: [{name: A, value: b}], args: [$(A)]}");
    for require in [
        "workload.cpus == 6 && workload.cpus < 6.5 && workload.memory == 24 * 1024 * 1024 * 1024",
        "workload.kind + '/' + workload.namespace == 'JobSet/ml' && size(workload.groups) == 2",
        "'team' in workload.labels && !('other' in workload.labels) && workload.labels.team == 'a'",
        "workload.labels.exists(key, workload.labels[key] == 'a') && !has(workload.annotations.a)",
        "workload.groups[1].containers.exists(c, 'b' in c.command && c.env.A == 'b' && !c.isAdded)",
        "workload.groups.map(g, g.role) == ['job', 'job'] && workload.name.matches('^tr')",
        "object.spec.replicatedJobs.all(job, job.template.spec.parallelism <= 2) && !has(object.spec.suspend)",
    ] {
        let keys = |require: &str| format!("match: {{kinds: [JobSet]}}, require: \"{require}\"");
        assert_eq!(judged(&with_policy(&keys(require)), &set, None), NOTHING, "{require}");
        assert_eq!(judged(&with_policy(&keys(&format!("!({require})"))), &set, None), ["deny spec"], "{require}");
    }
}

#[test]
fn no_message_shows_the_value_of_a_variable() {
    let set = with(healthy(Kind::JobSet), &container(Kind::JobSet), "env: [{name: TOKEN, value: hunter2}]");
    for require in [
        "container.env.size() == 0",
        "container.env.all(name, {'a': true}[container.env[name]])",
        "container.env.all(name, int(container.env[name]) > 0)",
    ] {
        let said = message(&with_policy(&format!("each: container, require: \"{require}\"")), &set);
        assert!(said.contains("this site's") && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn what_cannot_be_judged_is_denied_with_the_cause() {
    let args = |count| {
        let mut set = healthy(Kind::JobSet);
        set["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"][0]["args"] =
            json!(vec![""; count]);
        set
    };
    let mistyped = with(healthy(Kind::JobSet), workers(Kind::JobSet), "replicas: many");
    let quadratic = "each: container, require: \"container.command.all(a, container.command.all(b, a == b))\"";
    for (keys, object, field, cause) in [
        (CAP, args(MAX_VALUES), "spec", "more than 250000 values"),
        (&format!("{CAP}, match: {{selector: {{matchLabels: {{a: b}}}}}}"), args(MAX_VALUES), "spec", "250000 values"),
        (CAP, mistyped, "spec.replicatedJobs[1].replicas", "unexpected type"),
        (quadratic, args(1_000), "spec", "too large"),
        ("require: workload.labels.team == 'a'", args(0), "spec", "\"team\", which is not there"),
    ] {
        let engine = with_policy(keys);
        assert_eq!(judged(&engine, &object, None), [format!("deny {field}")], "{keys}");
        assert!(message(&engine, &object).contains(cause), "{}", message(&engine, &object));
    }
    assert_eq!(judged(&with_policy(&format!("{CAP}, severity: warn")), &args(MAX_VALUES), None), ["warn spec"]);
}

#[test]
fn every_part_of_match_must_hold() {
    let cluster = with(too_large(), "metadata.labels", "app: a");
    for (scope, applies) in [
        ("{kinds: [RayCluster], namespaces: [m*], selector: {matchLabels: {app: a}}}", true),
        ("{kinds: [JobSet]}", false),
        ("{namespaces: [prod]}", false),
        ("{selector: {matchExpressions: [{key: app, operator: NotIn, values: [a]}]}}", false),
        ("{namespaceSelector: {matchLabels: {tier: research}}}", true),
        ("{namespaceSelector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}}", false),
    ] {
        let mut engine = with_policy(&format!("{CAP}, match: {scope}"));
        engine.facts = Arc::new(serde_json::from_value(parse("namespaces: {ml: {tier: research}}")).unwrap());
        assert_eq!(is_denied(&engine, &cluster), applies, "{scope}");
    }
    let blind = with_policy(&format!("{CAP}, match: {{namespaceSelector: {{matchLabels: {{tier: research}}}}}}"));
    assert!(is_denied(&blind, &cluster) && message(&blind, &cluster).contains("labels are not known"));
    assert_eq!(judged(&blind, &healthy(Kind::RayCluster), None), NOTHING);
    let nowhere = with(cluster, "metadata", "namespace: null");
    assert_eq!(judged(&blind, &nowhere, None), ["warn spec.workerGroupSpecs[0].replicas"]);
}

#[test]
fn only_the_writers_name_makes_a_controller() {
    let kuberay = "system:serviceaccount:ray-system:kuberay-operator";
    let engine = configured(&format!("policies: [{{id: site/p, {CAP}}}]\ncontrollers: ['{kuberay}']"));
    let denial = ["deny spec.workerGroupSpecs[0].replicas"];
    for disguise in [
        "metadata: {ownerReferences: [{apiVersion: ray.io/v1, kind: RayJob, name: a, controller: true}]}",
        "metadata: {annotations: {anteroom.dev/ignore: site/p}, deletionTimestamp: '2026-01-01T00:00:00Z'}",
        "spec: {managedBy: kueue.x-k8s.io/multikueue, suspend: true}",
    ] {
        let cluster = with(too_large(), "", disguise);
        assert_eq!(outline(&verdict_for(&engine, Some("alice"), &cluster, None)), denial);
        for controller in [kuberay, "system:serviceaccount:kueue-system:kueue-controller-manager"] {
            assert_eq!(outline(&verdict_for(&engine, Some(controller), &cluster, None)), NOTHING);
        }
    }
}

#[test]
fn a_policy_takes_severities_like_any_rule_and_denies_first() {
    let with_keys = |keys| configured(&format!("policies: [{{id: site/p, {CAP}}}]\n{keys}"));
    let field = "spec.workerGroupSpecs[0].replicas";
    assert_eq!(judged(&with_keys("rules: {site/*: warn}"), &too_large(), None), [format!("warn {field}")]);
    assert_eq!(judged(&with_keys("namespaces: [{names: [ml], rules: {site/p: off}}]"), &too_large(), None), NOTHING);

    let verdict = verdict_for(&with_keys("mode: warn"), None, &too_large(), None);
    assert!(verdict.allowed());
    assert_eq!(verdict.would_deny.iter().map(|finding| finding.rule.id).collect::<Vec<_>>(), ["site/p"]);

    let verdict = verdict_for(&with_keys(""), None, &with(too_large(), "metadata", "name: 3.x"), None);
    assert!(verdict.findings.len() > 1 && verdict.findings[0].rule.id == "site/p");
}

#[test]
fn an_exception_holds_in_its_namespaces_until_its_last_day() {
    let today = jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).date();
    let excepted = |namespace: &str, until: jiff::civil::Date| {
        let exception = format!("{{rules: [site/p], namespaces: [{namespace}], until: {until}, reason: OPS-1}}");
        configured(&format!("policies: [{{id: site/p, {CAP}}}]\nexceptions: [{exception}]"))
    };
    let tomorrow = today.tomorrow().unwrap();
    assert!(!is_denied(&excepted("ml", tomorrow), &too_large()));
    assert!(message(&excepted("ml", tomorrow), &too_large()).ends_with(&format!("(excepted until {tomorrow}, OPS-1)")));
    assert!(is_denied(&excepted("other", tomorrow), &too_large()));
    assert!(is_denied(&excepted("ml", today.yesterday().unwrap()), &too_large()));
    let ends = excepted("ml", jiff::civil::date(2027, 1, 31)).config.exceptions()[0].ends();
    assert_eq!(ends.to_string(), "2027-02-01T00:00:00Z");
}

#[test]
fn an_exception_can_name_single_workloads() {
    let exception = "{rules: [site/p], namespaces: [ml], names: [big, sweep-*], until: 2999-01-01}";
    let engine = configured(&format!("policies: [{{id: site/p, {CAP}}}]\nexceptions: [{exception}]"));
    for (metadata, severity) in [
        ("name: big", "warn"),
        ("name: sweep-1", "warn"),
        ("{name: null, generateName: sweep-}", "warn"),
        ("name: bigger", "deny"),
        ("{name: big, namespace: other}", "deny"),
        ("{name: other, generateName: sweep-}", "deny"),
    ] {
        let found = judged(&engine, &with(too_large(), "metadata", metadata), None);
        assert_eq!(found, [format!("{severity} spec.workerGroupSpecs[0].replicas")], "{metadata}");
    }
}
