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

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_update_is_denied_just_when_it_enlarges_a_total_past_its_cap(
        (kind, cap) in (select(&Kind::ALL), select(&CAPS)),
        (old, new) in ((0..6_u32, 0..6_u32), (0..6_u32, 0..6_u32)),
        disguise in select(&["{}", "{spec: {suspend: true}}", "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}"]),
    ) {
        let (before, after) = (old.0 * old.1, new.0 * new.1);
        let denied = is_denied(&with_policy(cap), &with(sized(kind, new.0, new.1), "", disguise), &sized(kind, old.0, old.1));
        // More Pods of a group that is in violation add to it, whatever each takes.
        let adds_pods = cap.starts_with("each") && new.0 > old.0;
        prop_assert_eq!(denied, after > 8 && (after > before || adds_pods));
    }

    #[test]
    fn suspending_scaling_down_and_deleting_are_never_denied(
        kind in select(&Kind::ALL),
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
