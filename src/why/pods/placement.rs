//! Pods that get no node.

use super::node_fit::NodeFit;
use super::signs::Sign;
use super::{Alike, Gang, room, volumes};
use crate::model::Field;
use crate::model::wording::{all_of, counted, quoted};
use crate::rules::cluster::required_affinity;
use crate::why::answer::Cause;
use crate::why::causes::{NO_MATCHING_NODE, NO_OPERATOR, NO_ROOM, NODE_DOWN, QUEUED, SUSPENDED};
use crate::why::inquiry::{Inquiry, main_container};
use crate::workload::Role;
use crate::workload::jobset::Placement;

/// The reasons for which the scheduler rules out a node, in the order in which it checks them. The scheduler counts
/// each node under the first reason that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Down,
    Taint,
    Selector,
    HostPort,
    Room,
    Spread,
    OtherPods,
}

const OBSTACLES: [(&str, Obstacle); 11] = [
    ("were unschedulable", Obstacle::Down),
    ("no nodes available", Obstacle::Down),
    ("untolerated taint", Obstacle::Taint),
    ("node affinity/selector", Obstacle::Selector),
    ("[NodeAffinity]", Obstacle::Selector),
    ("free ports", Obstacle::HostPort),
    ("Insufficient ", Obstacle::Room),
    ("Too many pods", Obstacle::Room),
    ("topology spread", Obstacle::Spread),
    ("pod affinity", Obstacle::OtherPods),
    ("anti-affinity", Obstacle::OtherPods),
];

/// The scheduler's message without what it goes on to say about preemption.
pub fn reasons(message: &str) -> &str {
    let reasons = message.split(" preemption: ").next().unwrap_or(message);
    reasons.trim_end_matches(" no new claims to deallocate,")
}

pub fn unschedulable<'a>(gang: &Gang<'a>, alike: &Alike<'_, 'a>) -> Option<Cause> {
    let inquiry = gang.inquiry;
    let sign = alike.first();
    let mut cause = if volumes::is_about_claims(reasons(&sign.text)) {
        volumes::unbound(inquiry, alike)
    } else {
        let fit = NodeFit::new(inquiry, sign);
        match obstacle(inquiry, sign, &fit) {
            Some(Obstacle::Down) => nodes_down(alike, &fit),
            Some(Obstacle::Taint) => tainted(inquiry, alike, &fit),
            Some(Obstacle::Selector) => unselected(inquiry, alike),
            Some(Obstacle::HostPort) => port_taken(inquiry, alike),
            Some(Obstacle::Spread) => not_spread(inquiry, alike),
            Some(Obstacle::OtherPods) => kept_by_other_pods(inquiry, alike),
            Some(Obstacle::Room) | None => room::explain(gang, alike, &fit)?,
        }
    };
    for evidence in &mut cause.evidence {
        evidence.text = reasons(&evidence.text).to_owned();
    }
    Some(cause)
}

/// What stops the Pod on the nodes that come closest to taking it.
fn obstacle<'a>(inquiry: &Inquiry<'a>, sign: &Sign<'a>, fit: &NodeFit<'a>) -> Option<Obstacle> {
    let text = reasons(&sign.text);
    let named: Vec<_> = OBSTACLES.iter().filter(|(words, _)| text.contains(words)).map(|(_, it)| *it).collect();
    let furthest = named.iter().max().copied();
    if !inquiry.could_read("Node") || inquiry.snapshot.nodes().is_empty() {
        return furthest;
    }
    let by_nodes = if fit.selected.is_empty() {
        Obstacle::Selector
    } else if fit.large_enough().next().is_none() {
        Obstacle::Room
    } else if fit.usable().next().is_some() {
        return furthest;
    } else if fit.large_enough().any(|node| fit.foreign_taint(node).is_none()) {
        Obstacle::Down
    } else {
        Obstacle::Taint
    };
    // The nodes may have changed since the scheduler's message. The scheduler reports a lost node as tainted.
    let is_named = named.contains(&by_nodes) || (by_nodes == Obstacle::Down && named.contains(&Obstacle::Taint));
    if is_named || text.is_empty() { Some(by_nodes) } else { furthest }
}

