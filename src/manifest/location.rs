//! Where in its file a finding is.

use std::ops::Range;

use super::fix::Rewrite;
use super::{Manifest, Source, Wrapper, secrets};
use crate::model::FieldPath;
use crate::model::secrets::MASK;
use crate::model::view::path::Step;
use crate::rules::{Finding, schema};
use crate::yaml::{self, Data, Span, YamlNode};

/// Of a longer line, only this many bytes on each side of a finding are shown.
const CONTEXT_BYTES: usize = 120;

#[derive(Clone, Debug)]
pub struct Located {
    pub finding: Finding,
    /// Absent for an object that came from no file.
    pub location: Option<Location>,
    /// Absent unless the finding has a fix that can be made in its file.
    pub rewrite: Option<Rewrite>,
}

/// A place on one line. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug)]
pub struct Location {
    pub line: usize,
    pub column: usize,
    /// The column after the last character.
    pub end_column: usize,
    pub excerpt: Excerpt,
    /// The location of the alias, if the object gets this value through a YAML alias.
    pub alias: Option<Box<Location>>,
}

/// A line of source with its secrets masked. It is not yet safe for a terminal.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub highlight: Range<usize>,
}

impl Location {
    /// Locates `span`, and masks `secrets` in its excerpt. `secrets` must be sorted by position.
    pub(super) fn new(source: &Source, span: Span, secrets: &[Span]) -> Self {
        let text = &source.text;
        let shown = line_around(text, span.start);
        let start = span.start.min(shown.end);
        let end = start + text[start..span.end.clamp(start, shown.end)].trim_end().len();
        let position = source.position(start);

        let mut excerpt = String::new();
        if shown.start > 0 && !text[..shown.start].ends_with('\n') {
            excerpt.push_str("...");
        }
        copy_masked(text, shown.start..start, secrets, &mut excerpt);
        let highlight_start = excerpt.len();
        copy_masked(text, start..end, secrets, &mut excerpt);
        let highlight = highlight_start..excerpt.len();
        copy_masked(text, end..shown.end, secrets, &mut excerpt);
        if shown.end < text.len() && !text[shown.end..].starts_with(['\r', '\n']) {
            excerpt.push_str("...");
        }
        Self {
            line: position.line,
            column: position.column,
            end_column: position.column + text[start..end].chars().count().max(1),
            excerpt: Excerpt { text: excerpt, highlight },
            alias: None,
        }
    }
}

/// The line that `offset` is on, or of a long line the part that is near.
pub(super) fn line_around(text: &str, offset: usize) -> Span {
    let from = text.ceil_char_boundary(offset.saturating_sub(CONTEXT_BYTES));
    let to = text.floor_char_boundary(offset + CONTEXT_BYTES);
    let start = text[from..offset].rfind('\n').map_or(from, |newline| from + newline + 1);
    let end = text[offset..to].find(['\r', '\n']).map_or(to, |newline| offset + newline);
    Span { start, end }
}

fn copy_masked(text: &str, range: Range<usize>, secrets: &[Span], out: &mut String) {
    if range.is_empty() {
        return;
    }
    let mut copied = range.start;
    let first = secrets.partition_point(|secret| secret.end <= range.start);
    for secret in secrets[first..].iter().take_while(|secret| secret.start < range.end) {
        out.push_str(&text[copied..secret.start.max(copied)]);
        out.push_str(MASK);
        copied = secret.end.clamp(copied, range.end);
    }
    out.push_str(&text[copied..range.end]);
}

/// The written value that a field path leads to or, if the field is missing, its nearest parent.
pub(super) struct Reached<'m> {
    pub node: &'m YamlNode,
    key: Option<Span>,
    alias: Option<Span>,
    /// How many of the path's steps exist.
    pub depth: usize,
}

