//! Variables that a template tool was meant to replace. Any rule may trip over one, and its own hint would then mislead.

use crate::model::Node;
use crate::model::document::Value;

/// Many findings may stand at one long text, and each would read all of it.
const MAX_TEXT: usize = 8 << 10;
const MAX_NAME: usize = 64;
/// Fields that may reach a shell, which expands `$NAME` itself.
const FOR_A_SHELL: [&str; 5] = ["command", "args", "entrypoint", "rayStartParams", "runtimeEnvYAML"];

/// The hint for a finding at `node`, if it stems from a placeholder. It repeats none of the text, which may be a secret.
pub(super) fn hint(node: Node<'_>, message: &str) -> Option<&'static str> {
    let value = match node.value() {
        Value::String(text) => text,
        _ => "",
    };
    [node.key(), value].into_iter().find_map(|text| hint_within(node, text, message))
}

/// The same for a finding about `text`, which is all or part of what stands at `node`.
pub(super) fn hint_within(node: Node<'_>, text: &str, message: &str) -> Option<&'static str> {
    if text.len() > MAX_TEXT {
        return None;
    }
    // Among several words, something else is at fault unless the message quotes the placeholder.
    let (is_one_word, is_for_shell) = (!text.contains(char::is_whitespace), is_for_shell(node));
    let blamed = placeholders(text)
        .filter(|found| !(is_for_shell && found.starts_with('$')))
        .find(|found| is_one_word || *found == text || message.contains(found))?;
    Some(match blamed.as_bytes() {
        [b'$', ..] => "a variable was not substituted: render the file first, as with envsubst",
        [b'{', ..] => "a template expression was not substituted: render the file first",
        _ => "a placeholder was not substituted: write the real value in its place",
    })
}

fn is_for_shell(node: Node<'_>) -> bool {
    let mut keys = std::iter::successors(Some(node), |node| node.parent()).map(Node::key);
    match [keys.next(), keys.next(), keys.next()].map(Option::unwrap_or_default) {
        // A RayJob's own `metadata` goes on its submitter's command line.
        [_, "metadata", "spec" | "jobTemplate"] => true,
        [own, parent, _] => FOR_A_SHELL.contains(&own) || FOR_A_SHELL.contains(&parent),
    }
}

/// Each `${NAME}`, `$NAME`, `{{ name }}`, `<name>` and `__NAME__` in `text`.
fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['$', '{', '<', '_']).filter_map(|(start, _)| {
        let rest = &text[start..text.floor_char_boundary(start + MAX_NAME)];
        rest.get(..length(rest)?)
    })
}

/// Of the placeholder that `text` starts with.
fn length(text: &str) -> Option<usize> {
    let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let is_named = |name: &str| name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let between = |open: &str, close: &str, is_name: &dyn Fn(&str) -> bool| {
        let (name, _) = text.strip_prefix(open)?.split_once(close)?;
        is_name(name).then_some(open.len() + name.len() + close.len())
    };
    let is_phrase = |name: &str| is_named(name) && name.chars().all(|it| is_word(it) || " -./:".contains(it));
    // Python's `__main__` is in lower case.
    let is_capitals = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_uppercase())
            && name.chars().all(|it| is_word(it) && !it.is_ascii_lowercase())
    };
    let bare = || {
        let name = text.strip_prefix('$').filter(|name| is_named(name))?;
        Some(text.len() - name.trim_start_matches(is_word).len())
    };
    between("${", "}", &is_named)
        .or_else(bare)
        .or_else(|| between("{{", "}}", &|expression| !expression.is_empty()))
        .or_else(|| between("<", ">", &is_phrase))
        .or_else(|| between("__", "__", &is_capitals))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_found_whole() {
        for form in ["${A}", "${TAG:-v1}", "$JOB_2", "{{ .Values.x }}", "<your bucket>", "<a-b>", "__JOB_NAME__"] {
            assert_eq!(Vec::from_iter(placeholders(&format!("é-{form}-é"))), [form]);
        }
    }

    #[test]
    fn lookalikes_are_not_placeholders() {
        for text in
            ["$(POD_IP)", "$5", "${", "${}", "a$", "__main__", "A__B", "____", "numpy<2,>1", "a<b", "{\"a\":{}}"]
        {
            assert_eq!(placeholders(text).next(), None, "{text}");
        }
    }
}