fn nodes_down<'a>(alike: &Alike<'_, 'a>, fit: &NodeFit<'a>) -> Cause {
    let down: Vec<_> = fit.large_enough().filter(|node| fit.is_down(node)).collect();
    let (state, hint) = if down.iter().all(|node| node.spec.unschedulable) {
        ("cordoned", "ask the administrator to uncordon one, or wait for the maintenance to end")
    } else {
        ("cordoned, not ready or short of a resource", "have the nodes repaired")
    };
    let mut message = format!("every node that could take {} is {state}", alike.pods());
    if !down.is_empty() {
        message = format!("{message}: {}", all_of(down.iter().map(|node| quoted(&node.meta.name))));
    }
    let cause = alike.cause(&NODE_DOWN, message, hint);
    match down.iter().find_map(|node| Some((node, fit.condition_taint(node)?))) {
        Some((node, taint)) if !node.spec.unschedulable => {
            cause.quoting(&node.meta, format_args!("taint {}", taint.key))
        }
        _ => cause,
    }
}

fn tainted<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>, fit: &NodeFit<'a>) -> Cause {
    let group = alike.first().group;
    let pods = alike.pods();
    // Sort control-plane taints last, since no workload is meant to run on those nodes.
    let mut taints: Vec<_> = fit.large_enough().filter_map(|node| fit.foreign_taint(node)).collect();
    taints.sort_by_key(|taint| taint.key.starts_with("node-role.kubernetes.io/"));
    let (message, mut hint) = match taints.first() {
        Some(taint) => {
            let (shown, comparison) = match &*taint.value {
                "" => (taint.key.to_string(), "operator: Exists".to_owned()),
                value => (format!("{}={value}", taint.key), format!("value: {}", quoted(value))),
            };
            (
                format!(
                    "the nodes that could take {pods} have the taint {shown}:{}, which is not tolerated",
                    taint.effect
                ),
                format!("if those nodes are meant for this, add the toleration {{key: {}, {comparison}}}", taint.key),
            )
        }
        None => (
            format!("the nodes that could take {pods} have a taint that is not tolerated"),
            "ask the administrator for the taint, and add a toleration for it".to_owned(),
        ),
    };
    if group.role == Role::Submitter && !group.template.is_set() {
        hint = format!("write a submitterPodTemplate, since KubeRay's own has no tolerations; {hint}");
    }
    alike.cause(&NO_MATCHING_NODE, message, hint).at(inquiry.path(group.spec.tolerations()))
}

fn unselected<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let spec = sign.group.spec;
    let field = match required_affinity(spec).if_set() {
        Some(affinity) if spec.node_selector().is_empty() => inquiry.path(affinity),
        _ => inquiry.path(spec.node_selector()),
    };
    let mut message = format!("no node matches {}", alike.pods());
    let mut hint = "compare the selector and the affinity with `kubectl get nodes --show-labels`".to_owned();
    if reasons(&sign.text).contains("untolerated taint") && inquiry.snapshot.nodes().is_empty() {
        message += ", or those that match have a taint that is not tolerated";
        hint += ", and the tolerations with the nodes' taints";
    }
    let cause = alike.cause(&NO_MATCHING_NODE, message, hint).at(field);
    let mut cause = cause.explained_by(inquiry.finding_in(sign.group, &["cluster/no-matching-node"]));

    let nodes = &inquiry.engine.facts.nodes;
    let mut unmatched =
        spec.node_selector().iter().filter(|(key, value)| nodes.labelled(key, value.as_str()).is_empty());
    if let Some((key, _)) = unmatched.next()
        && let Some((writer, hint)) = writer_of_selector(inquiry, sign, key)
    {
        cause.message = format!("{}; {writer} added the selector {}", cause.message, quoted(key));
        cause.hint = hint.to_owned();
    }
    cause
}

/// Who wrote the entry `key` of the node selector, if not the user, and what to do then.
fn writer_of_selector<'a>(inquiry: &Inquiry<'a>, sign: &Sign<'a>, key: &str) -> Option<(String, &'static str)> {
    if sign.group.spec.node_selector().get(key).is_some_and(|value| inquiry.is_defaulted(value)) {
        let hint = "set that key to a value that a node has, or have the default corrected";
        return Some(("a default in anteroom's configuration".to_owned(), hint));
    }
    let admission = inquiry.snapshot.queue_entry_of(&inquiry.subject.meta)?.status.admission.as_ref()?;
    let flavors = &inquiry.engine.facts.resource_flavors;
    let has_label = |name: &&String| flavors.get("", name).is_some_and(|flavor| flavor.node_labels.contains_key(key));
    let flavor = admission.pod_set_assignments.iter().flat_map(|it| it.flavors.values()).find(has_label)?;
    let hint = "have the flavor's nodeLabels corrected or its nodes brought up, or use another queue";
    Some((format!("Kueue, for ResourceFlavor {},", quoted(flavor)), hint))
}

