//! Pods that something outside them has ended.

use super::{Alike, quoted_after};
use crate::model::wording::{all_of, quoted};
use crate::why::answer::{Blamed, Cause};
use crate::why::causes::{DEADLINE, EVICTED, NODE_DOWN, PREEMPTED};
use crate::why::inquiry::{Inquiry, main_container};

pub fn node_lost(inquiry: &Inquiry<'_>, alike: &Alike<'_, '_>) -> Cause {
    let mut names: Vec<_> = alike.0.iter().filter_map(|sign| Some(sign.pod?.spec.node_name.as_str())).collect();
    names.sort_unstable();
    names.dedup();
    let message = match names[..] {
        [] => format!("the node of {} was lost", alike.pods()),
        [name] => format!("node {}, which ran {}, is not ready", quoted(name), alike.pods()),
        _ => format!(
            "the nodes {}, which ran {}, are not ready",
            all_of(names.iter().map(|it| quoted(it))),
            alike.pods()
        ),
    };
    let hint = "have the node repaired or removed; its Pods can be replaced only once they are deleted";
    let cause = alike.cause(&NODE_DOWN, message, hint);
    let node = names.first().and_then(|name| inquiry.snapshot.nodes().get(*name));
    match node.and_then(|node| Some((node, node.status.conditions.if_false("Ready")?))) {
        Some((node, condition)) => cause.shown_by(&node.meta, condition),
        None => cause,
    }
}

pub fn preempted(alike: &Alike<'_, '_>) -> Cause {
    let message = format!("the scheduler preempted {} for a Pod of higher priority", alike.pods());
    alike.cause(&PREEMPTED, message, "wait until there is room again, or use a higher priorityClassName").waiting()
}

pub fn evicted<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let text = sign.text.as_str();
    let pods = alike.pods();
    if let Some(volume) = quoted_after(text, "Usage of EmptyDir volume") {
        let written = sign.group.spec.volumes().iter().find(|written| written.name() == volume);
        let message =
            format!("the kubelet evicted {pods} for writing more to volume {} than it allows", quoted(volume));
        let field = written.and_then(|written| inquiry.path(written.empty_dir().size_limit()));
        return alike.cause(&EVICTED, message, "raise its sizeLimit, or write less").at(field);
    }
    if sign.will_recur() {
        let message = format!("the kubelet evicted {pods} for using more ephemeral storage than the limit");
        let hint = "raise the limit, or write the data to a persistent volume";
        return alike.cause(&EVICTED, message, hint).at(storage_limit(inquiry, alike));
    }
    match text.split_once("low on resource: ").and_then(|(_, rest)| rest.split('.').next()) {
        Some(resource) => {
            let message = format!("the kubelet evicted {pods} because the node ran low on {resource}");
            let hint = format!("request as much {resource} as the Pod uses; those that use more are evicted first");
            alike.cause(&EVICTED, message, hint).at(inquiry.resource_path(sign.group, resource))
        }
        None => {
            let hint = "run it again; to survive the maintenance of nodes, allow restarts and save checkpoints";
            alike.cause(&EVICTED, format!("a drain, a taint or the kubelet evicted {pods}"), hint).waiting()
        }
    }
}

/// The limit of the container that the kubelet names, or else the first such limit.
fn storage_limit<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Option<Blamed> {
    const STORAGE: &str = "ephemeral-storage";
    let sign = alike.first();
    let named =
        sign.text.strip_prefix("Container ").and_then(|rest| inquiry.written(sign.group, rest.split(' ').next()?));
    let limited = sign.group.written_containers().find(|it| it.resources().limits().get(STORAGE).is_some());
    inquiry.path(named.or(limited).or(main_container(sign.group))?.resources().limits().at(STORAGE))
}

pub fn past_deadline<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let message = format!("{} ran for longer than the Pod's activeDeadlineSeconds", alike.pods());
    let field = inquiry.path(alike.first().group.spec.active_deadline_seconds());
    alike.cause(&DEADLINE, message, "raise or remove the deadline").at(field)
}
