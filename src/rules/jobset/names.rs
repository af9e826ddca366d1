//! The names that a JobSet gives its Jobs, Pods and Service.

use super::{JobEntry, JobSet, is_indexed};
use crate::model::values::format::Flaw;
use crate::rules::prelude::*;

const MAX_NAME: usize = 63;

rule! {
    /// The name of a Job would be invalid.
    ///
    /// Jobs are named `<JobSet>-<replicated job>-<index>`. That must start with a letter, hold only lower-case
    /// letters, digits and hyphens, and be at most 63 characters long.
    Deny "jobset/job-name",
    checks: [JobSet => job_name_prefix, JobEntry => job_name],
    example: Example::at(example::REPLICATED_JOB).bad("name: gpu_workers").good("name: gpu-workers").finds(".name"),
}

/// The shortest that a Job's name can add to the JobSet's.
const SHORTEST_SUFFIX: &str = "-a-0";

/// The flaw that every Job's name would have, whatever the replicated job is called.
fn prefix_flaw(set: &JobSet) -> Option<Flaw> {
    let length = set.name.len() + SHORTEST_SUFFIX.len();
    match Format::LetterLabel.check(set.name) {
        Ok(()) | Err(Flaw::End(_)) => (length > MAX_NAME).then_some(Flaw::TooLong { length, limit: MAX_NAME }),
        Err(flaw) => Some(flaw),
    }
}

fn job_name_prefix(set: &JobSet, report: &mut Report) {
    if set.spec.replicated_jobs().is_empty() {
        return;
    }
    let Some(flaw) = prefix_flaw(set) else { return };
    let field = set.metadata.name();
    let name = quoted(set.name);
    match flaw {
        Flaw::TooLong { .. } => report.problem(
            field,
            format_args!(
                "Job names start with {name} and would be over {MAX_NAME} characters long, so no Job can be made"
            ),
            "shorten it, leaving room for \"-<replicated job>-<index>\"",
        ),
        _ => report.problem(
            field,
            format_args!("the name {name} {flaw}, and every Job's name starts with it, so no Job can be made"),
            respell_name(set),
        ),
    }
}

/// Suggests a valid spelling of the JobSet's name. A generated name gets no fix, since it is not in the manifest.
fn respell_name(set: &JobSet) -> Advice {
    match set.metadata.name().non_empty() {
        Some(name) => respell_value(Format::LetterLabel, name),
        None => Format::LetterLabel.advice(set.name).no_fix(),
    }
}

fn job_name(entry: &JobEntry, report: &mut Report) {
    let Err(flaw) = Format::LetterLabel.check(&entry.job_name) else { return };
    if prefix_flaw(entry.set).is_some() && Format::Label.accepts(entry.name.as_str()) {
        return;
    }
    let message = format_args!("the Job name {} {flaw}, so no Job can be made", quoted(&entry.job_name));
    match flaw {
        Flaw::TooLong { length, limit } => {
            too_long(entry, pod_name_excess(entry).unwrap_or(length - limit), message, report)
        }
        _ => report.problem(entry.name, message, respell_value(Format::Label, entry.name.as_str())),
    }
}

rule! {
    /// The name of a Pod would be too long.
    ///
    /// The Pods of an Indexed Job are named `<Job>-<index>-<5 random characters>`. JobSet finds a Pod's leader by that
    /// name, so it must fit in 63 characters without being cut.
    Deny "jobset/pod-name",
    checks: [JobEntry => pod_name],
    example: Example::at(example::REPLICATED_JOB)
        .bad("name: workers-for-the-second-stage-of-language-model-tuning")
        .good("name: workers").finds(".name"),
}

/// By how many characters the last Pod's name is too long, if it is.
pub(super) fn pod_name_excess(entry: &JobEntry) -> Option<usize> {
    if !is_indexed(entry.job) {
        return None;
    }
    let last_index = entry.job.completions().get()? - 1;
    let digits = last_index.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1 + usize::from(last_index < 0);
    let length = entry.job_name.len() + "-".len() + digits + "-xxxxx".len();
    (length > MAX_NAME).then(|| length - MAX_NAME)
}

fn pod_name(entry: &JobEntry, report: &mut Report) {
    if let Some(excess) = pod_name_excess(entry)
        && Format::LetterLabel.accepts(&entry.job_name)
    {
        let name = format!("{}-{}-xxxxx", entry.job_name, entry.job.completions().or(1) - 1);
        let flaw = Flaw::TooLong { length: MAX_NAME + excess, limit: MAX_NAME };
        let message = format_args!("the Pod name {} {flaw}, so JobSet rejects it", quoted(&name));
        too_long(entry, excess, message, report);
    }
}

