//! Why a RayJob has failed.

use super::RayJob;
use crate::why::answer::Cause;
use crate::why::causes::{COMMAND_NOT_FOUND, CRASHED, DEADLINE, NOT_SUBMITTED, OUT_OF_MEMORY, RAY_DEMAND};
use crate::why::inquiry::main_container;
use crate::why::kinds::ray_cluster;
use crate::why::last_words::{self, Meaning};
use crate::why::pods::{Fate, KEEP_EVIDENCE, cause_of_error};
use crate::workload::Role;
use crate::workload::ray::SUBMITTER;

impl RayJob<'_> {
    pub fn causes_of_failure(&self) -> Vec<Cause> {
        if self.status.reason.ends_with("DeadlineExceeded") {
            return self.causes_of_timeout();
        }
        let mut causes = Vec::new();
        if !self.selects_cluster {
            let mut gang = ray_cluster::gang(self.inquiry, self.cluster_name(), Fate::Failing, self.started());
            if self.status.job_status == "FAILED" {
                gang.ignore_container(SUBMITTER);
            }
            causes = gang.causes();
        }
        if self.status.job_status == "FAILED" {
            let (cause, is_own_error) = self.driver_failure();
            if is_own_error {
                causes.insert(0, cause);
            } else if causes.is_empty() {
                causes.push(cause);
            }
        }
        // A submitter fails when its head does.
        if causes.is_empty() {
            causes = self.submitters(Fate::Failing).causes();
        }
        if causes.is_empty() {
            let rule = if self.status.job_status.is_empty() { &NOT_SUBMITTED } else { &CRASHED };
            let message = format!("KubeRay ended it as {}, and no Pod shows why", self.status.reason);
            causes.push(Cause::new(rule, message, KEEP_EVIDENCE).quoting(&self.stored.meta, &self.status.message));
        }
        causes
    }

    /// The cause that Ray gives in the status, and whether that is an error of the job's own.
    fn driver_failure(&self) -> (Cause, bool) {
        let text = self.status.message.as_str();
        let head = self.inquiry.group(Role::Head, "").and_then(main_container);
        let head_memory = head.and_then(|head| self.inquiry.path(head.resources().limits().at("memory")));
        let exit_code = text
            .split_once("exit code ")
            .and_then(|(_, rest)| rest.split([',', ' ', '\n']).next()?.parse::<i32>().ok());
        let headline = text.lines().next().unwrap_or_default();
        let is_supervisor_out_of_memory =
            exit_code.is_none() && ["OOM", "low on memory"].iter().any(|it| text.contains(it));
        if matches!(exit_code, Some(137 | -9)) || is_supervisor_out_of_memory {
            let message = "the job's driver was killed, which most often means that memory ran out";
            let cause =
                Cause::new(&OUT_OF_MEMORY, message, "raise the head's memory limit, or move the work into tasks");
            return (cause.at(head_memory).quoting(&self.stored.meta, headline), true);
        }
        if text.contains("failed to start within") {
            let hint = "lower what the entrypoint asks for, or add a worker group that has it";
            let cause = Cause::new(&RAY_DEMAND, "Ray found no node for the job's entrypoint in time", hint);
            return (
                cause.explained_by(self.inquiry.finding(&["rayjob/placement"])).quoting(&self.stored.meta, headline),
                true,
            );
        }
        let what_happened = match exit_code {
            Some(status) => format!("the job's entrypoint exited with status {status}"),
            None => "the job failed".to_owned(),
        };
        let Some(words) = last_words::read(text) else {
            return (Cause::new(&CRASHED, what_happened, KEEP_EVIDENCE), false);
        };
        let mut cause = cause_of_error(self.inquiry, None, &what_happened, &words);
        if matches!(exit_code, Some(126 | 127)) {
            cause = Cause::new(
                &COMMAND_NOT_FOUND,
                cause.message,
                "correct the entrypoint, or use an image that has its command",
            );
        }
        if cause.is(&COMMAND_NOT_FOUND) || words.error.contains("can't open file") {
            cause = cause.at(self.inquiry.path(self.spec.entrypoint()));
        } else if words.meaning == Meaning::HostMemory
            && self.inquiry.manifest.groups.iter().all(|it| it.role != Role::Worker)
        {
            cause = cause.at(head_memory);
        }
        (cause.quoting(&self.stored.meta, &words.excerpt), !words.meaning.blames_peer() && exit_code.is_some())
    }

    fn causes_of_timeout(&self) -> Vec<Cause> {
        let has_run = self.status.job_status == "RUNNING";
        let mut causes = Vec::new();
        if has_run {
            causes.extend(self.unmet_demand());
        } else {
            causes = ray_cluster::causes_in_last_cluster(self.inquiry, self.stored);
            if causes.is_empty() && self.selects_cluster {
                causes = self.examine_cluster().causes;
            }
            if causes.is_empty() {
                causes = self.submitters(Fate::TimedOut).causes();
            }
            if causes.is_empty() {
                causes = self.examine_submitter().causes;
            }
        }
        let deadline = match self.status.reason.as_str() {
            "PreRunningDeadlineExceeded" => self.spec.pre_running_deadline_seconds(),
            _ => self.spec.active_deadline_seconds(),
        };
        let when = if has_run { "while its job was running" } else { "before its job ran" };
        let message = format!("it was stopped at its deadline of {} s, {when}", deadline.or(0));
        let hint = if causes.is_empty() { "raise or remove the deadline" } else { "see to the cause above first" };
        let cause = Cause::new(&DEADLINE, message, hint).at(self.inquiry.path(deadline));
        causes.push(cause.quoting(&self.stored.meta, &self.status.message));
        causes
    }
}
