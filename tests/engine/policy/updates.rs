//! An update may keep an old violation, but not add to it or enlarge it.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::support::objects::NOTHING;

/// Each allows 8 GPUs, or 8 a Pod, in its own way.
const CAPS: [&str; 4] = [
    "maxTotal: {nvidia.com/gpu: 8}",
    "require: workload.gpus <= 8",
    "each: group, require: group.gpus <= 8",
    "require: 'workload.groups.all(g, g.gpus <= 8)'",
];

fn is_denied(engine: &Engine, new: &Value, old: &Value) -> bool {
    judged(engine, new, Some(old)).iter().any(|line| line.starts_with("deny"))
}

fn relabelled(object: &Value) -> Value {
    with(object.clone(), "metadata.labels", "touched: again")
}

#[test]
fn an_old_violation_stays_a_warning_until_it_grows() {
    let raw = "match: {kinds: [RayCluster]}, require: 'object.spec.workerGroupSpecs.all(g, g.replicas <= 8)'";
    for engine in CAPS.into_iter().chain([raw]).map(with_policy) {
        let old = sized(Kind::RayCluster, 9, 1);
        let kept = verdict_for(&engine, None, &relabelled(&old), Some(&old));
        assert!(kept.allowed() && kept.findings[0].statement().ends_with("(as in the stored object)"));
        assert!(is_denied(&engine, &sized(Kind::RayCluster, 900, 1), &old));
    }
}

#[test]
fn one_violation_is_no_licence_for_another() {
    let (kind, images) = (Kind::RayCluster, with_policy("images: {allow: [rayproject/*]}"));
    let old = with(healthy(kind), &container(kind), "image: evil/a:1");
    assert!(!is_denied(&images, &relabelled(&old), &old));
    assert!(is_denied(&images, &with(old.clone(), &container(kind), "image: evil/b:1"), &old));
    assert!(is_denied(&images, &with(old.clone(), workers(kind), "replicas: 4"), &old));
    let twice = with(old.clone(), "spec.headGroupSpec.template.spec.containers[0]", "image: evil/a:1");
    let (head, worker) = ("spec.headGroupSpec.template.spec.containers[0]", container(kind));
    assert_eq!(judged(&images, &twice, Some(&old)), [format!("deny {head}.image"), format!("warn {worker}.image")]);

    let labels = with_policy("requireLabels: [a, b]");
    let old = with(healthy(kind), "metadata.labels", "a: x");
    assert!(!is_denied(&labels, &with(old.clone(), workers(kind), "replicas: 4"), &old));
    assert!(is_denied(&labels, &healthy(kind), &old));
}

#[test]
fn no_update_passes_for_a_smaller_one_while_it_grows() {
    let (kind, group) = (Kind::RayCluster, workers(Kind::RayCluster));
    let all = |condition| {
        format!("match: {{kinds: [RayCluster]}}, require: 'object.spec.workerGroupSpecs.all(w, {condition})'")
    };
    let images = "require: \"workload.groups.all(g, g.containers.all(c, c.image.startsWith('a')))\"";
    for (policy, before, after) in [
        (all("w.maxReplicas <= 10"), "maxReplicas: 8", "maxReplicas: 1000"),
        (all("has(w.maxReplicas)"), "maxReplicas: 8", "maxReplicas: null"),
        (all("w.numOfHosts <= 2"), "{replicas: 8, numOfHosts: 1}", "{replicas: 1, numOfHosts: 8}"),
        (all("w.?idleTimeoutSeconds.orValue(9999) <= 60"), "idleTimeoutSeconds: 90", "idleTimeoutSeconds: null"),
        (images.to_owned(), "replicas: 9", "replicas: 900"),
    ] {
        let old = with(sized(kind, 1, 1), group, before);
        assert_eq!(
            judged(&with_policy(&policy), &with(old.clone(), group, after), Some(&old)),
            ["deny spec"],
            "{policy}"
        );
    }
    let unbounded = with(with(sized(kind, 1, 1), "spec", "enableInTreeAutoscaling: true"), group, "maxReplicas: null");
    let edited = |fragment| with(unbounded.clone(), group, fragment);
    assert!(is_denied(&with_policy(CAPS[0]), &edited("{replicas: 900, minReplicas: 900}"), &unbounded));
    assert!(!is_denied(&with_policy(CAPS[0]), &edited("{replicas: 8, minReplicas: 8}"), &unbounded));
}

