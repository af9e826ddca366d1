//! A RayJob makes a cluster, waits until it is ready, and then has a submitter hand the job to it.

mod failure;

use jiff::{SignedDuration, Timestamp};

use super::{job, ray_cluster};
use crate::model::Kind;
use crate::model::kinds::RayJobSpec;
use crate::model::wording::quoted;
use crate::why::answer::Cause;
use crate::why::causes::{CRASHED, MISSING_REFERENCE, NOT_SUBMITTED, RAY_DEMAND};
use crate::why::inquiry::{Inquiry, main_container};
use crate::why::last_words;
use crate::why::objects::{Job, Pod, StoredWorkload, WorkloadStatus};
use crate::why::operator::OPERATOR_PATIENCE;
use crate::why::outcome::Outcome;
use crate::why::pods::{Fate, Gang, is_loop, quoting_log};
use crate::why::{LogId, creation, operator, queue};
use crate::workload::Role;
use crate::workload::ray::{CLUSTER_KEY, SUBMITTER};

/// A submitter that has run for this long will not get through by itself.
const SUBMISSION_PATIENCE: SignedDuration = SignedDuration::from_mins(5);
/// How Ray says that no node, present or possible, can take a task or an actor.
const UNMET_DEMAND: [&str; 2] = ["No available node types can fulfill", "infeasible resource requests"];

pub fn has_ended(job: &StoredWorkload) -> bool {
    let stage = job.status.as_ref().map(|status| status.job_deployment_status.as_str());
    matches!(stage, Some("Complete" | "Failed" | "ValidationFailed"))
}

pub fn examine<'a>(inquiry: &'a Inquiry<'a>, stored: &'a StoredWorkload) -> Outcome {
    if !has_ended(stored) {
        if let Some(outcome) = queue::examine(inquiry, stored, stored.is_suspended) {
            return outcome;
        }
        if inquiry.manifest.is_managed_elsewhere() {
            return operator::managed_elsewhere(inquiry, stored);
        }
    }
    let (Some(status), Some(job)) = (&stored.status, inquiry.manifest.ray_job) else {
        return operator::overdue(inquiry, Kind::RayJob, "acted on it", stored.meta.creation_timestamp);
    };
    let job = RayJob { inquiry, stored, status, spec: job.spec, selects_cluster: job.selects_cluster };
    match status.job_deployment_status.as_str() {
        "Complete" if status.job_status == "STOPPED" => Outcome::at_rest("its job was stopped", status.end_time),
        "Complete" => Outcome::at_rest("it has succeeded", status.end_time),
        "ValidationFailed" => Outcome::failed(vec![operator::invalid(inquiry, &stored.meta, &status.message)], None),
        "Failed" => Outcome::failed(job.causes_of_failure(), status.end_time),
        "Retrying" | "Suspending" | "Suspended" => {
            job.retry_loop().unwrap_or_else(|| Outcome::starting("it is about to start again"))
        }
        _ => {
            let outcome = job.running();
            if outcome.causes.is_empty() { job.retry_loop().unwrap_or(outcome) } else { outcome }
        }
    }
}

struct RayJob<'a> {
    inquiry: &'a Inquiry<'a>,
    stored: &'a StoredWorkload,
    status: &'a WorkloadStatus,
    /// The RayJob's spec as written in the subject's manifest, which may be a RayCronJob.
    spec: RayJobSpec<'a>,
    selects_cluster: bool,
}

impl<'a> RayJob<'a> {
    fn started(&self) -> Timestamp {
        self.status.start_time.unwrap_or(self.stored.meta.creation_timestamp)
    }

