//! Checks of one value. Those that return a `bool` say whether it passed.

use std::fmt::{self, Display};
use std::ops::{Bound, RangeBounds};

use crate::model::document::Value;
use crate::rules::prelude::*;

/// Returns the key of a field. For a list item, returns the key of the list.
pub fn key_of<'a>(field: impl Field<'a>) -> &'a str {
    let node = field.node();
    if node.key().is_empty() { node.parent().map_or("", Node::key) } else { node.key() }
}

/// Whether the object has a key that these rules do not know. It may be a newer alternative to a key that they require.
pub fn has_unknown_key<'a, F: Field<'a>>(object: F) -> bool {
    object.node().children().any(|child| F::SCHEMA.property(child.key()).is_none())
}

/// Runs `check` on a `field` that Kubernetes drops unread before 1.`minor`. While the Kubernetes version is unknown,
/// the findings are only warnings.
#[inline]
pub fn from_kubernetes<'a, F: Field<'a>>(
    minor: u16,
    field: F,
    report: &mut Report,
    check: impl FnOnce(F, &mut Report),
) {
    if !field.is_set() {
        return;
    }
    match report.target().kubernetes() {
        Some(version) if version.minor < minor => {}
        Some(_) => check(field, report),
        None => report.at_most(Certainty::Likely, |report| check(field, report)),
    }
}

/// The text is not empty.
#[inline]
pub fn required(field: Text, hint: impl Display, outcome: &str, report: &mut Report) -> bool {
    let is_there = !field.is_empty();
    if !is_there {
        let state = if field.is_set() { "empty" } else { "missing" };
        report.problem(field, format_args!("{} is {state}, so {outcome}", key_of(field)), hint);
    }
    is_there
}

/// Checks that the text is not empty and has the `format`.
#[inline]
pub fn named(field: Text, what: &str, format: Format, outcome: &str, report: &mut Report) -> bool {
    let Some(name) = field.non_empty() else {
        let state = if field.is_set() { "empty" } else { "missing" };
        report.problem(field, format_args!("{what} is {state}, so {outcome}"), format.advice(""));
        return false;
    };
    report.require_format(field, what, name, format, outcome)
}

/// Checks that the text has the `format`. An empty text passes, since it stands for the default.
#[inline]
pub fn named_if_given(field: Text, what: &str, format: Format, outcome: &str, report: &mut Report) -> bool {
    field.non_empty().is_none_or(|name| report.require_format(field, what, name, format, outcome))
}

/// Checks that the text is one of `allowed`. An empty text passes, since it stands for the default.
#[inline]
pub fn one_of(field: Text, allowed: &[&str], outcome: &str, report: &mut Report) -> bool {
    field.is_empty() || required_one_of(field, allowed, outcome, report)
}

/// The text is absent or one of `allowed`. This is for the fields in which `""` does not mean the default.
#[inline]
pub fn one_of_if_set(field: Text, allowed: &[&str], outcome: &str, report: &mut Report) -> bool {
    !field.is_set() || required_one_of(field, allowed, outcome, report)
}

#[inline]
pub fn required_one_of(field: Text, allowed: &[&str], outcome: &str, report: &mut Report) -> bool {
    let value = field.as_str();
    if allowed.contains(&value) {
        return true;
    }
    let hint = fmt::from_fn(|formatter| pick_one(value, allowed.iter().copied()).fmt(formatter));
    if required(field, &hint, outcome, report) {
        let message = format_args!("{field} is not a valid {}, so {outcome}", key_of(field));
        report.problem(field, message, pick_value(value, allowed.iter().copied()));
    }
    false
}

/// An integer field of either width.
pub trait Integer<'a>: Field<'a> {
    fn integer(self) -> Option<i64>;
}

impl<'a> Integer<'a> for Int<'a> {
    #[inline]
    fn integer(self) -> Option<i64> {
        self.get()
    }
}

impl<'a> Integer<'a> for Long<'a> {
    #[inline]
    fn integer(self) -> Option<i64> {
        self.get()
    }
}

impl<'a> Integer<'a> for IntOrText<'a> {
    #[inline]
    fn integer(self) -> Option<i64> {
        self.number()
    }
}