/// Reports a name that is made from both the JobSet's and the entry's.
fn too_long(entry: &JobEntry, excess: usize, message: impl std::fmt::Display, report: &mut Report) {
    let excess = counted(excess, "character");
    if entry.set.is_of_train_job {
        // The names of the jobs are only guessed while the runtime is unknown.
        let is_certain = !entry.name.node().is_placeholder();
        report.problem_if(
            is_certain,
            entry.set.metadata.name(),
            message,
            format_args!("shorten this name by {excess}"),
        );
    } else {
        report.problem(entry.name, message, format_args!("shorten this name or the JobSet's by {excess}"));
    }
}

rule! {
    /// A replicated job's name is empty, or starts or ends with a hyphen.
    ///
    /// The name becomes a label on its Jobs. With a hyphen at either end they are refused; with an empty name the
    /// controller does not count them.
    Deny "jobset/replicated-job-name",
    checks: [JobEntry => replicated_job_name],
    example: Example::at(example::REPLICATED_JOB).bad("name: workers-").good("name: workers").finds(".name"),
}

fn replicated_job_name(entry: &JobEntry, report: &mut Report) {
    let (flaw, outcome) = match Format::Label.check(entry.name.as_str()) {
        Err(flaw @ Flaw::Empty) => (flaw, "the controller would lose track of its Jobs"),
        Err(flaw @ (Flaw::Start(_) | Flaw::End(_))) => (flaw, "its Jobs would be refused for an invalid label"),
        _ => return,
    };
    let message = format_args!("the name {} {flaw}, so {outcome}", entry.name);
    report.problem_if(entry.makes_jobs(), entry.name, message, respell_value(Format::Label, entry.name.as_str()));
}

rule! {
    /// A replicated job's `groupName` is invalid.
    Deny "jobset/group-name",
    checks: [JobEntry => group_name],
    example: Example::at(example::REPLICATED_JOB).bad("groupName: GPU").good("groupName: gpu").finds(".groupName"),
}

fn group_name(entry: &JobEntry, report: &mut Report) {
    let field = entry.written.group_name();
    if let Some(name) = field.get() {
        report.require_format(field, "the group name", name, Format::LetterLabel, "JobSet rejects it");
    }
}

rule! {
    /// `network.subdomain` is not a valid Service name.
    ///
    /// The subdomain names the headless Service through which the Pods find each other.
    Deny "jobset/subdomain",
    checks: [JobSet => subdomain],
    example: Example::at(example::JOBSET_SPEC)
        .bad("network: {subdomain: train.ml}")
        .good("network: {subdomain: train-ml}").finds(".network.subdomain"),
}

fn subdomain(set: &JobSet, report: &mut Report) {
    let field = set.spec.network().subdomain();
    if let Some(subdomain) = field.non_empty() {
        report.require_format(
            field,
            "the subdomain",
            subdomain,
            Format::LetterLabel,
            "the JobSet's headless Service cannot be created",
        );
    }
}

rule! {
    /// The JobSet's name is not a valid name for its Service.
    ///
    /// Without a `network.subdomain`, the headless Service takes the JobSet's name. Where there are replicated jobs,
    /// `jobset/job-name` says so instead.
    Deny "jobset/service-name",
    checks: [JobSet => service_name],
    example: Example::at(example::JOBSET)
        .bad("metadata: {name: train.v2}\nspec: {replicatedJobs: []}")
        .good("metadata: {name: train-v2}").finds("metadata.name"),
}

fn service_name(set: &JobSet, report: &mut Report) {
    if !set.spec.replicated_jobs().is_empty() || !set.has_hostnames() || !set.spec.network().subdomain().is_empty() {
        return;
    }
    let Err(flaw) = Format::LetterLabel.check(set.name) else { return };
    let message = format_args!("the name {} {flaw}, so its Service would be refused", quoted(set.name));
    let hint = respell_name(set);
    if Format::Label.accepts(set.name) {
        report.problem_on_kubernetes(..36, set.metadata.name(), message, hint);
    } else {
        report.problem(set.metadata.name(), message, hint);
    }
}

rule! {
    /// `managedBy` is not a valid controller name.
    ///
    /// It must be a domain and a path of at most 63 characters, such as `kueue.x-k8s.io/multikueue`.
    Deny "jobset/managed-by",
    checks: [JobSet => managed_by],
    example: Example::at(example::JOBSET_SPEC).bad("managedBy: kueue").good("managedBy: kueue.x-k8s.io/multikueue")
        .finds(".managedBy"),
}

fn managed_by(set: &JobSet, report: &mut Report) {
    let field = set.spec.managed_by();
    let Some(name) = field.get() else { return };
    let too_long = (name.len() > MAX_NAME).then_some(Flaw::TooLong { length: name.len(), limit: MAX_NAME });
    if let Some(flaw) = too_long.or(Format::DomainPath.check(name).err()) {
        report.problem(
            field,
            format_args!("the controller name {field} {flaw}, so nothing would run this JobSet"),
            format_args!("remove it, or use {}", Format::DomainPath.description()),
        );
    }
}
