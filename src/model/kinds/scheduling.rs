//! Affinity, tolerations and topology spread.

use super::*;

objects! {
    Affinity {
        node_affinity "nodeAffinity": NodeAffinity,
        pod_affinity "podAffinity": PodAffinity,
        pod_anti_affinity "podAntiAffinity": PodAntiAffinity,
    }

    NodeAffinity {
        preferred_during_scheduling_ignored_during_execution "preferredDuringSchedulingIgnoredDuringExecution": List<PreferredSchedulingTerm>,
        required_during_scheduling_ignored_during_execution "requiredDuringSchedulingIgnoredDuringExecution": NodeSelector,
    }

    PreferredSchedulingTerm {
        preference: NodeSelectorTerm [required],
        weight: Int [required],
    }

    NodeSelectorTerm {
        match_expressions "matchExpressions": List<NodeSelectorRequirement>,
        match_fields "matchFields": List<NodeSelectorRequirement>,
    }

    NodeSelectorRequirement {
        key: Text [required],
        operator: Text [required],
        values: List<Text>,
    }

    NodeSelector {
        node_selector_terms "nodeSelectorTerms": List<NodeSelectorTerm> [required],
    }

    PodAffinity {
        preferred_during_scheduling_ignored_during_execution "preferredDuringSchedulingIgnoredDuringExecution": List<WeightedPodAffinityTerm>,
        required_during_scheduling_ignored_during_execution "requiredDuringSchedulingIgnoredDuringExecution": List<PodAffinityTerm>,
    }

    WeightedPodAffinityTerm {
        pod_affinity_term "podAffinityTerm": PodAffinityTerm [required],
        weight: Int [required],
    }

    PodAffinityTerm {
        label_selector "labelSelector": LabelSelector,
        match_label_keys "matchLabelKeys": List<Text>,
        mismatch_label_keys "mismatchLabelKeys": List<Text>,
        namespace_selector "namespaceSelector": LabelSelector,
        namespaces: List<Text>,
        topology_key "topologyKey": Text [required],
    }

    PodAntiAffinity {
        preferred_during_scheduling_ignored_during_execution "preferredDuringSchedulingIgnoredDuringExecution": List<WeightedPodAffinityTerm>,
        required_during_scheduling_ignored_during_execution "requiredDuringSchedulingIgnoredDuringExecution": List<PodAffinityTerm>,
    }

    Toleration {
        effect: Text,
        key: Text,
        operator: Text,
        toleration_seconds "tolerationSeconds": Long,
        value: Text,
    }

    TopologySpreadConstraint {
        label_selector "labelSelector": LabelSelector,
        match_label_keys "matchLabelKeys": List<Text>,
        max_skew "maxSkew": Int [required],
        min_domains "minDomains": Int,
        node_affinity_policy "nodeAffinityPolicy": Text [empty_is_set],
        node_taints_policy "nodeTaintsPolicy": Text [empty_is_set],
        topology_key "topologyKey": Text [required],
        when_unsatisfiable "whenUnsatisfiable": Text [required],
    }
}