#[test]
fn a_stored_object_that_an_expression_fails_on_can_still_be_changed() {
    let (engine, old) = (with_policy("require: object.spec.activeDeadlineSeconds <= 60"), healthy(Kind::RayJob));
    assert_eq!(judged(&engine, &old, None), ["deny spec"]);
    assert_eq!(judged(&engine, &relabelled(&old), Some(&old)), ["warn spec"]);
}

#[test]
fn an_error_hides_no_value_that_would_have_been_read_after_it() {
    let stored = sized(Kind::RayCluster, 1, 1);
    for require in [
        "workload.labels['tier'] == 'gold' ? workload.gpus <= 64 : workload.gpus <= 8",
        "int(workload.annotations['budget']) >= workload.gpus",
        "workload.name == 'other' && int(workload.annotations['budget']) >= workload.gpus",
        "workload.annotations['budgets'].split(',').all(budget, workload.gpus <= int(budget))",
        "workload.groups.filter(g, g.labels['tier'] != 'gold').all(g, g.gpus <= 8)",
    ] {
        let engine = with_policy(&format!("require: \"{require}\""));
        for grown in [sized(Kind::RayCluster, 800, 1), sized(Kind::RayCluster, 1, 800)] {
            assert_eq!(judged(&engine, &grown, Some(&stored)), ["deny spec"], "{require}");
        }
        assert_eq!(judged(&engine, &relabelled(&stored), Some(&stored)), ["warn spec"], "{require}");
    }
}

#[test]
fn scaling_down_passes_with_metadata_that_the_policy_does_not_look_at() {
    let stored = sized(Kind::RayCluster, 100, 1);
    let smaller = sized(Kind::RayCluster, 50, 1);
    let unless_approved = "require: \"'approved' in workload.labels || workload.gpus <= 8\"";
    for policy in CAPS.into_iter().chain([unless_approved]) {
        for map in ["metadata.labels", "metadata.annotations"] {
            let new = with(smaller.clone(), map, "chart: second");
            assert_eq!(judged(&with_policy(policy), &new, Some(&stored)), NOTHING, "{policy}");
        }
    }
    for policy in [
        "require: \"!('touched' in workload.labels)\"",
        "require: '!object.metadata.?labels.?touched.hasValue()'",
        "require: '[workload].all(w, !has(w.labels.touched))'",
        "require: workload.gpus <= 8, match: {selector: {matchLabels: {touched: again}}}",
    ] {
        assert_eq!(judged(&with_policy(policy), &relabelled(&smaller), Some(&stored)), ["deny spec"], "{policy}");
    }
}

#[test]
fn a_violation_outside_the_scope_is_new_inside_it() {
    let engine = with_policy("maxTotal: {nvidia.com/gpu: 8}, match: {selector: {matchLabels: {touched: again}}}");
    let old = sized(Kind::JobSet, 9, 1);
    assert!(is_denied(&engine, &relabelled(&old), &old));
}

#[test]
fn the_autoscaler_gets_through_and_cannot_lift_the_maximum() {
    let old = with(sized(Kind::RayCluster, 1, 1), "spec", "enableInTreeAutoscaling: true");
    let edited = |fragment| with(old.clone(), workers(Kind::RayCluster), fragment);
    for engine in ["require: workload.pods <= 2", "maxTotal: {nvidia.com/gpu: 8}"].map(with_policy) {
        assert_eq!(judged(&engine, &edited("replicas: 50"), Some(&old)), NOTHING);
        assert!(is_denied(&engine, &edited("{replicas: 50, maxReplicas: 1001}"), &old));
    }
}

