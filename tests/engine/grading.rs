//! Which findings deny, and the reason that each of the others gives.

use anteroom::engine::{Stage, Submission};
use anteroom::model::{Kind, Operator};
use anteroom::rules::example::{JOBSET_SPEC, RAY_CLUSTER, WORKER};
use anteroom::rules::{Certainty, Finding, Severity, Waiver};

use crate::support::case::{Case, a};

const EXCEPTION: &str = "exceptions: [{rules: [ray/*], until: 2030-01-31, reason: OPS-1}]";

fn broken() -> Case {
    a(Kind::RayCluster).at(WORKER, "minReplicas: 9")
}

#[track_caller]
fn only_warning(case: &Case) -> Finding {
    case.gets("warn ray/min-above-max", "spec.workerGroupSpecs[0].minReplicas");
    case.findings().remove(0)
}

#[test]
fn warn_mode_says_what_it_would_deny() {
    let case = broken().config("mode: warn");
    let finding = only_warning(&case);
    assert_eq!(finding.waiver, Some(Waiver::WarnMode));
    assert!(finding.statement().ends_with("(would be denied without mode: warn)"));
    assert_eq!(case.verdict().would_deny, [finding]);
}

#[test]
fn warn_mode_does_not_claim_what_another_waiver_lets_through() {
    let inherited = broken().config("mode: warn").stored();
    assert_eq!(only_warning(&inherited).waiver, Some(Waiver::Inherited));
    assert_eq!(inherited.verdict().would_deny, []);
}

#[test]
fn a_reason_changes_neither_the_message_nor_the_key() {
    let case = a(Kind::JobSet).at(JOBSET_SPEC, "network: {subdomain: A}").defaulted();
    let denial = case.findings().remove(0);
    let on_unknown_release = case.clone().jobset("0.20").findings().remove(0);
    assert_eq!(on_unknown_release.certainty, Certainty::OnKnownReleases(Operator::JobSet));
    for warning in [on_unknown_release, case.stored().findings().remove(0)] {
        assert_eq!((warning.rule.id, warning.severity), ("jobset/subdomain", Severity::Warn));
        assert_eq!((&warning.message, &warning.key), (&denial.message, &denial.key));
        assert_ne!(warning.statement(), denial.statement());
    }
}

#[test]
fn an_exception_ends_by_the_time_of_the_request() {
    let case = broken().config(EXCEPTION);
    let severity_at = |time: &str| {
        let creation = Submission::create(case.kind, time.parse().unwrap());
        case.engine.run(Stage::WEBHOOKS, &creation, &mut case.object.clone()).findings[0].severity
    };
    assert_eq!(severity_at("2030-01-31T23:59:59Z"), Severity::Warn);
    assert_eq!(severity_at("2030-02-01T00:00:00Z"), Severity::Deny);
}

#[test]
fn a_warning_knows_whether_the_stored_object_had_it() {
    let warned = broken().config("rules: {ray/min-above-max: warn}");
    assert!(!only_warning(&warned).is_inherited);
    let relabelled = warned.stored().at(RAY_CLUSTER, "metadata: {labels: {team: a}}");
    let finding = only_warning(&relabelled);
    assert!(finding.is_inherited && finding.waiver.is_none());
}
