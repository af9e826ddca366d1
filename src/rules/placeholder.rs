//! The hint for a placeholder that was not replaced. Any rule may trip over one, and its own hint would then mislead.

use crate::model::Node;
use crate::model::document::Value;
use crate::model::placeholder::{self, PlaceholderSyntax, SHELL_FIELDS};

/// The longest text that is searched for placeholders. Many findings may point at one text, and each would read it all.
const MAX_TEXT: usize = 8 << 10;

/// The hint for a finding at `node`, if it stems from a placeholder. It repeats none of the text, which may be a secret.
pub(super) fn hint(node: Node<'_>, message: &str) -> Option<&'static str> {
    let value = match node.value() {
        Value::String(text) => text,
        _ => "",
    };
    [node.key(), value].into_iter().find_map(|text| hint_within(node, text, message))
}

/// Like [`hint`], for a finding about `text`, which is all or part of the key or value at `node`.
pub(super) fn hint_within(node: Node<'_>, text: &str, message: &str) -> Option<&'static str> {
    if text.len() > MAX_TEXT {
        return None;
    }
    let is_one_word = !text.contains(char::is_whitespace);
    for found in placeholder::find(text) {
        let written = &text[found.range];
        // In a text of several words, blame the placeholder only if the message quotes it.
        if !is_one_word && written != text && !message.contains(written) {
            continue;
        }
        return Some(match found.syntax {
            PlaceholderSyntax::Variable if reaches_shell(node) => continue,
            PlaceholderSyntax::Variable => "a variable was not substituted: render the file first, as with envsubst",
            PlaceholderSyntax::Expression => "a template expression was not substituted: render the file first",
            PlaceholderSyntax::Underscores | PlaceholderSyntax::AngleBrackets => {
                "a placeholder was not substituted: write the real value in its place"
            }
        });
    }
    None
}

fn reaches_shell(node: Node<'_>) -> bool {
    let mut keys = std::iter::successors(Some(node), |node| node.parent()).map(Node::key);
    match [keys.next(), keys.next(), keys.next()].map(Option::unwrap_or_default) {
        // A RayJob's own `metadata` and its runtime environment go on its submitter's command line.
        [_, "metadata", "spec" | "jobTemplate"] | ["runtimeEnvYAML", ..] => true,
        [own, parent, _] => SHELL_FIELDS.contains(&own) || SHELL_FIELDS.contains(&parent),
    }
}
