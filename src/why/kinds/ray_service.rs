//! A RayService has an active cluster, which serves, and a pending one while it starts or upgrades.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::ray_cluster;
use crate::model::Kind;
use crate::model::kinds::RayServiceSpec;
use crate::model::wording::quoted;
use crate::why::answer::{Blamed, Cause};
use crate::why::causes::{DEADLINE, PROBE, RAY_DEMAND, SERVE_FAILED};
use crate::why::inquiry::Inquiry;
use crate::why::objects::{ApplicationStatus, Event, ServeStatus, StoredWorkload};
use crate::why::outcome::Outcome;
use crate::why::{creation, last_words, operator, queue};

const INITIALIZING_TIMEOUT: &str = "ray.io/initializing-timeout";
/// KubeRay sends the applications to Serve within seconds of the head's getting ready.
const DEPLOY_PATIENCE: SignedDuration = SignedDuration::from_mins(2);
/// How long to wait for a runtime environment to install. This is Ray's default timeout.
const INSTALL_PATIENCE: SignedDuration = SignedDuration::from_mins(10);

pub fn examine<'a>(inquiry: &'a Inquiry<'a>) -> Outcome {
    let service = inquiry.subject;
    match service.status.as_ref().and_then(|status| status.conditions.if_false("Ready")) {
        Some(unready) if unready.reason == "ValidationFailed" => {
            return operator::invalid(inquiry, &service.meta, &unready.message)
                .since(unready.last_transition_time)
                .into();
        }
        Some(unready) if unready.reason == "InitializingTimeout" => {
            let mut causes = ray_cluster::causes_in_last_cluster(inquiry, service);
            let field = inquiry.path(inquiry.manifest.metadata.annotations().at(INITIALIZING_TIMEOUT));
            let cause = Cause::new(
                &DEADLINE,
                "it was not ready within its initializing timeout",
                "create it again, with more time if it needs that",
            );
            causes.push(cause.at(field).shown_by(&service.meta, unready));
            return Outcome::failed(causes, Some(unready.last_transition_time));
        }
        _ => {}
    }
    if let Some(outcome) = queue::examine(inquiry, service, inquiry.manifest.is_suspended) {
        return outcome;
    }
    if inquiry.manifest.is_managed_elsewhere() {
        return operator::managed_elsewhere(inquiry, service);
    }
    let cluster_of = |serve: &'a ServeStatus| {
        Some((inquiry.snapshot.workload(inquiry.namespace(), Kind::RayCluster, &serve.ray_cluster_name)?, serve))
    };
    let active = service.status.as_ref().and_then(|status| cluster_of(&status.active_service_status));
    let pending = service.status.as_ref().and_then(|status| cluster_of(&status.pending_service_status));
    match (active, pending) {
        (Some(active), Some(pending)) => upgrade(inquiry, active, pending),
        (Some((cluster, serve)), None) | (None, Some((cluster, serve))) => {
            let outcome = with_applications(inquiry, ray_cluster::running(inquiry, cluster), serve);
            if outcome.is_healthy() { serving(inquiry, outcome, serve) } else { outcome }
        }
        (None, None) => match inquiry.snapshot.workloads_of(&service.meta).pop() {
            Some(cluster) => ray_cluster::running(inquiry, cluster).and(Outcome::starting("its cluster is new")),
            None => ray_cluster::not_created(inquiry, service, service.meta.creation_timestamp),
        },
    }
}

type Served<'a> = (&'a StoredWorkload, &'a ServeStatus);

fn upgrade<'a>(inquiry: &'a Inquiry<'a>, (old, old_serve): Served<'a>, (new, new_serve): Served<'a>) -> Outcome {
    // The manifest describes the new cluster, so no field of it is to blame for the old one.
    let active = with_applications(
        inquiry,
        inquiry.about_other(old, None, |own| ray_cluster::running(own, own.subject)),
        old_serve,
    );
    let pending = with_applications(inquiry, ray_cluster::running(inquiry, new), new_serve);
    let progress = format!("it is upgrading to {}; {}", new.meta, pending.summary);
    let mut outcome = if active.is_healthy() {
        let mut outcome = pending.within("the old cluster still serves, but in the upgrade's new one");
        outcome.busy.push(old.meta.name.clone());
        outcome
    } else {
        pending.within("in the upgrade's new cluster").and(active.within("in the old cluster"))
    };
    if outcome.causes.is_empty() {
        outcome =
            Outcome { busy: outcome.busy, since: Some(new.meta.creation_timestamp), ..Outcome::starting(progress) };
    }
    outcome
}

/// The verdict on a cluster and its applications together.
fn with_applications(inquiry: &Inquiry<'_>, mut cluster: Outcome, serve: &ServeStatus) -> Outcome {
    // KubeRay's probe of a worker asks Serve's proxy, so it fails until an application runs.
    let probes: Vec<_> = cluster.causes.extract_if(.., |it| it.is(&PROBE) && it.field.is_none()).collect();
    if !cluster.causes.is_empty() {
        return cluster;
    }
    let mut applications = serve.application_statuses.iter();
    if let Some(cause) =
        applications.find_map(|(name, status)| failure(inquiry, name, status)).or_else(|| rejection(inquiry))
    {
        return cause.into();
    }
    if cluster.is_healthy() || !probes.is_empty() {
        let mut applications = serve.application_statuses.iter();
        if let Some((name, status)) = applications.find(|(_, application)| application.status != "RUNNING") {
            let deploying = || Outcome::starting(format_args!("application {} is deploying", quoted(name)));
            return unmet_demand(inquiry, status, cluster.since).map_or_else(deploying, Outcome::from);
        }
    }
    if probes.is_empty() { cluster } else { Outcome::caused_by(probes) }
}