/// The number is absent or in `range`, which is `low..` or `low..=high`.
#[inline]
pub fn within<'a>(field: impl Integer<'a>, range: impl RangeBounds<i64>, outcome: &str, report: &mut Report) -> bool {
    let Some(number) = field.integer().filter(|number| !range.contains(number)) else { return true };
    let side = if (range.start_bound(), Bound::Unbounded).contains(&number) { "high" } else { "low" };
    let message = format_args!("{} is {number}, which is too {side}, so {outcome}", key_of(field));
    report.problem(field, message, in_words(&range));
    false
}

/// The number is there and in `range`.
#[inline]
pub fn required_within<'a>(
    field: impl Integer<'a>,
    range: impl RangeBounds<i64>,
    outcome: &str,
    report: &mut Report,
) -> bool {
    if !field.is_set() {
        report.problem(field, format_args!("{} is missing, so {outcome}", key_of(field)), in_words(&range));
        return false;
    }
    within(field, range, outcome, report)
}

fn in_words(range: &impl RangeBounds<i64>) -> impl Display {
    fmt::from_fn(|formatter| match (range.start_bound(), range.end_bound()) {
        (Bound::Included(low), Bound::Included(high)) => write!(formatter, "use a number from {low} to {high}"),
        (Bound::Included(low), _) => write!(formatter, "use {low} or more"),
        (_, Bound::Included(high)) => write!(formatter, "use {high} or less"),
        _ => formatter.write_str("use a number that is in range"),
    })
}

/// The list has no more than `limit` items.
pub fn at_most<'a, T: Field<'a>>(list: List<'a, T>, limit: usize, outcome: &str, report: &mut Report) -> bool {
    let count = list.len();
    if count > limit {
        let message = format_args!("{} has {count} entries but the limit is {limit}, so {outcome}", key_of(list));
        report.problem(list, message, format_args!("remove at least {}", count - limit));
    }
    count <= limit
}

/// The list has an item.
pub fn not_empty<'a, T: Field<'a>>(list: List<'a, T>, hint: &str, outcome: &str, report: &mut Report) -> bool {
    if list.is_empty() {
        report.problem(list, format_args!("{} has no entries, so {outcome}", key_of(list)), hint);
    }
    !list.is_empty()
}

/// The object has just one of `keys`.
#[inline]
pub fn exactly_one<'a>(object: impl Field<'a>, what: &str, keys: &[&str], outcome: &str, report: &mut Report) -> bool {
    let present = set_keys(object).filter(|key| keys.contains(key));
    match present.clone().count() {
        1 => return true,
        0 if has_unknown_key(object) => return true,
        0 => {
            let hint = format_args!("add one of {}", alternatives(keys));
            report.problem(object, format_args!("{what} is missing, so {outcome}"), hint);
        }
        _ => several(object, present, outcome, report),
    }
    false
}

/// Reports `keys`, which exclude each other.
pub fn several<'a>(object: impl Field<'a>, keys: impl Iterator<Item = &'a str>, outcome: &str, report: &mut Report) {
    report.problem(object, format_args!("{} cannot be combined, so {outcome}", all_of(keys)), "keep only one of them");
}

/// The keys of an object whose values are not null.
#[inline]
pub fn set_keys<'a>(object: impl Field<'a>) -> impl Iterator<Item = &'a str> + Clone {
    object.node().children().filter(|child| !matches!(child.value(), Value::Null)).map(Node::key)
}

/// The path has no `..` segment.
pub fn no_backsteps(field: Text, outcome: &str, report: &mut Report) -> bool {
    let climbs = field.as_str().split('/').any(|segment| segment == "..");
    if climbs {
        let message = format_args!("{} {field} has a \"..\" segment, so {outcome}", key_of(field));
        report.problem(field, message, "write the path without \"..\"");
    }
    !climbs
}

/// The path stays below the directory that it is resolved in.
pub fn relative_path(field: Text, outcome: &str, report: &mut Report) -> bool {
    if !field.as_str().starts_with('/') {
        return no_backsteps(field, outcome, report);
    }
    let message = format_args!("{} {field} is absolute, so {outcome}", key_of(field));
    match field.as_str().trim_start_matches('/') {
        "" => report.problem(field, message, "use a relative path"),
        relative => report.problem(field, message, format_args!("use a relative path, such as {}", quoted(relative))),
    }
    false
}
