//! Rules for a RayCronJob. Its `jobTemplate` is judged as a RayJob.

use crate::model::kinds::RayCronJobSpec;
use crate::model::values::cron;
use crate::rules::prelude::*;
use crate::rules::ray::names;

const SPEC: Example = Example::at(example::RAY_CRON_JOB_SPEC).gates("RayCronJob=true");
const OBJECT: Example = Example::at(example::RAY_CRON_JOB).gates("RayCronJob=true");

fn spec<'a>(workload: &Workload<'a>) -> Option<RayCronJobSpec<'a>> {
    (workload.kind == Kind::RayCronJob).then(|| workload.spec())
}

rule! {
    /// A RayCronJob's name is longer than 36 characters.
    ///
    /// Each run is a RayJob whose name adds the time to it. KubeRay 1.6 adds less, and works with up to 41.
    Deny "raycronjob/name-length",
    checks: [Workload => name_length],
    example: OBJECT.bad("metadata: {name: recommendation-model-nightly-retraining}").good("metadata: {name: retrain}")
        .finds("metadata.name"),
    since: Behaviour::RayCronJob,
}

fn name_length(workload: &Workload, report: &mut Report) {
    let length = workload.name.len();
    if workload.kind == Kind::RayCronJob && length > 36 {
        let target = report.target();
        let is_strict = target.has(Behaviour::CronJobNamesByMinute) && !target.doubts_version(Operator::KubeRay);
        names::too_long(is_strict || length > 41, 36, workload, report);
    }
}

rule! {
    /// A RayCronJob's name has a dot, or starts with a digit.
    ///
    /// The RayJobs that it creates are named after it, and KubeRay refuses every one of them.
    Deny "raycronjob/name-format",
    checks: [Workload => |workload, report| names::format(Kind::RayCronJob, workload, report)],
    example: OBJECT.bad("metadata: {name: 3am-retrain}").good("metadata: {name: retrain-3am}").finds("metadata.name"),
    since: Behaviour::RayCronJob,
}

rule! {
    /// The schedule names a time zone.
    ///
    /// KubeRay 1.6 reads a `TZ=` or `CRON_TZ=` prefix. Later releases refuse it, and have `timeZone` instead.
    Deny "raycronjob/schedule-tz",
    checks: [Workload => schedule_zone],
    example: SPEC.bad("schedule: TZ=Europe/Paris 0 3 * * *").good("schedule: 0 3 * * *\ntimeZone: Europe/Paris")
        .finds(".schedule"),
    denies_since: Behaviour::CronTimeZone,
}

fn schedule_zone(workload: &Workload, report: &mut Report) {
    let Some(field) = spec(workload).map(RayCronJobSpec::schedule) else { return };
    if cron::split_zone(field.as_str()).is_some() {
        let first = Behaviour::CronTimeZone.first();
        let message = format_args!("{first} and later reject a time zone in the schedule, so no job runs there");
        let hint = if report.target().has(Behaviour::CronTimeZone) {
            "remove the prefix, and put the zone in spec.timeZone"
        } else {
            "when you upgrade KubeRay, move the zone to spec.timeZone"
        };
        report.problem(field, message, hint);
    }
}

rule! {
    /// The schedule cannot be read.
    ///
    /// It has five fields (minute, hour, day of the month, month, and weekday from 0 to 6), or is one of `@yearly`,
    /// `@annually`, `@monthly`, `@weekly`, `@daily`, `@midnight`, `@hourly` and `@every DURATION`. There are no
    /// seconds, and no `L`, `W` or `#`.
    Deny "raycronjob/schedule",
    checks: [Workload => schedule],
    example: SPEC.bad("schedule: 0 3 * * 7").good("schedule: 0 3 * * sun").finds(".schedule"),
    since: Behaviour::RayCronJob,
}

fn schedule(workload: &Workload, report: &mut Report) {
    let Some(field) = spec(workload).map(RayCronJobSpec::schedule) else { return };
    let (zone, schedule) = cron::split_zone(field.as_str()).unwrap_or(("", field.as_str()));
    if !zone.is_empty() && !cron::is_time_zone(zone) {
        unknown_zone(field, zone, report);
    }
    if let Err(error) = cron::check(schedule) {
        report.problem(field, format_args!("{error}, so no job ever runs"), error.advice());
    }
}

rule! {
    /// `timeZone` is not in the IANA time zone database.
    ///
    /// Names are case-sensitive. `UTC` and `Local`, the operator's own zone, are accepted too.
    Deny "raycronjob/time-zone",
    checks: [Workload => time_zone],
    example: SPEC.bad("timeZone: europe/paris").good("timeZone: Europe/Paris").finds(".timeZone"),
    since: Behaviour::CronTimeZone,
}

fn time_zone(workload: &Workload, report: &mut Report) {
    let Some(field) = spec(workload).map(RayCronJobSpec::time_zone) else { return };
    if let Some(zone) = field.get().filter(|zone| !cron::is_time_zone(zone)) {
        unknown_zone(field, zone, report);
    }
}

fn unknown_zone(field: Text, zone: &str, report: &mut Report) {
    let near = cron::nearest_time_zone(zone);
    let edit = near.as_ref().map(|near| Edit::set(field.as_str().replacen(zone, near, 1)));
    let hint =
        suggest(near.as_deref(), "use an IANA name such as \"America/Los_Angeles\", or \"UTC\"").unsafe_fix(edit);
    report.problem(field, format_args!("{} is not a known time zone, so no job ever runs", quoted(zone)), hint);
}

rule! {
    /// KubeRay's `RayCronJob` feature gate is off.
    ///
    /// The CRD is installed all the same, so the object is stored and no controller looks at it.
    Warn "raycronjob/gate",
    checks: [Workload => gate],
    example: Example::at(example::RAY_CRON_JOB)
        .gates("RayCronJob=false")
        .bad("spec: {schedule: 0 3 * * *}")
        .good("spec: {schedule: 0 3 * * *, suspend: true}").finds("spec.schedule"),
    gate: Gate::RayCronJob,
}

fn gate(workload: &Workload, report: &mut Report) {
    let Some(spec) = spec(workload) else { return };
    let target = report.target();
    if !target.is_on(Gate::RayCronJob) && !target.doubts_gate(Gate::RayCronJob) && !spec.suspend().is_true() {
        let hint = "pass --feature-gates RayCronJob=true to both KubeRay and anteroom";
        report.problem(spec.schedule(), "KubeRay's RayCronJob feature gate is off, so no job ever runs", hint);
    }
}
