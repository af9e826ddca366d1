//! What a value of the right type may be.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::Slot;
use crate::model::document::Value;
use crate::model::view::schema::{Literal, Schema};
use crate::rules::checks;
use crate::rules::prelude::*;

rule! {
    /// A value is not one of those that the CRD lists. Case matters.
    Deny "schema/unknown-value",
    checks: [Slot => unknown_value],
    example: Example::at(example::JOBSET_SPEC).bad("successPolicy: {operator: all}").good("successPolicy: {operator: All}")
        .finds(".successPolicy.operator"),
}

fn unknown_value(slot: &Slot<'_>, report: &mut Report<'_>) {
    if let (Some(property), Value::String(text)) = (slot.property, slot.node.value())
        && !property.one_of.is_empty()
        && !property.one_of.contains(&&**text)
    {
        let message = format_args!("the API server does not accept {} as {}", quoted(text), property.key);
        report.problem(slot.field(), message, pick_value(text, property.one_of.iter().copied()));
    }
}

rule! {
    /// A number, or the length of a string or a list, is outside the CRD's bounds.
    ///
    /// A number too large for the operator's 32 bits gets a warning: the API server stores it, and the operator then
    /// cannot read the object.
    Deny "schema/out-of-range",
    checks: [Slot => out_of_range],
    example: Example::at(example::JOBSET_SPEC).bad("ttlSecondsAfterFinished: -1").good("ttlSecondsAfterFinished: 0")
        .finds(".ttlSecondsAfterFinished"),
}

fn out_of_range(slot: &Slot<'_>, report: &mut Report<'_>) {
    if let (Schema::Int | Schema::IntOrText, Value::Integer(number)) = (slot.schema, slot.node.value())
        && i32::try_from(*number).is_err()
    {
        let message = format_args!("{number} does not fit in 32 bits, so the operator cannot read the object");
        report.warning(slot.field(), message, format_args!("use {} or less", i32::MAX));
    }
    let Some(property) = slot.property.filter(|property| property.at_least.or(property.at_most).is_some()) else {
        return;
    };
    let (what, measure) = match (slot.schema, slot.node.value()) {
        (Schema::Int | Schema::Long, Value::Integer(number)) => ("the value", *number),
        (Schema::Text, Value::String(text)) => ("the length", text.chars().count() as i64),
        (Schema::List(_), Value::List { len }) => ("the number of items", i64::from(*len)),
        _ => return,
    };
    let low = property.at_least.filter(|bound| measure < *bound).map(|bound| ("at least", bound));
    let high = property.at_most.filter(|bound| measure > *bound).map(|bound| ("at most", bound));
    if let Some((side, bound)) = low.or(high) {
        let message = format_args!("{what} is {measure}, which the API server rejects");
        report.problem(slot.field(), message, format_args!("make it {side} {bound}"));
    }
}

rule! {
    /// A resource quantity or a time is not written in its format.
    ///
    /// A quantity is a number with an optional suffix: `500m`, `2`, `8Gi`, `8G`. `8GB`, `8gi` and `8 Gi` are not valid.
    Deny "schema/malformed-value",
    checks: [Slot => malformed],
    example: Example::at(example::CONTAINER)
        .bad("resources: {limits: {memory: 8GB}}")
        .good("resources: {limits: {memory: 8Gi}}").finds(".resources.limits[memory]"),
}

fn malformed(slot: &Slot<'_>, report: &mut Report<'_>) {
    let Value::String(text) = slot.node.value() else { return };
    if matches!(slot.schema, Schema::Amount) && text.parse::<Quantity>().is_err() {
        let message = format_args!("{} is not a valid quantity, so the API server rejects it", quoted(text));
        report.problem(slot.field(), message, checks::respelt(text));
    }
    if slot.property.is_some_and(|property| property.timestamp) && text.parse::<jiff::Timestamp>().is_err() {
        report.problem(
            slot.field(),
            format_args!("{} is not a valid timestamp, so the API server rejects it", quoted(text)),
            "write it as 2030-01-31T12:00:00Z",
        );
    }
}

rule! {
    /// Two items of a list have the same key.
    ///
    /// The CRDs key containers, volumes and environment variables by name, mounts by path, and ports by number and
    /// protocol. A plain Pod may repeat a variable; a template in these kinds may not.
    Deny "schema/duplicate-item",
    checks: [Slot => duplicate_item],
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: MODE, value: a}, {name: MODE, value: b}]")
        .good("env: [{name: MODE, value: b}]").finds(".env[1].name"),
}

fn duplicate_item(slot: &Slot<'_>, report: &mut Report<'_>) {
    let Some(property) = slot.property.filter(|property| property.unique) else { return };
    let (Schema::List(schema), Value::List { len: 2.. }) = (slot.schema, slot.node.value()) else { return };
    let mut first_with = HashMap::new();
    for item in slot.node.children() {
        let part = |key: &&'static str| key_of(item.child(key)).or_else(|| Some(schema.property(key)?.default?.into()));
        let identity: Option<Vec<_>> = match property.identity {
            [] => key_of(item).map(|whole| vec![whole]),
            keys => keys.iter().map(part).collect(),
        };
        match identity.map(|identity| first_with.entry(identity)) {
            Some(Entry::Vacant(vacancy)) => {
                vacancy.insert(item.position());
            }
            Some(Entry::Occupied(first)) => {
                let field = Opaque::view(property.identity.first().map_or(item, |key| item.child(key)));
                let keys = if property.identity.is_empty() { "value".to_owned() } else { all_of(property.identity) };
                let message =
                    format_args!("{}[{}] has the same {keys}, which the API server rejects", property.key, first.get());
                report.problem(field, message, "remove or change one of the two");
            }
            None => {}
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Text(&'a str),
    Number(i64),
    Flag(bool),
}

impl From<Literal> for Key<'_> {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Text(text) => Self::Text(text),
            Literal::Int(number) => Self::Number(number),
            Literal::Flag(flag) => Self::Flag(flag),
        }
    }
}

fn key_of(node: Node<'_>) -> Option<Key<'_>> {
    match node.value() {
        Value::String(text) => Some(Key::Text(text)),
        Value::Integer(number) => Some(Key::Number(*number)),
        Value::Bool(flag) => Some(Key::Flag(*flag)),
        _ => None,
    }
}

pub(super) fn is_default(slot: &Slot<'_>) -> bool {
    slot.property.and_then(|property| property.default).is_some_and(|default| key_of(slot.node) == Some(default.into()))
}