fn port_taken<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let group = alike.first().group;
    let mut ports = group.written_containers().flat_map(|container| container.ports());
    let field = match ports.find(|port| port.host_port().is_set()) {
        Some(port) => inquiry.path(port.host_port()),
        None if group.spec.host_network().is_true() => inquiry.path(group.spec.host_network()),
        None => main_container(group).and_then(|container| inquiry.path(container.ports())),
    };
    let message = format!("on every node, a host port of {} is taken", alike.pods());
    alike.cause(&NO_MATCHING_NODE, message, "use no host port, or run one such Pod for each node").at(field)
}

fn not_spread<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let message = format!("no node meets the topology spread constraints of {}", alike.pods());
    let hint = "check that the nodes have the topologyKey, or use whenUnsatisfiable: ScheduleAnyway";
    alike
        .cause(&NO_MATCHING_NODE, message, hint)
        .at(inquiry.path(alike.first().group.spec.topology_spread_constraints()))
}

fn kept_by_other_pods<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let pods = alike.pods();
    let placement = Placement::of(inquiry.manifest.operator_annotations());
    if let Some(key) = sign.group.jobs.and_then(|jobs| placement.webhook_topology(jobs.entry)) {
        let finding = inquiry.finding(&["cluster/exclusive-topology-missing"]);
        let message = match finding {
            Some(_) => "exclusive placement finds no node".to_owned(),
            None => format!("exclusive placement finds no free domain of {key} for {pods}"),
        };
        let hint = "each Job needs a domain of its own: run fewer Jobs, or name a label that has more values";
        let cause = alike.cause(&NO_MATCHING_NODE, message, hint).at(inquiry.path(key));
        return cause.explained_by(finding);
    }
    let affinity = sign.group.spec.affinity();
    let nodes = match inquiry.snapshot.nodes().len() {
        0 => "the nodes".to_owned(),
        count => format!("the cluster's {}", counted(count, "node")),
    };
    if reasons(&sign.text).contains("anti-affinity") {
        let message = format!("Pod anti-affinity keeps {pods} off {nodes}");
        let field = affinity.pod_anti_affinity().if_set().and_then(|field| inquiry.path(field));
        return alike.cause(&NO_MATCHING_NODE, message, "make the rule a preferred one, or run fewer Pods").at(field);
    }
    let message = format!("no node is near the Pods that the affinity of {pods} asks for");
    let hint = "check the rule's labelSelector and topologyKey, or make it a preferred one";
    alike.cause(&NO_MATCHING_NODE, message, hint).at(inquiry.path(affinity.pod_affinity()))
}

pub fn gated<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let gates: Vec<_> = sign.pod.iter().flat_map(|pod| &pod.spec.scheduling_gates).map(|gate| &gate.name).collect();
    let message =
        format!("the scheduling gate {} holds back {}", all_of(gates.iter().map(|it| quoted(it))), alike.pods());
    if gates.iter().all(|gate| gate.starts_with("kueue.x-k8s.io/")) {
        return alike.cause(&QUEUED, message, "wait for Kueue to admit and place them").waiting();
    }
    let field = sign.group.spec.scheduling_gates().if_set().and_then(|gates| inquiry.path(gates));
    alike.cause(&SUSPENDED, message, "remove the gate, or see to the controller that should").at(field).waiting()
}

pub fn no_scheduler<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let scheduler = sign.pod.map_or("", |pod| &pod.spec.scheduler_name);
    let message = format!("the scheduler {} has not looked at {}", quoted(scheduler), alike.pods());
    let field = sign.group.spec.scheduler_name().if_set().and_then(|name| inquiry.path(name));
    alike.cause(&NO_OPERATOR, message, "check that a scheduler of this name runs, or name another").at(field)
}

pub fn rejected(alike: &Alike<'_, '_>) -> Cause {
    let message = format!("the kubelet had no room or no healthy device for {}", alike.pods());
    alike.cause(&NO_ROOM, message, "leave the choice of the node to the scheduler, or have the node's devices checked")
}
