//! Text that a template tool or a person was meant to replace.

use std::ops::Range;

/// How Go, Jinja and Terraform start and end an expression or a statement.
const BRACES: [(&str, &str); 3] = [("{{", "}}"), ("{%", "%}"), ("%{", "}")];
/// The end of a placeholder is looked for no further than this, which keeps the search linear.
const MAX_BYTES: usize = 64;
/// Fields that may reach a shell, which expands `$NAME` itself.
pub const SHELL_FIELDS: [&str; 4] = ["command", "args", "entrypoint", "rayStartParams"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placeholder {
    pub syntax: PlaceholderSyntax,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlaceholderSyntax {
    /// `${NAME}` or `$NAME`, as for envsubst.
    Variable,
    /// `{{ name }}`, `{% if a %}` or `%{ if a }`. One that is not closed nearby ends with its opening braces.
    Expression,
    /// `__NAME__`, as for sed.
    Underscores,
    /// `<your name>`, which is for a person to replace.
    AngleBrackets,
}

/// The placeholders in `text`, in order and with no overlap.
pub fn find(text: &str) -> impl Iterator<Item = Placeholder> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position + text[position..].find(['$', '{', '%', '<', '_'])?;
            let rest = &text[start..text.floor_char_boundary(start + MAX_BYTES)];
            if let Some((syntax, length)) = at_start(rest) {
                position = start + length;
                return Some(Placeholder { syntax, range: start..position });
            }
            // Kubernetes and most template tools read `$$` as a plain dollar sign.
            position = start + if rest.starts_with("$$") { 2 } else { 1 };
        }
    })
}

pub fn has_expression(text: &str) -> bool {
    BRACES.iter().any(|(opening, _)| text.contains(opening))
}

/// Whether an image has a placeholder, or a part of its repository in capitals, as in `gcr.io/PROJECT_ID/train`.
pub fn is_in_image(image: &str) -> bool {
    let repository = image.rsplit_once(':').map_or(image, |(repository, _)| repository);
    find(image).next().is_some() || repository.split(['/', '.']).any(is_in_capitals)
}

/// The syntax and the length of the placeholder that `text` starts with.
fn at_start(text: &str) -> Option<(PlaceholderSyntax, usize)> {
    if let Some((opening, closing)) = BRACES.into_iter().find(|(opening, _)| text.starts_with(opening)) {
        let length = enclosed(text, opening, closing, |_| true).unwrap_or(opening.len());
        return Some((PlaceholderSyntax::Expression, length));
    }
    if let Some(length) = enclosed(text, "${", "}", starts_like_name) {
        return Some((PlaceholderSyntax::Variable, length));
    }
    if let Some(name) = text.strip_prefix('$')
        && starts_like_name(name)
    {
        return Some((PlaceholderSyntax::Variable, text.len() - name.trim_start_matches(is_in_name).len()));
    }
    // Require upper case, so that Python's `__main__` is not taken for a placeholder.
    let is_constant = |name: &str| starts_like_name(name) && name.chars().all(is_in_name) && is_in_capitals(name);
    if let Some(length) = enclosed(text, "__", "__", is_constant) {
        return Some((PlaceholderSyntax::Underscores, length));
    }
    let is_phrase =
        |name: &str| starts_like_name(name) && name.chars().all(|it| is_in_name(it) || " -./:".contains(it));
    Some((PlaceholderSyntax::AngleBrackets, enclosed(text, "<", ">", is_phrase)?))
}

/// The length of `opening`, a name and `closing`, if `text` starts with them.
fn enclosed(text: &str, opening: &str, closing: &str, is_name: impl Fn(&str) -> bool) -> Option<usize> {
    let (name, _) = text.strip_prefix(opening)?.split_once(closing)?;
    is_name(name).then_some(opening.len() + name.len() + closing.len())
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn starts_like_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

fn is_in_capitals(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_uppercase()) && !text.bytes().any(|byte| byte.is_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_is_found_whole() {
        for written in
            ["${A}", "${TAG:-v1}", "$JOB_2", "{{ .Values.x }}", "{% if a %}", "<your bucket>", "<a-b>", "__JOB_NAME__"]
        {
            let text = format!("é-{written}-é");
            assert_eq!(Vec::from_iter(find(&text).map(|found| &text[found.range])), [written]);
        }
    }

    #[test]
    fn lookalikes_are_not_placeholders() {
        for text in
            ["$(POD_IP)", "$$A", "$5", "${", "${}", "a$", "__main__", "A__B", "____", "numpy<2,>1", "a<b", "{\"a\":{}}"]
        {
            assert_eq!(find(text).next(), None, "{text}");
        }
    }
}
