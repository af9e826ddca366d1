//! Ray's label selectors, whose syntax is its own.

use super::{Reader, Shape};
use crate::rules::ray::yaml_text::Setting;

pub const LABEL_SELECTOR: Shape = Shape::Map(&Shape::Custom(requirement));
/// The longest valid label key: a prefix of 253 characters, a slash and a name.
const MAX_KEY: usize = 317;

fn requirement(reader: &mut Reader, entry: Setting) {
    // Ray releases that do not check the syntax up front check it when they create the actor.
    let is_checked = reader.ray.has("serve checks label selectors");
    let Some(value) = entry.as_str() else { return reader.check(entry, Shape::Text) };
    if !is_key(entry.key) {
        let hint = "use up to 63 letters, digits, dashes, dots and underscores, after an optional prefix and a slash";
        reader.refuse_if(is_checked, entry, "is not a valid label key", hint);
    } else if !value.is_empty() && !is_selector(value) {
        reader.refuse_if(
            is_checked,
            entry,
            "is not a valid label selector",
            "write it like gpu, !gpu, in(a,b) or !in(a,b)",
        );
    }
}

/// The values of which a node must have one. `None` for a selector that is negated or malformed.
pub fn wanted_values(entry: Setting<'_>) -> Option<impl Iterator<Item = &str>> {
    let selector = entry.as_str().filter(|selector| !selector.starts_with('!') && is_selector(selector))?;
    is_key(entry.key).then(|| listed(selector).unwrap_or(selector).split(',').map(str::trim_start))
}

/// What stands between the brackets of `in(a, b)`.
fn listed(selector: &str) -> Option<&str> {
    selector.strip_prefix("in").unwrap_or(selector).strip_prefix('(')?.strip_suffix(')')
}

fn is_selector(value: &str) -> bool {
    let value = value.strip_prefix('!').unwrap_or(value);
    match listed(value) {
        Some(names) => names.split(',').all(|name| is_name(name.strip_prefix(' ').unwrap_or(name))),
        None => is_name(value),
    }
}

fn is_key(key: &str) -> bool {
    let (prefix, name) = key.rsplit_once('/').unwrap_or(("", key));
    key.len() <= MAX_KEY && is_name(name) && prefix.split('.').all(|part| part.is_empty() || is_name(part))
}

fn is_name(name: &str) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    name.len() <= 63
        && name.starts_with(is_alphanumeric)
        && name.ends_with(is_alphanumeric)
        && name.chars().all(|character| is_alphanumeric(character) || "_.-".contains(character))
}