#[test]
fn an_object_too_large_to_read_can_still_be_finalized() {
    let mut old = with(healthy(Kind::JobSet), "metadata", "{generation: 3, finalizers: [example.com/a]}");
    old["spec"]["successPolicy"]["targetReplicatedJobs"] = serde_json::json!(vec![""; 250_000]);
    let engine = with_policy(CAPS[0]);
    assert!(!is_denied(&engine, &with(old.clone(), "metadata", "finalizers: []"), &old));
    assert!(is_denied(&engine, &with(old.clone(), "metadata", "generation: 4"), &old));
}

#[test]
fn an_expression_may_go_on_failing_while_the_values_that_it_read_are_unchanged() {
    let main = container(Kind::RayCluster);
    let stored = with(sized(Kind::RayCluster, 1, 9), &main, "env: [{name: TOKEN, value: a}, {name: B, value: b}]");
    let stored = with(stored, "spec.headGroupSpec", "serviceType: LoadBalancer");
    let no_token =
        r#"each: container, require: "container.env.all(k, k != 'TOKEN' && k != 'KEY' || container.env[k] == '')""#;
    let closed = r#"require: "[object.spec].all(s, s.headGroupSpec.serviceType == 'ClusterIP' && !has(s.headGroupSpec.enableIngress))""#;
    let large_head = r#"require: "workload.groups.exists(g, g.role == 'head' && g.pod.cpus >= 8)""#;
    let per_pod = "require: 'workload.groups.all(g, g.pod.gpus <= 8)'";
    let head = "spec.headGroupSpec.template.spec.containers[0]";
    for (policy, path, edit, is_allowed) in [
        (no_token, &*main, "env: [{name: C, value: c}, {name: B, value: other}, {name: TOKEN, value: a}]", true),
        (no_token, &main, "env: [{name: TOKEN, value: other}]", false),
        (no_token, &main, "env: [{name: TOKEN, value: a}, {name: KEY, value: a}]", false),
        (closed, &main, "image: rayproject/ray:2.57.0", true),
        (closed, "spec.headGroupSpec", "serviceType: NodePort", false),
        (closed, "spec.headGroupSpec", "enableIngress: true", false),
        (large_head, &main, "resources: {limits: {cpu: 3}}", true),
        (large_head, head, "resources: {limits: {cpu: 1}}", false),
        (per_pod, head, "resources: {limits: {nvidia.com/gpu: 8}}", true),
        (per_pod, head, "resources: {limits: {nvidia.com/gpu: 9}}", false),
    ] {
        let found = judged(&with_policy(policy), &with(stored.clone(), path, edit), Some(&stored));
        let field = if policy == no_token { &main } else { "spec" };
        assert_eq!(found, [format!("{} {field}", if is_allowed { "warn" } else { "deny" })], "{policy}: {edit}");
    }
}

#[test]
fn an_old_violation_hides_no_new_one_after_it() {
    let kind = Kind::RayCluster;
    let stored = with(
        sized(kind, 1, 1),
        "spec.headGroupSpec.template.spec.containers[0]",
        "resources: {limits: {nvidia.com/gpu: 9}}",
    );
    let new = with(stored.clone(), &container(kind), "resources: {limits: {nvidia.com/gpu: 900}}");
    for require in [
        "workload.groups.all(g, g.gpus <= 8)",
        "!workload.groups.exists(g, g.gpus > 8)",
        "workload.groups.all(g, g.gpus <= 8) == true",
        "size(workload.groups.filter(g, g.gpus > 8)) == 0",
        "workload.groups.map(g, g.gpus).all(gpus, gpus <= 8)",
        "workload.groups[0].gpus <= 8 && workload.groups[1].gpus <= 8",
        "!(workload.groups[0].gpus > 8 || workload.groups[1].gpus > 8)",
    ] {
        let engine = with_policy(&format!("require: '{require}'"));
        assert_eq!(judged(&engine, &new, Some(&stored)), ["deny spec"], "{require}");
        assert_eq!(judged(&engine, &relabelled(&stored), Some(&stored)), ["warn spec"], "{require}");
    }
}

