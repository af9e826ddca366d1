//! Affinity to nodes and to other Pods, and spreading.

use super::NO_POD;
use crate::model::kinds::*;
use crate::rules::checks::*;
use crate::rules::prelude::*;

rule! {
    /// A term of `nodeAffinity` is invalid, or the required part has no term.
    ///
    /// `In` and `NotIn` need values, `Exists` and `DoesNotExist` take none, and `Gt` and `Lt` take one. `matchFields`
    /// can only match `metadata.name`, against one name.
    Deny "pod/node-affinity",
    checks: [PodGroup => node_affinity],
    example: Example::at(example::POD)
        .bad("
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Equals, values: [gpu]}]}]")
        .good("
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [gpu]}]}]")
        .finds(".affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].operator"),
}

fn node_affinity(pod: &PodGroup, report: &mut Report) {
    let affinity = pod.spec.affinity().node_affinity();
    if let Some(required) = affinity.required_during_scheduling_ignored_during_execution().if_set() {
        not_empty(required.node_selector_terms(), "add a term, or remove the required affinity", NO_POD, report);
        required.node_selector_terms().iter().for_each(|term| node_term(term, true, report));
    }
    for preferred in affinity.preferred_during_scheduling_ignored_during_execution() {
        node_term(preferred.preference(), false, report);
    }
}

fn node_term(term: NodeSelectorTerm, is_required: bool, report: &mut Report) {
    for requirement in term.match_expressions() {
        named(requirement.key(), "the label key", Format::QualifiedName, NO_POD, report);
        let operators = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];
        if expression(requirement.operator(), &operators, requirement.values(), NO_POD, report) && is_required {
            requirement.values().iter().for_each(|value| node_label_value(value, report));
        }
    }
    for requirement in term.match_fields() {
        let values = requirement.values();
        if required_one_of(requirement.operator(), &["In", "NotIn"], NO_POD, report) && values.len() != 1 {
            let message = format_args!("matchFields takes exactly one value, so {NO_POD}");
            report.problem(values, message, "write one term for each node");
        }
        if requirement.key() == "metadata.name" {
            for name in values {
                named(name, "the node name", Format::Subdomain, NO_POD, report);
            }
        } else {
            let message = format_args!("matchFields cannot match {}, so {NO_POD}", requirement.key());
            report.problem(requirement.key(), message, "use metadata.name, or matchExpressions for a label");
        }
    }
}

fn node_label_value(value: Text, report: &mut Report) {
    if let Err(flaw) = Format::LabelValue.check(value.as_str()) {
        let message = format_args!("the label value {value} {flaw}, so from Kubernetes 1.33 on {NO_POD}");
        report.problem_on_kubernetes(33.., value, message, respell_value(Format::LabelValue, value.as_str()));
    }
}

/// `podAffinity` and `podAntiAffinity`, which have the same keys.
fn both_kinds<'a>(pod: &PodGroup<'a>) -> impl Iterator<Item = PodAffinity<'a>> {
    let affinity = pod.spec.affinity();
    [affinity.pod_affinity(), PodAffinity::view(affinity.pod_anti_affinity().node())]
        .into_iter()
        .filter(|it| it.is_set())
}

fn each_pod_term<'a>(pod: &PodGroup<'a>, mut visit: impl FnMut(PodAffinityTerm<'a>)) {
    for kind in both_kinds(pod) {
        kind.required_during_scheduling_ignored_during_execution().iter().for_each(&mut visit);
        kind.preferred_during_scheduling_ignored_during_execution().iter().for_each(|it| visit(it.pod_affinity_term()));
    }
}

rule! {
    /// The weight of a preferred affinity is not between 1 and 100.
    Deny "pod/affinity-weight",
    checks: [PodGroup => weights],
    example: Example::at(example::POD)
        .bad("
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - {weight: 1000, preference: {matchExpressions: [{key: spot, operator: Exists}]}}")
        .good("
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - {weight: 100, preference: {matchExpressions: [{key: spot, operator: Exists}]}}")
        .finds(".affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].weight"),
}

fn weights(pod: &PodGroup, report: &mut Report) {
    for term in pod.spec.affinity().node_affinity().preferred_during_scheduling_ignored_during_execution() {
        required_within(term.weight(), 1..=100, NO_POD, report);
    }
    for term in both_kinds(pod).flat_map(PodAffinity::preferred_during_scheduling_ignored_during_execution) {
        required_within(term.weight(), 1..=100, NO_POD, report);
    }
}

rule! {
    /// A term of `podAffinity` or `podAntiAffinity` has an invalid topology key, selector or namespace.
    Deny "pod/pod-affinity",
    checks: [PodGroup => |pod, report| each_pod_term(pod, |term| pod_term(term, report))],
    example: Example::at(example::POD)
        .bad("
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: '', labelSelector: {matchLabels: {app: train}}}")
        .good("
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: train}}}")
        .finds(".affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].topologyKey"),
}

const TOPOLOGY_HINT: &str = "name a node label, such as kubernetes.io/hostname or topology.kubernetes.io/zone";

