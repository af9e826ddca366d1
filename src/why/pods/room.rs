//! Pods for which no node has room. The scheduler names the resource, and the amounts come from the Nodes.

use super::node_fit::{NodeFit, offer};
use super::placement::reasons;
use super::{Alike, Fate, Gang};
use crate::model::Quantity;
use crate::model::wording::counted;
use crate::why::answer::Cause;
use crate::why::causes::NO_ROOM;
use crate::why::objects::Pod;
use crate::workload::Role;
use crate::workload::size::{shown, shown_rounded_down};

/// Explains why no node has room for the Pods. `None` if the workload's own Pods are about to free the room.
pub fn explain<'a>(gang: &Gang<'a>, alike: &Alike<'_, 'a>, fit: &NodeFit<'a>) -> Option<Cause> {
    let inquiry = gang.inquiry;
    let sign = alike.first();
    let group = sign.group;
    let pods = alike.pods();
    let Some((resource, request)) = scarcest(reasons(&sign.text), fit) else {
        let message = format!("the scheduler finds no place for {pods}");
        return Some(alike.cause(&NO_ROOM, message, "wait for other Pods to end, or have nodes added").waiting());
    };
    let amount = |amount: Quantity| format!("{} {resource}", shown(resource, amount));
    let resource_field = inquiry.resource_path(group, resource);

    let are_nodes_known = !fit.selected.is_empty();
    // The scheduler sees no use in preemption if even an empty node would be too small.
    let is_hopeless = sign.text.contains("not helpful") && !sign.text.contains("No preemption victims");
    let is_too_large = if are_nodes_known { fit.large_enough().next().is_none() } else { is_hopeless };
    if is_too_large {
        let message = format!("no node is large enough for {pods}");
        let largest = fit.selected.iter().map(|node| offer(node, resource)).max();
        let (detail, hint) = match largest {
            Some(Quantity::ZERO) => (
                format!("a Pod needs {}, and no node that it selects has any", amount(request)),
                "check the resource's name and the nodes' device plugin, or have such nodes added".to_owned(),
            ),
            Some(largest) if largest < request => {
                let largest = shown_rounded_down(resource, largest);
                (
                    format!("a Pod needs {}, and the largest has {largest}", amount(request)),
                    format!("ask for well under {largest}, or have a larger node added"),
                )
            }
            _ => (format!("a Pod needs {}", amount(request)), "ask for less, or have a larger node added".to_owned()),
        };
        return Some(alike.cause(&NO_ROOM, format!("{message}: {detail}"), hint).at(resource_field));
    }
    let is_leaving = |pod: &Pod| pod.meta.deletion_timestamp.is_some() && pod.status.phase == "Running";
    if gang.fate == Fate::Running && gang.pods().any(is_leaving) {
        return None;
    }

    let placed = gang.pods_of(group).filter(|pod| pod.holds_resources()).count() as i64;
    let wanted = group.count.asked.max(placed + alike.pod_count() as i64);
    // A Ray cluster can run with fewer workers. A Job needs all its ranks, so only their size can be reduced.
    let field = if group.role == Role::Worker { inquiry.size_path(group, resource) } else { resource_field };
    let is_optional = group.count.fewest < group.count.most && placed >= group.count.fewest && is_autoscaled(gang);
    let capacity: i64 = fit.usable().map(|node| fit.capacity_of(node)).fold(0, i64::saturating_add);
    let offered: Quantity = fit.usable().map(|node| offer(node, resource)).sum();
    let offered = shown_rounded_down(resource, offered);
    if are_nodes_known && capacity < wanted {
        let message = format!(
            "there is no room for {pods}: they need {} each and {} in all, and the nodes have {offered}",
            amount(request),
            shown(resource, request * wanted),
        );
        let hint = format!(
            "run at most {} of this size or make them smaller, or have nodes added",
            counted(capacity as usize, "Pod")
        );
        return Some(alike.cause(&NO_ROOM, message, hint).at(field).waiting_if(is_optional));
    }

    let supply = if are_nodes_known { format!("the nodes' {offered}") } else { "what the nodes have".to_owned() };
    let message = format!(
        "there is no room for {pods}: a Pod needs {}, and other Pods hold too much of {supply}",
        amount(request)
    );
    if placed == 0 || is_optional {
        let holds_others = gang.pods().any(|pod| pod.holds_resources() && pod.accelerators().next().is_some());
        let cause = alike.cause(&NO_ROOM, message, "wait for other Pods to end, ask for less, or have nodes added");
        return Some(if holds_others && !is_optional { cause.at(field) } else { cause.waiting() });
    }
    let hint = "ask for less, or use a queue, so that either all of its Pods start or none";
    Some(alike.cause(&NO_ROOM, message, hint).at(field))
}

fn is_autoscaled(gang: &Gang<'_>) -> bool {
    gang.inquiry.manifest.ray_cluster.as_ref().is_some_and(|cluster| cluster.autoscaling)
}

/// Of the resources that the scheduler says are short, the one of which the nodes could serve the fewest Pods.
fn scarcest<'a>(reasons: &str, fit: &NodeFit<'a>) -> Option<(&'a str, Quantity)> {
    let short: Vec<_> =
        reasons.split("Insufficient ").skip(1).filter_map(|rest| rest.split([',', ' ']).next()).collect();
    let requests = fit.requests.iter().copied();
    let requests = requests.filter(|(resource, _)| short.iter().any(|name| name.trim_end_matches('.') == *resource));
    requests.min_by_key(|&(resource, amount)| {
        let served: i128 =
            fit.selected.iter().map(|node| offer(node, resource).millis() / amount.millis().max(1)).sum();
        // With no Nodes to go by, a device is likelier to be scarce than processors or memory.
        (served, !resource.contains('/'))
    })
}
