//! Finds configuration entries that are well formed but can never match. They would otherwise be silently ignored.

use super::InvalidConfig;
use super::outline::{Outline, Patterns, line};
use crate::model::Format;
use crate::model::values::pattern::Pattern;
use crate::model::wording::quoted;
use crate::policy::check_resource_name;

const SERVICE_ACCOUNT_PREFIX: &str = "system:serviceaccount:";

pub(super) fn find(outline: &Outline) -> Vec<InvalidConfig> {
    let mut mistakes = Vec::new();

    let of_overrides = outline.namespaces.iter().map(|entry| &entry.names);
    let of_defaults = outline.defaults.iter().map(|entry| &entry.value.namespaces);
    let of_policies = outline.policies.iter().map(|policy| &policy.value.scope.namespaces);
    for namespaces in of_overrides.chain(of_defaults).chain(of_policies) {
        if let Some(list) = namespaces.as_ref().filter(|list| list.value.is_empty()) {
            let reason = "this list of namespaces is empty, so its entry never applies; name some".to_owned();
            mistakes.push(InvalidConfig { line: line(list), reason });
        }
        mistakes.extend(unmatchable(namespaces, "namespace", is_namespace));
    }
    // An empty list is allowed in an exception. The mistake is not silent there, since the writes are still denied.
    for exception in &outline.exceptions {
        mistakes.extend(unmatchable(&exception.namespaces, "namespace", is_namespace));
        mistakes.extend(unmatchable(&exception.names, "workload", |name| Format::Subdomain.accepts(name)));
    }
    mistakes.extend(unmatchable(&outline.controllers, "user", is_user));

    for resource in outline.defaults.iter().filter_map(|entry| entry.value.when_requests.as_ref()) {
        if let Err(reason) = check_resource_name(&resource.value) {
            mistakes.push(InvalidConfig { line: line(resource), reason });
        }
    }
    mistakes
}

fn unmatchable(patterns: &Patterns, noun: &str, is_valid: fn(&str) -> bool) -> Vec<InvalidConfig> {
    let mut mistakes = Vec::new();
    for pattern in patterns.iter().flat_map(|list| &list.value) {
        if !pattern.value.can_match(&["a", ":a", "a:a"], is_valid) {
            mistakes.push(InvalidConfig { line: line(pattern), reason: explain(&pattern.value, noun) });
        }
    }
    mistakes
}

fn explain(pattern: &Pattern, noun: &str) -> String {
    let text = pattern.to_string();
    let hint = match text.strip_suffix(".*") {
        Some(prefix) => format!("it is not a regular expression, so write {}", quoted(&format!("{prefix}*"))),
        None if text.contains([',', ' ', '|']) => "give each name an entry of its own".to_owned(),
        None => "write a name, or the start of one and \"*\"".to_owned(),
    };
    format!("{} can never match a {noun}; {hint}", quoted(&text))
}

fn is_namespace(name: &str) -> bool {
    Format::Label.accepts(name)
}

/// Whether `name` can be a user name. Any non-empty name can, but a ServiceAccount's must have the fixed form.
fn is_user(name: &str) -> bool {
    match name.strip_prefix(SERVICE_ACCOUNT_PREFIX) {
        Some(account) => account
            .split_once(':')
            .is_some_and(|(namespace, name)| is_namespace(namespace) && Format::Subdomain.accepts(name)),
        None => !name.is_empty(),
    }
}
