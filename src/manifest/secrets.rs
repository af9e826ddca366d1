//! Which parts of a manifest must not be copied into a terminal or a CI log.

use super::location::line_around;
use crate::model::yaml::{Data, Node, Span};

const SECRET_WORDS: [&str; 5] = ["password", "passwd", "token", "secret", "_key"];

fn sounds_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

fn holds_password(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    key.ends_with("password") || key.ends_with("token")
}

/// The values of environment variables, passwords and tokens, in order.
pub(super) fn in_tree(root: &Node) -> Vec<Span> {
    let mut spans = Vec::new();
    visit(root, "", &mut spans);
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    spans
}

/// `key` is that of `node`, or of the list that it is in.
fn visit(node: &Node, key: &str, spans: &mut Vec<Span>) {
    let is_secret = |text: &str| {
        holds_password(key)
            || key == "env"
            || ["env_vars", "--redis-password", "\"env\""].iter().any(|part| text.contains(part))
    };
    match &node.data {
        Data::String(text) if is_secret(text) => spans.push(node.span),
        Data::Number(_) if holds_password(key) => spans.push(node.span),
        Data::List(items) => items.iter().for_each(|item| visit(item, key, spans)),
        Data::Map(entries) => {
            // The shape decides as well as the place, so that a misspelt `env` or `value` gives nothing away.
            let name = node.get("name").and_then(Node::as_str);
            let is_variable = key == "env" || holds_password(key) || (name.is_some() && node.get("value").is_some());
            for entry in entries.iter() {
                // An unquoted number or boolean is a mistake that the user needs to see, unless it is a credential.
                let hides = match entry.value.data {
                    Data::String(_) => true,
                    Data::Number(_) => holds_password(key) || sounds_secret(name.unwrap_or(&entry.key)),
                    _ => false,
                };
                if is_variable && &*entry.key != "name" && hides {
                    spans.push(entry.value.span);
                } else {
                    visit(&entry.value, &entry.key, spans);
                }
            }
        }
        _ => {}
    }
}

/// Where there is no tree: whatever follows a suspicious key on the line around `offset`.
pub(super) fn on_unparsed_line(text: &str, offset: usize) -> Option<Span> {
    let line = line_around(text, offset);
    let (colon, _) = text[line.range()].match_indices(':').find(|(colon, _)| {
        let key = text[line.start..line.start + colon].trim_end_matches(['"', '\'']);
        key.ends_with("value") || sounds_secret(key.rsplit([' ', '"', '{', ',']).next().unwrap_or(key))
    })?;
    let value = text[line.start + colon + 1..line.end].trim_start();
    (!value.is_empty() && !value.starts_with("{{")).then_some(Span { start: line.end - value.len(), end: line.end })
}
