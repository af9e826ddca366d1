//! Every rule, tested from its own declaration.

use std::collections::HashSet;

use anteroom::engine::Engine;
use anteroom::engine::examples::judge;
use anteroom::model::kinds::AnyObject;
use anteroom::model::{Document, Field, Kind};
use anteroom::rules::example::Example;
use anteroom::rules::{Finding, Report, Rule, Severity, registry};
use json_patch::jsonptr::{Pointer, PointerBuf};
use serde_json::Value;

fn examples() -> impl Iterator<Item = (&'static Rule, Example)> {
    registry::all().iter().filter_map(|rule| Some((*rule, rule.example?)))
}

fn assert_none(problems: impl Iterator<Item = String>) {
    let problems: Vec<_> = problems.collect();
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

fn lines(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(Finding::to_string).collect()
}

#[test]
fn every_bad_example_raises_its_rule_with_its_severity_at_its_field() {
    assert_none(examples().filter_map(|(rule, example)| {
        let findings = judge(rule, &example, example.bad).into_iter().filter(|finding| finding.rule == rule);
        let found: Vec<_> = findings.map(|finding| (finding.severity, finding.field.to_string())).collect();
        let expected = (rule.severity, example.field());
        (!found.contains(&expected)).then(|| format!("{}: expected {expected:?}, found {found:?}", rule.id))
    }));
}

#[test]
fn a_rule_can_be_defined_at_run_time() {
    let define = || Rule::define(&format!("site/{}", "gpu-cap"), Severity::Deny, "Too many GPUs.");
    assert!(std::ptr::eq(define(), define()));
    let (object, engine) = (Document::from_value(&Value::Null), Engine::default());
    let mut report = Report::new(Kind::JobSet, &engine.target, &engine.facts);
    report.under(define(), |report| report.problem(AnyObject::view(object.root()).spec(), "too many", "use fewer"));
    assert_eq!(lines(&report.into_findings()), ["spec: too many; use fewer [site/gpu-cap]"]);
}

#[test]
fn every_good_example_raises_nothing() {
    assert_none(examples().filter_map(|(rule, example)| {
        let findings = judge(rule, &example, example.good);
        (!findings.is_empty()).then(|| format!("the good example of {} raises {:?}", rule.id, lines(&findings)))
    }));
}

#[test]
fn every_finding_is_one_line_with_a_hint() {
    let findings = examples().flat_map(|(rule, example)| judge(rule, &example, example.bad));
    assert_none(findings.filter_map(|finding| {
        let is_clause = |text: &str| !text.is_empty() && !text.ends_with('.') && !text.contains(char::is_control);
        (!is_clause(&finding.message) || !is_clause(&finding.hint)).then(|| finding.to_string())
    }));
}

#[test]
fn every_rule_has_a_unique_id_a_summary_and_an_example() {
    let mut ids = HashSet::new();
    assert_none(registry::all().iter().filter_map(|rule| {
        let is_word =
            |part: &str| !part.is_empty() && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let problem = match rule.id.split_once('/') {
            _ if !ids.insert(rule.id) => "is declared twice",
            _ if !rule.summary().ends_with('.') => "has no summary sentence",
            _ if rule.example.is_none() && !["anteroom", "why", "yaml"].contains(&rule.family()) => "has no example",
            Some((family, name)) if is_word(family) && is_word(name) => return None,
            _ => "is not of the form family/name",
        };
        Some(format!("{} {problem}", rule.id))
    }));
}

fn pointers(value: &Value, here: &Pointer) -> Vec<PointerBuf> {
    let children: Vec<_> = match value {
        Value::Object(members) => members.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| pointers(child, &here.with_trailing_token(key)));
    below.chain([here.to_buf()]).collect()
}

#[test]
fn no_missing_part_makes_a_cluster_rule_give_up_on_the_object() {
    for (rule, example) in examples().filter(|(_, example)| example.facts.is_some()) {
        let engine = Engine { target: example.target(), facts: example.known_facts().into(), ..Engine::default() };
        let whole = example.object(example.bad);
        for pointer in pointers(&whole["spec"], Pointer::from_static("/spec")) {
            let mut object = whole.clone();
            object.pointer_mut(pointer.as_str()).unwrap().take();
            let verdict = submission(&object, None).with_request(&object, |request| engine.validate(request));
            assert!(!verdict.faulted, "{} without {pointer}: {:?}", rule.id, verdict.findings[0].field);
        }
    }
}

use crate::support::objects::submission;