/// A bound on the workers' memory, written in four ways.
fn bounds(comparison: &str) -> [String; 4] {
    let bound = format!("{comparison} quantity('4Gi')");
    [
        format!("each: group, require: \"group.name != 'workers' || group.pod.memory {bound}\""),
        format!("each: container, require: \"container.gpus == 0 || container.limits.memory {bound}\""),
        format!("require: \"workload.groups.filter(g, g.name == 'workers').all(g, g.pod.memory {bound})\""),
        format!(
            "each: container, require: \"container.gpus == 0 || quantity(container.spec.resources.limits.memory) {bound}\""
        ),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_update_past_a_bound_is_denied_just_when_it_changes_the_bounded_value(
        kind in select(&KINDS),
        (is_upper, way) in (any::<bool>(), 0..4_usize),
        (before, after) in (1..8_u32, 1..8_u32),
        unrelated in select(&["{}", "image: rayproject/ray:2.57.0", "resources: {limits: {cpu: 3}}", "args: [a]"]),
    ) {
        let engine = with_policy(&bounds(if is_upper { "<=" } else { ">=" })[way]);
        let having = |gibibytes| with(sized(kind, 2, 1), &container(kind), &format!("resources: {{limits: {{memory: {gibibytes}Gi}}}}"));
        let new = relabelled(&with(having(after), &container(kind), unrelated));
        let is_past = if is_upper { after > 4 } else { after < 4 };
        prop_assert_eq!(is_denied(&engine, &new, &having(before)), is_past && after != before);
    }

    #[test]
    fn an_update_is_denied_just_when_it_enlarges_a_total_past_its_cap(
        kind in select(&KINDS),
        (old_pods, old_gpus, pods, gpus) in (0..6_u32, 0..6_u32, 0..6_u32, 0..6_u32),
        disguise in select(&["{}", "{spec: {suspend: true}}", "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}"]),
    ) {
        let new = with(sized(kind, pods, gpus), "", disguise);
        let denied = is_denied(&with_policy(CAPS[0]), &new, &sized(kind, old_pods, old_gpus));
        // The running Pods of a RayCluster keep the size that they were made with.
        let staying = if kind == Kind::RayCluster && !disguise.contains("suspend") { pods.min(old_pods) } else { 0 };
        let total = staying * gpus.max(old_gpus) + (pods - staying) * gpus;
        let hides_gpus = staying * old_gpus > 0 && gpus == 0;
        prop_assert_eq!(denied, hides_gpus || (total > 8 && total > old_pods * old_gpus));
    }

    #[test]
    fn a_failing_cap_in_cel_admits_only_the_same_total_or_fewer_pods(
        (kind, cap) in (select(&KINDS), select(&CAPS[1..])),
        (old_pods, old_gpus, pods, gpus) in (0..6_u32, 0..6_u32, 0..6_u32, 0..6_u32),
    ) {
        let suspended = |pods, gpus| with(sized(kind, pods, gpus), "spec", "suspend: true");
        let denied = is_denied(&with_policy(cap), &suspended(pods, gpus), &suspended(old_pods, old_gpus));
        let scales_down = gpus == old_gpus && pods <= old_pods;
        // More Pods of a group that is in violation add to it, whatever each takes.
        let adds_pods = cap != CAPS[1] && pods > old_pods;
        let is_changed = pods * gpus != old_pods * old_gpus || adds_pods;
        prop_assert_eq!(denied, pods * gpus > 8 && is_changed && !scales_down);
    }

    #[test]
    fn suspending_scaling_down_and_deleting_are_never_denied(
        kind in select(&KINDS),
        policy in select(&[
            CAPS[0], CAPS[2], "requireLabels: [a]", "images: {allow: []}", "require: workload.pods >= 5",
            "require: '!has(object.spec.suspend)'", "require: \"workload.labels.missing == ''\"",
            "require: has(object.metadata.finalizers)",
        ]),
        (pods, fewer, gpus) in (0..6_u32, 0..6_u32, 0..6_u32),
        edit in select(&[
            "{}", "{spec: {suspend: true}}",
            "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: null}}",
            "{metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}}}",
        ]),
    ) {
        let stored = |pods| with(sized(kind, pods, gpus), "metadata", "finalizers: [example.com/a]");
        prop_assert!(!is_denied(&with_policy(policy), &with(stored(pods.min(fewer)), "", edit), &stored(pods)));
    }
}
