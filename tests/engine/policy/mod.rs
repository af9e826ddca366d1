//! Site policy.

mod cookbook;
mod expressions;
mod forms;
mod mistakes;
mod train_jobs;
mod updates;
mod ways_round;

use anteroom::engine::{Engine, Request, Verdict};
use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::Value;

use crate::support::objects::{configured, submission};
use crate::support::sized::{KINDS, container, sized, with, workers};

/// An engine with one policy, `site/p`, which has these keys.
fn with_policy(keys: &str) -> Engine {
    configured(&format!("policies: [{{id: site/p, {keys}}}]"))
}

fn verdict_for(engine: &Engine, user: Option<&str>, object: &Value, old: Option<&Value>) -> Verdict {
    submission(object, old).with_request(object, |request| engine.validate(&Request { user, ..*request }))
}

/// Each finding of a policy, as `severity field`.
fn outline(verdict: &Verdict) -> Vec<String> {
    let of_site = verdict.findings.iter().filter(|finding| finding.rule.id == "site/p");
    of_site.map(|finding| format!("{} {}", finding.severity, finding.field)).collect()
}

fn judged(engine: &Engine, object: &Value, old: Option<&Value>) -> Vec<String> {
    outline(&verdict_for(engine, None, object, old))
}

fn message(engine: &Engine, object: &Value) -> String {
    verdict_for(engine, None, object, None).findings[0].statement()
}
