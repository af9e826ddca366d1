//! Which parts of a manifest must not be copied into a terminal or a CI log.

use super::location::line_around;
use crate::yaml::{Data, Document, Node, Span};

const SECRET_WORDS: [&str; 5] = ["pass", "token", "secret", "key", "credential"];
/// Counts and ports are no longer than this, and credentials are.
const MAX_PLAIN_DIGITS: usize = 5;

fn sounds_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

fn holds_password(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    key.ends_with("password") || key.ends_with("token")
}

/// The values of environment variables, passwords and tokens, in order and with no overlap.
pub(super) fn in_document(document: &Document) -> Vec<Span> {
    // A value that a later key replaced is not in the tree, so nothing is known of it.
    let mut spans: Vec<Span> = document.overridden.iter().map(|key| key.lost_value.place()).collect();
    visit(&document.root, "", &mut spans);
    spans.retain(|span| span.start < span.end);
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}

/// `key` is that of `node`, or of the list that it is in.
fn visit(node: &Node, key: &str, spans: &mut Vec<Span>) {
    let is_secret = |text: &str| {
        holds_password(key)
            || key == "env"
            || (key == "name" && text.contains('='))
            || ["env_vars", "--redis-password", "\"env\""].iter().any(|part| text.contains(part))
    };
    match &node.data {
        Data::String(text) if is_secret(text) => spans.push(node.span),
        Data::Number(_) if holds_password(key) => spans.push(node.span),
        Data::List(items) => {
            let is_flag = |item: &Node| item.as_str().is_some_and(|text| text.starts_with('-') && holds_password(text));
            spans.extend(items.windows(2).filter(|pair| is_flag(&pair[0])).map(|pair| pair[1].span));
            items.iter().for_each(|item| visit(item, key, spans));
        }
        Data::Map(entries) => {
            // The shape decides as well as the place, so that a misspelt `env` or `value` gives nothing away.
            let name = node.get("name").and_then(Node::as_str);
            let is_variable = key == "env" || holds_password(key) || (name.is_some() && node.get("value").is_some());
            for entry in entries.iter() {
                // An unquoted number or boolean is a mistake that the user needs to see, unless it is a credential.
                let hides = match entry.value.data {
                    Data::String(_) => true,
                    Data::Number(_) => {
                        entry.value.span.range().len() > MAX_PLAIN_DIGITS
                            || holds_password(key)
                            || sounds_secret(name.unwrap_or(&entry.key))
                    }
                    Data::List(_) | Data::Map(_) => &*entry.key == "value",
                    Data::Null | Data::Bool(_) => false,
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

/// Where there is no tree: whatever follows a suspicious word on the line around `offset`.
pub(super) fn on_unparsed_line(text: &str, offset: usize) -> Option<Span> {
    let line = line_around(text, offset);
    let (separator, _) = text[line.range()].match_indices([':', '=', ' ', ',']).find(|(separator, _)| {
        let before = text[line.start..line.start + separator].trim_end_matches(['"', '\'']);
        before.ends_with("value") || sounds_secret(before.rsplit([' ', '"', '{', ',']).next().unwrap_or(before))
    })?;
    let value = text[line.start + separator + 1..line.end].trim_start();
    (!value.is_empty() && !value.starts_with("{{")).then_some(Span { start: line.end - value.len(), end: line.end })
}