/// The verdict on a service whose only cluster is healthy, and none of whose applications is in trouble.
fn serving(inquiry: &Inquiry<'_>, cluster: Outcome, serve: &ServeStatus) -> Outcome {
    let service = inquiry.subject;
    if service.condition_if_true("Ready").is_some() {
        return Outcome { summary: format!("it is serving; {}", cluster.summary), ..cluster };
    }
    let since = cluster.since.unwrap_or(service.meta.creation_timestamp);
    if let Some(event) = creation::refusal(inquiry, &service.meta)
        && event.reason != "FailedToCreateRayCluster"
    {
        return creation::explain_event(inquiry, None, event).into();
    }
    let has_no_config = inquiry.manifest.spec::<RayServiceSpec<'_>>().serve_config_v2().is_empty();
    if inquiry.age(since) < DEPLOY_PATIENCE && !has_no_config {
        return Outcome::starting("its cluster is ready, and its applications are being deployed");
    }
    let cause = if serve.application_statuses.is_empty() {
        let hint = "list an application in serveConfigV2, and check that KubeRay can reach the head's dashboard";
        Cause::new(&SERVE_FAILED, "its cluster is ready, and Serve has no application", hint).at(config_path(inquiry))
    } else {
        let hint = "check Serve's port, and that a Pod with a proxy is in the Service";
        Cause::new(&SERVE_FAILED, "its applications run, and its Service has no endpoint", hint)
    };
    cause
        .explained_by(inquiry.finding(&["rayservice/serve-", "rayservice/proxy-location", "ray/serve-port"]))
        .since(since)
        .into()
}

fn config_path(inquiry: &Inquiry<'_>) -> Option<Blamed> {
    inquiry.spec_path("serveConfigV2")
}

fn failure(inquiry: &Inquiry<'_>, name: &str, application: &ApplicationStatus) -> Option<Cause> {
    let trouble = match application.status.as_str() {
        "DEPLOY_FAILED" => "fails to deploy",
        "UNHEALTHY" => "is unhealthy",
        _ => return None,
    };
    // The application's message only says which deployment failed, if one did.
    let deployments = application.serve_deployment_statuses.values().filter(|it| it.status != "HEALTHY");
    let all_words: Vec<_> = deployments.chain([application]).filter_map(|it| last_words::read(&it.message)).collect();
    let words = all_words.iter().find(|words| words.meaning.is_own_error()).or(all_words.first());
    let mut message = format!("the Serve application {} {trouble}", quoted(name));
    let mut hint = "correct the application's code or its entry in serveConfigV2";
    if let Some(words) = words.filter(|words| words.meaning.is_own_error()) {
        message = format!("{message}: {}", words.error);
        if words.error.starts_with("ModuleNotFoundError") {
            hint = "correct import_path, or put the module into the image or the runtime_env";
        } else if !words.advice.is_empty() {
            hint = words.advice;
        }
    }
    let cause = Cause::new(&SERVE_FAILED, message, hint).at(config_path(inquiry));
    Some(cause.quoting(&inquiry.subject.meta, words.map_or("", |words| &words.excerpt)))
}

/// Detects that Serve has rejected the whole configuration, in which case no application gets a status.
fn rejection(inquiry: &Inquiry<'_>) -> Option<Cause> {
    let events = inquiry.snapshot.events_of(&inquiry.subject.meta);
    let latest: &Event = events.iter().find(|event| event.reason.ends_with("ServeApplications"))?;
    let is_unreachable =
        ["connection refused", "dial tcp", "deadline exceeded"].iter().any(|it| latest.message.contains(it));
    if !latest.is_warning() || is_unreachable {
        return None;
    }
    let cause = Cause::new(&SERVE_FAILED, "Serve refuses its configuration", "correct what Serve names")
        .at(config_path(inquiry));
    Some(
        cause
            .explained_by(inquiry.finding(&["rayservice/serve-", "rayservice/runtime-env", "rayservice/llm-"]))
            .shown_by_event(latest),
    )
}

/// Detects a Serve replica that needs more resources than are available. Serve prints the same message while a replica
/// waits for its runtime environment, so the amounts are compared. Unless a rule confirms the shortage, the replica
/// also gets a grace period, counted from `ready`.
fn unmet_demand(inquiry: &Inquiry<'_>, application: &ApplicationStatus, ready: Option<Timestamp>) -> Option<Cause> {
    let amounts_after = |text: &str, start: &str| -> Option<BTreeMap<String, f64>> {
        let rest = text.split_once(start)?.1;
        serde_json::from_str(rest.get(rest.find('{')?..=rest.find('}')?)?).ok()
    };
    application.serve_deployment_statuses.iter().find_map(|(name, deployment)| {
        let required = amounts_after(&deployment.message, "required for each replica")?;
        let available = amounts_after(&deployment.message, "resources available")?;
        let (resource, amount) =
            required.iter().find(|(resource, amount)| available.get(*resource).unwrap_or(&0.0) < amount)?;
        let message = format!(
            "a replica of deployment {} asks for {amount} {resource}, which no Ray node has free",
            quoted(name)
        );
        let hint = "add workers that have it, or lower the deployment's replicas or ray_actor_options";
        let groups = inquiry.manifest.ray_cluster.as_ref().and_then(|it| inquiry.path(it.spec.worker_group_specs()));
        let is_certain = inquiry.finding(&["rayservice/placement"]).is_some();
        let is_overdue = ready.is_some_and(|ready| inquiry.age(ready) > INSTALL_PATIENCE);
        let cause = Cause::new(&RAY_DEMAND, message, hint).at(groups).waiting_if(!is_certain && !is_overdue);
        Some(cause.quoting(&inquiry.subject.meta, &deployment.message))
    })
}