fn pod_term(term: PodAffinityTerm, report: &mut Report) {
    if required(term.topology_key(), TOPOLOGY_HINT, NO_POD, report) {
        named(term.topology_key(), "the topology key", Format::QualifiedName, NO_POD, report);
    }
    selector(term.label_selector(), NO_POD, report);
    selector(term.namespace_selector(), NO_POD, report);
    for namespace in term.namespaces() {
        named(namespace, "the namespace", Format::Label, NO_POD, report);
    }
}

rule! {
    /// `matchLabelKeys` or `mismatchLabelKeys` have an invalid key, contradict each other, or lack a `labelSelector`.
    ///
    /// A key that is also in the selector gets a warning: only some versions reject it, and only if the Pod has the label.
    Deny "pod/match-label-keys",
    checks: [PodGroup => match_label_keys],
    example: Example::at(example::POD)
        .bad("
            topologySpreadConstraints:
              - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [app]}")
        .good("
            topologySpreadConstraints:
              - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [app], labelSelector: {}}")
        .finds(".topologySpreadConstraints[0].matchLabelKeys"),
}

fn match_label_keys(pod: &PodGroup, report: &mut Report) {
    each_pod_term(pod, |term| {
        from_kubernetes(31, term.match_label_keys(), report, |keys, report| {
            label_keys(keys, term.label_selector(), report);
            repeated_keys(keys, term.label_selector(), report);
        });
        from_kubernetes(31, term.mismatch_label_keys(), report, |keys, report| {
            label_keys(keys, term.label_selector(), report);
            let matched: Seen<_> = term.match_label_keys().iter().map(Text::as_str).collect();
            for key in keys.iter().filter(|key| matched.contains(&key.as_str())) {
                let message = format_args!("{key} is in matchLabelKeys too, so {NO_POD}");
                report.problem(key, message, "keep it in only one of the two lists");
            }
        });
    });
    for constraint in pod.spec.topology_spread_constraints() {
        if let Some(keys) = constraint.match_label_keys().if_set() {
            label_keys(keys, constraint.label_selector(), report);
            repeated_keys(keys, constraint.label_selector(), report);
        }
    }
}

fn label_keys(keys: List<Text>, selector: LabelSelector, report: &mut Report) {
    if !keys.is_empty() && !selector.is_set() {
        let message = format_args!("{} is set without a labelSelector, so {NO_POD}", key_of(keys));
        report.problem(keys, message, "add a labelSelector; an empty one, {}, is enough");
    }
    for key in keys {
        named(key, "the label key", Format::QualifiedName, NO_POD, report);
    }
}

fn repeated_keys(keys: List<Text>, selector: LabelSelector, report: &mut Report) {
    let expressions = selector.match_expressions().iter().map(|requirement| requirement.key().as_str());
    let mut selected: Seen<_> = selector.match_labels().iter().map(|(key, _)| key).chain(expressions).collect();
    for key in keys.iter().filter(|key| !selected.insert(key.as_str())) {
        let message = format_args!("the label {key} is selected twice, so Kubernetes may reject the Pods");
        report.warning(key, message, "keep it once, in matchLabelKeys or in labelSelector");
    }
}

rule! {
    /// A topology spread constraint is invalid, or repeats another.
    Deny "pod/topology-spread",
    checks: [PodGroup => topology_spread],
    example: Example::at(example::POD)
        .bad("topologySpreadConstraints: [{maxSkew: 0, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]")
        .good("topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]")
        .finds(".topologySpreadConstraints[0].maxSkew"),
}

fn topology_spread(pod: &PodGroup, report: &mut Report) {
    let mut seen = Seen::default();
    for constraint in pod.spec.topology_spread_constraints() {
        let key = constraint.topology_key();
        let action = constraint.when_unsatisfiable();
        required_within(constraint.max_skew(), 1.., NO_POD, report);
        let has_key = required(key, TOPOLOGY_HINT, NO_POD, report);
        let has_action = required_one_of(action, &["DoNotSchedule", "ScheduleAnyway"], NO_POD, report);
        if has_key && has_action && !seen.insert((key.as_str(), action.as_str())) {
            let message =
                format_args!("another constraint has the same topologyKey {key} and {}, so {NO_POD}", action.as_str());
            report.problem(key, message, "keep only one of the two constraints");
        }
        let domains = constraint.min_domains();
        if within(domains, 1.., NO_POD, report) && domains.is_set() && action == "ScheduleAnyway" {
            let message = format_args!("minDomains is not allowed with whenUnsatisfiable: ScheduleAnyway, so {NO_POD}");
            report.problem(domains, message, "remove minDomains, or set whenUnsatisfiable: DoNotSchedule");
        }
        one_of_if_set(constraint.node_affinity_policy(), &["Honor", "Ignore"], NO_POD, report);
        one_of_if_set(constraint.node_taints_policy(), &["Honor", "Ignore"], NO_POD, report);
        selector(constraint.label_selector(), NO_POD, report);
    }
}