    fn cluster_name(&self) -> &'a str {
        let selected = self.spec.cluster_selector().at(CLUSTER_KEY).as_str();
        if self.selects_cluster { selected } else { &self.status.ray_cluster_name }
    }

    fn cluster(&self) -> Option<&'a StoredWorkload> {
        self.inquiry.snapshot.workload(self.inquiry.namespace(), Kind::RayCluster, self.cluster_name())
    }

    fn submitter_job(&self) -> Option<&'a Job> {
        self.inquiry.snapshot.jobs_of(&self.stored.meta).pop()
    }

    fn submitters(&self, fate: Fate) -> Gang<'a> {
        let mut gang = Gang::new(self.inquiry, fate, self.started());
        if let Some(group) = self.inquiry.group(Role::Submitter, "") {
            let pods = self.submitter_job().map(|job| self.inquiry.snapshot.pods_of(&job.meta)).unwrap_or_default();
            gang.add(group, pods, &format!("{}-", self.stored.meta.name));
        }
        gang
    }

    /// The running container that follows the job's log: that of the submitter's Pod, or a sidecar of the head.
    fn follower(&self) -> Option<(&'a Pod, &'a str, Timestamp)> {
        let running = |pod: &'a Pod, is_wanted: &dyn Fn(&str) -> bool| {
            let status = pod.status.container_statuses.iter().find(|status| is_wanted(&status.name))?;
            Some((pod, status.name.as_str(), status.state.running.as_ref()?.started_at))
        };
        let own = self.submitters(Fate::Running).pods().find_map(|pod| running(pod, &|_| true));
        let ray_pods = self.cluster().map(|cluster| self.inquiry.snapshot.pods_of(&cluster.meta)).unwrap_or_default();
        own.or_else(|| ray_pods.into_iter().find_map(|pod| running(pod, &|name| name == SUBMITTER)))
    }

    fn running(&self) -> Outcome {
        let cluster = self.examine_cluster();
        if !cluster.causes.is_empty() {
            return cluster;
        }
        let has_begun = !self.status.job_status.is_empty();
        if !has_begun && !cluster.is_healthy() {
            return cluster;
        }
        let submitter = self.examine_submitter();
        if !submitter.causes.is_empty() {
            return submitter;
        }
        if !has_begun {
            return self.not_submitted(cluster.since.unwrap_or(self.started()));
        }
        if let Some(cause) = self.unmet_demand() {
            return cause.into();
        }
        if self.status.job_status == "PENDING" {
            return Outcome::starting("Ray has the job, and is setting it up");
        }
        Outcome { summary: format!("its job is running; {}", cluster.summary), ..cluster }
    }

    fn examine_cluster(&self) -> Outcome {
        let selector = self.inquiry.path(self.spec.cluster_selector().at(CLUSTER_KEY));
        match self.cluster() {
            Some(cluster) if self.selects_cluster => {
                let outcome = self.inquiry.about_other(cluster, selector, super::examine);
                outcome.within(format_args!("in {}, which it runs on", cluster.meta))
            }
            Some(cluster) => ray_cluster::running(self.inquiry, cluster),
            None if self.selects_cluster => {
                let message =
                    format!("the RayCluster {}, which it selects, does not exist", quoted(self.cluster_name()));
                Cause::new(&MISSING_REFERENCE, message, "create it in this namespace, or name one that exists")
                    .at(selector)
                    .into()
            }
            None => ray_cluster::not_created(self.inquiry, self.stored, self.started()),
        }
    }

    fn examine_submitter(&self) -> Outcome {
        let Some(group) = self.inquiry.group(Role::Submitter, "") else { return Outcome::default() };
        let Some(job) = self.submitter_job() else {
            let refusal =
                creation::refusal(self.inquiry, &self.stored.meta).filter(|it| it.reason.ends_with("Submitter"));
            return refusal
                .map(|event| creation::explain_event(self.inquiry, Some(group), event).into())
                .unwrap_or_default();
        };
        Outcome::caused_by(self.submitters(Fate::Running).causes())
            .and(job::missing_pods(self.inquiry, job, group).unwrap_or_default())
    }

    /// Explains why Ray has not received the job, although the cluster has been ready since `ready`.
    fn not_submitted(&self, ready: Timestamp) -> Outcome {
        if self.status.job_deployment_status == "Waiting" {
            let message = "its cluster is ready, and in InteractiveMode it waits for you to submit the job";
            let hint = "submit the job with `ray job submit`, and write its id into jobId";
            return Cause::new(&NOT_SUBMITTED, message, hint)
                .at(self.inquiry.path(self.spec.job_id()))
                .since(ready)
                .waiting()
                .into();
        }
        let follower = self.follower();
        if follower.is_none() && self.submitter_job().is_some() {
            return Outcome::starting("its cluster is ready, and its submitter is starting");
        }
        let since = follower.map_or(ready, |(_, _, started)| started.max(ready));
        if operator::stopped_deployment(self.inquiry, "KubeRay").is_some() {
            return operator::overdue(self.inquiry, Kind::RayJob, "followed its job", since);
        }
        if self.inquiry.age(since) < OPERATOR_PATIENCE {
            return Outcome::starting("its cluster is ready, and the job is being submitted");
        }
        let message = "its cluster is ready, and Ray has not been given the job";
        let hint =
            "check that the submitter and KubeRay can reach the head's dashboard, and that the submitter submits";
        let mut cause = Cause::new(&NOT_SUBMITTED, message, hint).since(since);
        let rules =
            ["ray/dashboard-", "ray/port-mismatch", "ray/head-service-ports", "ray/network-policy-", "rayjob/submi"];
        cause = cause.explained_by(self.inquiry.finding(&rules));
        let own_command = self.inquiry.group(Role::Submitter, "").and_then(main_container).map(|it| it.command());
        if let Some(command) = own_command.filter(|command| !command.is_empty() && cause.field.is_none()) {
            cause = cause.at(self.inquiry.path(command));
        }
        if let Some((pod, container, _)) = follower {
            cause = quoting_log(cause, &pod.meta, self.inquiry.log(LogId::current(pod, container)));
        }
        cause.waiting_if(self.inquiry.age(since) < SUBMISSION_PATIENCE).into()
    }

    fn unmet_demand(&self) -> Option<Cause> {
        if self.status.job_status == "PENDING" && self.status.message.contains("waiting for resources") {
            let finding = self.inquiry.finding(&["rayjob/placement"]);
            let since = self.follower().map_or(self.started(), |(_, _, started)| started);
            if finding.is_some() || self.inquiry.age(since) > SUBMISSION_PATIENCE {
                let hint = "lower what the entrypoint asks for, or add a worker group that has it";
                let cause = Cause::new(&RAY_DEMAND, "no Ray node has what the job's entrypoint asks for", hint);
                return Some(cause.explained_by(finding).quoting(&self.stored.meta, &self.status.message).since(since));
            }
        }
        let (pod, container, started) = self.follower()?;
        let lines = last_words::lines(self.inquiry.log(LogId::current(pod, container))?);
        // Ray repeats its warning every few seconds. If the job prints anything after it, the job is making progress.
        let from_ray = lines
            .iter()
            .rev()
            .take_while(|line| line.text.starts_with("(autoscaler") || line.text.starts_with("(raylet"));
        let mut recent =
            from_ray.take_while(|line| !line.text.contains("Resized to") && !line.text.contains("Adding "));
        let line = recent.find(|line| UNMET_DEMAND.iter().any(|words| line.text.contains(words)))?;
        let demand = line.text.find('{').zip(line.text.find('}')).and_then(|(start, end)| line.text.get(start..=end));
        let message =
            format!("a task or an actor asks for {}, which no group of the cluster has", demand.unwrap_or("resources"));
        let groups =
            self.inquiry.manifest.ray_cluster.as_ref().and_then(|it| self.inquiry.path(it.spec.worker_group_specs()));
        let cause = Cause::new(
            &RAY_DEMAND,
            message,
            "add a worker group whose Pods have that much, or ask for less in the code",
        );
        Some(cause.at(groups).quoting(&pod.meta, &line.text).since(started))
    }

    /// Detects a RayJob that keeps retrying. With a `backoffLimit`, KubeRay deletes the cluster and the submitter of
    /// each failed attempt.
    fn retry_loop(&self) -> Option<Outcome> {
        let failures = i32::try_from(self.status.failed).ok().filter(|failures| *failures >= 2)?;
        let started = self.status.start_time.unwrap_or(self.inquiry.snapshot.now);
        let lasted = started.duration_since(self.stored.meta.creation_timestamp) / failures;
        if !is_loop(lasted, self.inquiry.age(started)) {
            return None;
        }
        self.inquiry
            .note_unread("the attempts that failed: their Pods were deleted, and their logs with them".to_owned());
        let message = format!("its job has failed {failures} times, and the Pods that would show why are gone");
        let hint = "run it again with backoffLimit: 0, so that KubeRay keeps what the failed attempt showed";
        Some(Cause::new(&CRASHED, message, hint).quoting(&self.stored.meta, &self.status.message).into())
    }
}