impl Manifest<'_> {
    pub(super) fn reach(&self, path: &FieldPath) -> Reached<'_> {
        Self::reach_from(&self.node, path)
    }

    fn reach_from<'n>(root: &'n YamlNode, path: &FieldPath) -> Reached<'n> {
        let mut reached = Reached { node: root, key: None, alias: root.alias, depth: 0 };
        for step in &path.0 {
            let next = match step {
                Step::Field(key) | Step::Key(key) => {
                    reached.node.entry(key).map(|entry| (&entry.value, Some(entry.key_span)))
                }
                Step::Index(index) => reached.node.items().get(*index).map(|item| (item, None)),
            };
            let Some((node, key)) = next else { break };
            reached = Reached { node, key, alias: reached.alias.or(node.alias), depth: reached.depth + 1 };
        }
        reached
    }

    pub(super) fn locate(&self, finding: Finding) -> Located {
        let root = match &self.wrapper {
            Some(wrapper) if Wrapper::field_of(&finding).is_some() => &wrapper.node,
            _ => &self.node,
        };
        let Reached { node, key, alias, .. } =
            Self::reach_from(root, Wrapper::field_of(&finding).unwrap_or(&finding.field));
        let text = &self.source.text;
        // For an empty value or a block value, point at the key instead.
        let is_block = match node.data {
            Data::List(_) | Data::Map(_) => !text[node.span.start..].starts_with(['[', '{']),
            _ => node.span.start == node.span.end || is_block_scalar(text, node.span, key),
        };
        let span = match key {
            Some(key) if is_block || *finding.rule == schema::UNKNOWN_FIELD => key,
            _ => node.span,
        };
        let embedded = finding.within.and_then(|within| self.location_within(node, within));
        let mut location = embedded.unwrap_or_else(|| self.location(span));
        location.alias =
            alias.map(|alias| self.location(alias)).filter(|alias| alias.line != location.line).map(Box::new);
        Located { finding, location: Some(location), rewrite: None }
    }

    /// The place of a span of the YAML that the string `node` holds.
    fn location_within(&self, node: &YamlNode, within: Span) -> Option<Location> {
        let text = &self.source.text;
        let embedded = node.as_str()?;
        let start = node.span.start + written_offset(embedded, &text[node.span.range()], within)?;
        let line = line_around(text, start);
        if within.start == within.end {
            let before = text[line.start..start].trim_start_matches([' ', '-']);
            let hidden = [Span { start: start - before.len(), end: line.end }];
            return Some(Location::new(self.source, Span { start, end: line.end }, &hidden));
        }
        let span = Span { start, end: start + within.range().len() };
        let hidden = match secrets_on_embedded_line(embedded, within.start, text, start) {
            Some(secrets) => secrets,
            None => all_but(text, line, span)?,
        };
        Some(Location::new(self.source, span, &hidden))
    }

    pub(super) fn location(&self, span: Span) -> Location {
        Location::new(self.source, span, self.secrets())
    }
}

/// The secrets on one line of `embedded` YAML, as spans of the file's `text`. `offset` and `file_offset` give the same
/// position on that line, in `embedded` and in `text`. `None` unless the YAML parses and the line appears verbatim in
/// the file, as it does in a `|` block.
fn secrets_on_embedded_line(embedded: &str, offset: usize, text: &str, file_offset: usize) -> Option<Vec<Span>> {
    let line = line_around(embedded, offset);
    let file_line = line_around(text, file_offset);
    if embedded[line.range()].trim_start() != text[file_line.range()].trim_start() {
        return None;
    }
    let in_file = |at: usize| (at.clamp(line.start, line.end) + file_offset).saturating_sub(offset);
    let secrets = secrets::in_embedded(&yaml::first_document(embedded).ok()?, embedded);
    let spans = secrets.into_iter().map(|secret| Span { start: in_file(secret.start), end: in_file(secret.end) });
    Some(spans.filter(|span| span.start < span.end).collect())
}

/// What stands before and after `span` on its `line`, apart from indentation and punctuation.
fn all_but(text: &str, line: Span, span: Span) -> Option<Vec<Span>> {
    let before = text[line.start..span.start].trim_start_matches([' ', '-']);
    let after = text.get(span.end..line.end)?.trim_start_matches([':', ' ']);
    let sides = [
        Span { start: span.start - before.len(), end: span.start },
        Span { start: line.end - after.len(), end: line.end },
    ];
    Some(sides.into_iter().filter(|side| side.start < side.end).collect())
}

fn is_block_scalar(text: &str, value: Span, key: Option<Span>) -> bool {
    let after_key = key.and_then(|key| text.get(key.end..value.end)).unwrap_or_default();
    after_key.trim_start_matches([':', ' ']).starts_with(['|', '>'])
}

/// Where `span` of a string's `value` stands in the string as it is `written`, with indentation, quotes or escapes.
///
/// If both texts hold the spanned word equally often, its nth occurrence in one is its nth in the other.
pub(super) fn written_offset(value: &str, written: &str, span: Span) -> Option<usize> {
    let content = value.trim_end();
    // An empty span stands for the next character that is not blank, or else for the last one.
    let start = match value.get(span.start..)?.find(|character: char| !character.is_whitespace()) {
        Some(skipped) => span.start + skipped,
        None => content.char_indices().next_back()?.0,
    };
    let end = span.end.max(value.ceil_char_boundary(start + 1)).min(content.len());
    let word = value.get(start..end)?;
    if written.matches(word).count() != value.matches(word).count() {
        return None;
    }
    let nth = value.match_indices(word).position(|(at, _)| at == start)?;
    written.match_indices(word).nth(nth).map(|(at, _)| at)
}
