//! The one registry of rules. Each `rule!` adds itself.

use std::sync::LazyLock;

use super::{Report, Rule, SITE_PREFIX};
use crate::model::wording::{closest, quoted, suggest};

/// The ids of rules that an earlier release had. A configuration may still name them, to no effect.
pub const RETIRED: &[&str] = &["anteroom/default-assumed"];

pub(crate) struct Registration(pub &'static Rule);

inventory::collect!(Registration);

/// Every rule, in the order of their ids.
pub fn all() -> &'static [&'static Rule] {
    static RULES: LazyLock<Vec<&'static Rule>> = LazyLock::new(|| {
        let mut rules: Vec<_> = inventory::iter::<Registration>().map(|registration| registration.0).collect();
        rules.sort_by_key(|rule| rule.id);
        rules
    });
    &RULES
}

pub fn find(id: &str) -> Result<&'static Rule, UnknownRule> {
    find_among(all(), id)
}

pub fn find_among(rules: &[&'static Rule], id: &str) -> Result<&'static Rule, UnknownRule> {
    rules.iter().copied().find(|rule| rule.id == id).ok_or_else(|| UnknownRule::among(rules, id))
}

/// An id or a pattern that matches no rule.
#[derive(Debug, thiserror::Error)]
#[error("{} matches no rule; {hint}", quoted(.pattern))]
pub struct UnknownRule {
    pub pattern: String,
    pub hint: String,
    /// The id or the pattern that the hint names.
    pub near: Option<String>,
}

impl UnknownRule {
    pub fn among(rules: &[&Rule], pattern: &str) -> Self {
        let mut families: Vec<_> = rules.iter().map(|rule| format!("{}/*", rule.family())).collect();
        families.dedup();
        let (name, ids) = (pattern.rsplit('/').next(), || rules.iter().rev().map(|rule| rule.id));
        // There may be more rules than `closest` reads, so those of the named family go first.
        let in_family = rules.iter().filter(|rule| pattern.starts_with(rule.family())).map(|rule| rule.id);
        let near = closest(pattern, families.iter().map(String::as_str).chain(in_family).chain(ids()))
            .or_else(|| ids().find(|id| id.rsplit('/').next() == name));
        let advice = if pattern.starts_with(SITE_PREFIX) {
            "a site's own rules are the policies of its configuration file"
        } else {
            "`anteroom rules` lists them"
        };
        Self { pattern: pattern.to_owned(), hint: suggest(near, advice), near: near.map(str::to_owned) }
    }
}

pub fn ids() -> impl Iterator<Item = &'static str> + Clone {
    all().iter().map(|rule| rule.id)
}

/// A rule's check of one type of subject.
#[derive(Clone, Copy)]
pub(crate) struct Check<Run> {
    pub rule: &'static Rule,
    pub run: Run,
}

/// Something that checks look at. They run in no particular order.
pub trait Subject {
    fn run_checks(&self, report: &mut Report<'_>);
}

/// Makes subjects of types that have one lifetime parameter.
macro_rules! subject {
    ($($subject:ident),+ $(,)?) => {$(
        const _: () = {
            type Check = $crate::rules::registry::Check<fn(&$subject<'_>, &mut $crate::rules::Report<'_>)>;

            inventory::collect!(Check);

            impl $crate::rules::registry::Subject for $subject<'_> {
                fn run_checks(&self, report: &mut $crate::rules::Report<'_>) {
                    // Copy the checks into one Vec, which is much faster to walk than entries that the linker has
                    // scattered in memory.
                    static CHECKS: std::sync::LazyLock<Vec<Check>> =
                        std::sync::LazyLock::new(|| inventory::iter::<Check>().copied().collect());
                    for check in CHECKS.iter() {
                        report.under(check.rule, |report| (check.run)(self, report));
                    }
                }
            }
        };
    )+};
}

pub(crate) use subject;
