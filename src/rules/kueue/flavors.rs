//! Which flavors a Pod set may be given, whatever their quotas.

use std::collections::HashMap;
use std::fmt::{self, Display};

use super::levels::{self, LevelMismatch};
use super::matching::Toleration;
use super::pod_set::{PODS, PodSet};
use super::{IN_QUEUE, NEVER_ADMITTED, Pending, topology};
use crate::facts::CLUSTER_WIDE;
use crate::facts::kueue::{ResourceFlavor, ResourceGroup, Taint, Topology};
use crate::model::kinds::{NodeSelector, NodeSelectorTerm, PodSpec};
use crate::model::values::selector::meets;
use crate::rules::prelude::*;

/// The most values in a Pod's constraints that are compared, since every flavor reads them all. A Pod with more is
/// assumed to match any flavor.
const MAX_CONSTRAINT_VALUES: usize = 1_000;

/// Why a Pod set cannot have a flavor.
enum Mismatch<'a> {
    /// The Pod set asks for a topology here, and the flavor has none.
    NoTopology(Text<'a>),
    OnlyTopology,
    Level(LevelMismatch<'a>),
    Taint(&'a Taint),
    /// The Pod's selector, and the value that the flavor has for its key.
    Selector(Text<'a>, &'a str),
    Affinity,
}

/// Matches Pod sets against the flavors of one ClusterQueue.
pub struct Matcher<'a> {
    facts: &'a Facts,
    /// Whether the workload is admitted. Its node selectors then come from Kueue, which removes them before it assigns
    /// flavors again.
    is_admitted: bool,
    /// Whether every flavor has a topology. Kueue then places every Pod set by topology, even one that does not ask for
    /// it.
    all_have_topology: bool,
    /// By flavor, a topology level whose label none of the flavor's nodes has.
    levels_on_no_node: HashMap<&'a str, &'a str>,
}

impl<'a> Matcher<'a> {
    pub fn new(pending: &Pending<'a>, facts: &'a Facts) -> Self {
        let has_topology =
            |name| facts.resource_flavors.get(CLUSTER_WIDE, name).is_none_or(|flavor| flavor.topology_name.is_some());
        let mut levels_on_no_node = HashMap::new();
        // An admission check may provision new nodes, or send the workload to another cluster.
        if pending.queue.admission_checks().next().is_none() {
            for name in pending.queue.flavors() {
                if let Some(flavor) = facts.resource_flavors.get(CLUSTER_WIDE, name)
                    && let Some(topology) = topology_of(flavor, facts)
                    && let Some(label) = levels::level_on_no_node(flavor, topology, facts)
                {
                    levels_on_no_node.insert(name, label);
                }
            }
        }
        Self {
            facts,
            levels_on_no_node,
            is_admitted: pending.queued.is_admitted,
            all_have_topology: pending.queue.flavors().all(has_topology),
        }
    }

    pub fn allows(&self, pod_set: &PodSet<'a>, group: &ResourceGroup, flavor: &str) -> bool {
        self.mismatch(pod_set, group, flavor).is_none()
    }

    fn mismatch(&self, pod_set: &PodSet<'a>, group: &ResourceGroup, name: &str) -> Option<Mismatch<'a>> {
        if self.is_admitted {
            return None;
        }
        let flavor = self.facts.resource_flavors.get(CLUSTER_WIDE, name)?;
        let pod = pod_set.group.spec;
        let annotations = pod_set.group.template.metadata().annotations();
        let constraints =
            [pod.tolerations().node(), pod.node_selector().node(), required_affinity(pod).node(), annotations.node()];
        if constraints.iter().map(|node| node.extent().len()).sum::<usize>() > MAX_CONSTRAINT_VALUES {
            return None;
        }
        // A flavor that only counts Pods needs no topology.
        let holds_containers = || group.covered_resources.iter().any(|name| pod_set.requests.contains_key(&**name));
        match (topology::request(pod_set.group), &flavor.topology_name) {
            (Some(request), None) if holds_containers() => Some(Mismatch::NoTopology(request)),
            (None, Some(_)) if !self.all_have_topology => Some(Mismatch::OnlyTopology),
            _ => {
                if let Some(mismatch) = self.level_mismatch(pod_set, name, flavor) {
                    return Some(Mismatch::Level(mismatch));
                }
                untolerated(pod, flavor).map(Mismatch::Taint).or_else(|| contradiction(pod, flavor))
            }
        }
    }

    fn level_mismatch(&self, pod_set: &PodSet<'a>, name: &str, flavor: &ResourceFlavor) -> Option<LevelMismatch<'a>> {
        let topology = topology_of(flavor, self.facts)?;
        if let Some(mismatch) = levels::check_request(pod_set.group, topology) {
            return Some(mismatch);
        }
        let label = self.levels_on_no_node.get(name)?;
        (pod_set.count > 0).then_some(LevelMismatch::OnNoNode(label))
    }
}

/// `None` if the flavor has no Topology, or if that is missing or could not be read.
fn topology_of<'a>(flavor: &ResourceFlavor, facts: &'a Facts) -> Option<&'a Topology> {
    let topology = facts.topologies.get(CLUSTER_WIDE, flavor.topology_name.as_deref()?)?;
    topology.labels().next().is_some().then_some(topology)
}

/// Whether Kueue has to find `pod_set` a flavor of `group`.
pub fn draws_on(pod_set: &PodSet<'_>, group: &ResourceGroup) -> bool {
    group.covered_resources.iter().any(|resource| pod_set.names(resource))
}

fn required_affinity(pod: PodSpec<'_>) -> NodeSelector<'_> {
    pod.affinity().node_affinity().required_during_scheduling_ignored_during_execution()
}

fn untolerated<'a>(pod: PodSpec<'_>, flavor: &'a ResourceFlavor) -> Option<&'a Taint> {
    let is_tolerated = |taint| {
        pod.tolerations().iter().any(|own| Toleration::from(own).tolerates(taint))
            || flavor.tolerations.iter().any(|added| Toleration::from(added).tolerates(taint))
    };
    flavor.node_taints.iter().find(|taint| matches!(&*taint.effect, "NoSchedule" | "NoExecute") && !is_tolerated(taint))
}

/// Returns the conflict, if any, between the flavor's node labels and the Pod's node selector or affinity. Only the
/// label keys that the flavor has are compared.
fn contradiction<'a>(pod: PodSpec<'a>, flavor: &'a ResourceFlavor) -> Option<Mismatch<'a>> {
    let label = |key: &str| flavor.node_labels.get(key).map(Box::as_ref);
    let by_selector = pod.node_selector().iter().find_map(|(key, wanted)| {
        label(key).filter(|value| wanted != *value).map(|value| Mismatch::Selector(wanted, value))
    });
    let holds = |term: NodeSelectorTerm<'_>| {
        term.match_expressions().iter().all(|requirement| {
            let (operator, values) = (requirement.operator().as_str(), requirement.values().iter().map(Text::as_str));
            label(requirement.key().as_str()).is_none_or(|value| meets(Some(value), operator, values))
        })
    };
    let terms = required_affinity(pod).node_selector_terms();
    by_selector.or_else(|| (!terms.is_empty() && !terms.iter().any(holds)).then_some(Mismatch::Affinity))
}

impl<'a> Mismatch<'a> {
    /// Returns the field to report the mismatch on, and the hint.
    fn remedy(&self, group: &PodGroup<'a>) -> (Node<'a>, String) {
        match self {
            _ if !group.template.is_set() => (
                group.template.node(),
                "write a submitterPodTemplate that matches a flavor, or set submissionMode: HTTPMode".to_owned(),
            ),
            Self::NoTopology(request) => (request.node(), "remove the annotation, or use another queue".to_owned()),
            Self::OnlyTopology => {
                let hint = "add kueue.x-k8s.io/podset-unconstrained-topology: \"true\", or ask for a topology level";
                (group.template.metadata().annotations().node(), hint.to_owned())
            }
            Self::Level(mismatch) => mismatch.remedy(group),
            Self::Taint(taint) => {
                let hint = format!("add the toleration {{key: {}, operator: Exists}}", escaped(&taint.key));
                (group.spec.tolerations().node(), hint)
            }
            Self::Selector(wanted, _) => {
                (wanted.node(), "use a value that a flavor has, or remove this selector".to_owned())
            }
            Self::Affinity => (
                required_affinity(group.spec).node(),
                "change the affinity to match a flavor's nodeLabels, or remove it".to_owned(),
            ),
        }
    }
}

/// Describes the mismatch in words that follow the flavor's name in a message.
impl Display for Mismatch<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoTopology(_) => formatter.write_str("has no topology"),
            Self::OnlyTopology => formatter.write_str("is only for Pods that ask for a topology"),
            Self::Level(mismatch) => mismatch.fmt(formatter),
            Self::Taint(Taint { key, value, effect }) => {
                let equals = if value.is_empty() { "" } else { "=" };
                write!(formatter, "has the taint {key}{equals}{value}:{effect}")
            }
            Self::Selector(wanted, value) => write!(formatter, "has {}={value}", escaped(wanted.node().key())),
            Self::Affinity => formatter.write_str("has labels that the node affinity rules out"),
        }
    }
}

rule! {
    /// Every flavor that could give a Pod set its resources is ruled out.
    ///
    /// A flavor is out if its `nodeLabels` contradict the Pod's node selector or required affinity, or if it has a
    /// taint that neither the Pod nor the flavor itself tolerates; asking for a GPU implies no toleration. A topology
    /// annotation needs a flavor with a topology. Such a flavor needs the annotation, unless all in the queue have one.
    /// Its Topology must have each level that the Pod asks for, and one of its nodes must have all the levels' labels.
    ///
    /// A group of 0 replicas needs a flavor too, and so does a RayJob's built-in submitter.
    Warn "kueue/no-matching-flavor",
    checks: [Pending => no_matching_flavor],
    example: Example::at(example::POD).given(IN_QUEUE).facts("
        localQueues: {ml/research: {clusterQueue: shared}}
        resourceFlavors: {spot: {nodeLabels: {pool: spot}}}
        queues:
          clusterQueues:
            shared:
              namespaceSelector: {}
              resourceGroups:
                - coveredResources: [cpu, memory]
                  flavors: [{name: spot, resources: [{name: cpu, nominalQuota: 64}, {name: memory, nominalQuota: 1Ti}]}]")
        .bad("nodeSelector: {pool: reserved}")
        .good("nodeSelector: {pool: spot}")
        .finds(".nodeSelector[pool]"),
}

fn no_matching_flavor(pending: &Pending, report: &mut Report) {
    let matcher = Matcher::new(pending, report.facts());
    for pod_set in pending.pod_sets {
        for group in pending.queue.resource_groups.iter().filter(|group| draws_on(pod_set, group)) {
            let mismatches = group
                .flavors
                .iter()
                .map(|flavor| Some((&*flavor.name, matcher.mismatch(pod_set, group, &flavor.name)?)));
            let mismatches = mismatches.collect::<Option<Vec<_>>>().unwrap_or_default();
            let Some((_, first)) = mismatches.first() else { continue };
            let (field, hint) = first.remedy(pod_set.group);
            let resources = all_of(group.covered_resources.iter().filter(|resource| pod_set.names(resource)));
            let reasons = all_of(mismatches.iter().map(|(name, mismatch)| format!("{} {mismatch}", quoted(name))));
            let pods = quoted(pod_set.group.name);
            let queue = quoted(pending.name);
            report.problem(
                Opaque::view(field),
                format_args!(
                    "no flavor of ClusterQueue {queue} can give {pods} its {resources} ({reasons}), so {NEVER_ADMITTED}"
                ),
                hint,
            );
        }
    }
}

rule! {
    /// A Pod set requests a resource for which the ClusterQueue has no quota.
    ///
    /// Requests that a LimitRange or a RuntimeClass adds count too. Kueue's `excludeResourcePrefixes`,
    /// `transformations` and `quotaCheckStrategy` are applied where its configuration can be read.
    Warn "kueue/resource-not-covered",
    checks: [Pending => not_covered],
    example: Example::at(example::CONTAINER)
        .given(IN_QUEUE)
        .facts(super::quota::EIGHT_CPUS)
        .bad("resources: {limits: {ephemeral-storage: 10Gi}}")
        .finds(".resources"),
}

fn not_covered(&Pending { name, queue, pod_sets, .. }: &Pending, report: &mut Report) {
    let groups = &queue.resource_groups;
    let facts = report.facts();
    let configuration = facts.kueue_configuration.as_ref();
    // A queue that covers nothing is another rule's finding.
    if groups.is_empty() || configuration.is_some_and(|configuration| configuration.resources.ignores_uncovered()) {
        return;
    }
    for pod_set in pod_sets {
        let is_uncovered = |resource: &&str| {
            *resource != PODS
                && pod_set.total(resource).is_positive()
                && !groups.iter().any(|group| group.covers(resource))
// Kueue may count it under the name that its configuration maps the DeviceClass to.
&& !facts.is_supplied_by_device_class(resource)
        };
        let uncovered: Vec<_> = pod_set.requests.keys().copied().filter(is_uncovered).collect();
        let Some(first) = uncovered.first() else { continue };
        let written = pod_set.containers.iter().filter_map(|counted| Some(counted.container.written?.resources()));
        let mut written = written.chain([pod_set.group.spec.resources()]);
        let (field, hint) = match written.find(|it| it.requests().get(first).or(it.limits().get(first)).is_some()) {
            Some(resources) => (resources.node(), "remove the request, or use a queue that has quota for it"),
            None => (
                pod_set.group.template.node(),
                "the request is not from this manifest, so use a queue that has quota for it",
            ),
        };
        let covered = groups.iter().flat_map(|group| &group.covered_resources).map(Box::as_ref);
        let hint = suggest(closest(first, covered), hint);
        let pods = quoted(pod_set.group.name);
        let resources = all_of(uncovered.into_iter().map(escaped));
        report.problem(
            Opaque::view(field),
            format_args!(
                "{pods} requests {resources}, for which ClusterQueue {} has no quota, so {NEVER_ADMITTED}",
                quoted(name)
            ),
            hint,
        );
    }
}
