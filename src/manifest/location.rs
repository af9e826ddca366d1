//! Where in its file a finding is.

use std::ops::Range;

use super::fix::Rewrite;
use super::{Manifest, Source};
use crate::model::FieldPath;
use crate::model::view::path::Step;
use crate::rules::{Finding, schema};
use crate::yaml::{Data, Node, Span};

/// Of a longer line, only this many bytes on each side of a finding are shown.
const CONTEXT_BYTES: usize = 120;
const MASK: &str = "***";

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
    /// The alias through which the object has the value that is written here.
    pub alias: Option<Box<Location>>,
}

/// A line of source with its secrets masked. It is not yet safe for a terminal.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub highlight: Range<usize>,
}

impl Location {
    /// `secrets` are in order.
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
    let (from, to) = (
        text.ceil_char_boundary(offset.saturating_sub(CONTEXT_BYTES)),
        text.floor_char_boundary(offset + CONTEXT_BYTES),
    );
    let start = text[from..offset].rfind('\n').map_or(from, |newline| from + newline + 1);
    let end = text[offset..to].find(['\r', '\n']).map_or(to, |newline| offset + newline);
    Span { start, end }
}

fn copy_masked(text: &str, range: Range<usize>, secrets: &[Span], out: &mut String) {
    let mut copied = range.start;
    let first = secrets.partition_point(|secret| secret.end <= range.start);
    for secret in secrets[first..].iter().take_while(|secret| secret.start < range.end && !range.is_empty()) {
        out.push_str(&text[copied..secret.start.max(copied)]);
        out.push_str(MASK);
        copied = secret.end.clamp(copied, range.end);
    }
    out.push_str(&text[copied..range.end]);
}

/// The written value that a field path leads to or, if the field is missing, its nearest parent.
pub(super) struct Reached<'m> {
    pub node: &'m Node,
    key: Option<Span>,
    alias: Option<Span>,
    /// How many of the path's steps exist.
    pub depth: usize,
}

impl Manifest<'_> {
    pub(super) fn reach(&self, path: &FieldPath) -> Reached<'_> {
        let mut reached = Reached { node: &self.node, key: None, alias: self.node.alias, depth: 0 };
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
        let Reached { node, key, alias, .. } = self.reach(&finding.field);
        let text = &self.source.text;
        // What is empty or takes lines of its own is best pointed at by its key.
        let is_block = match node.data {
            Data::List(_) | Data::Map(_) => !text[node.span.start..].starts_with(['[', '{']),
            _ => node.span.start == node.span.end || is_block_scalar(text, node.span, key),
        };
        let span = key.filter(|_| is_block || *finding.rule == schema::UNKNOWN_FIELD).unwrap_or(node.span);
        let embedded = finding.within.and_then(|within| self.location_within(node, within));
        let mut location = embedded.unwrap_or_else(|| self.location(span));
        location.alias =
            alias.map(|alias| self.location(alias)).filter(|alias| alias.line != location.line).map(Box::new);
        Located { finding, location: Some(location), rewrite: None }
    }

    /// The place of a span of the YAML that the string `node` holds. Of its line only that span is shown, since such a
    /// text may have secrets anywhere.
    fn location_within(&self, node: &Node, within: Span) -> Option<Location> {
        let text = &self.source.text;
        let start = node.span.start + written_offset(node.as_str()?, &text[node.span.range()], within)?;
        let (span, line) = (Span { start, end: start + within.range().len() }, line_around(text, start));
        let before = text[line.start..start].trim_start_matches([' ', '-']).len();
        let after = text.get(span.end..line.end)?.trim_start_matches([':', ' ']).len();
        let hidden = [Span { start: start - before, end: start }, Span { start: line.end - after, end: line.end }];
        let hidden: Vec<_> = hidden.into_iter().filter(|span| span.start < span.end).collect();
        let end = if span.start == span.end { line.end } else { span.end };
        Some(Location::new(self.source, Span { start, end }, &hidden))
    }

    pub(super) fn location(&self, span: Span) -> Location {
        Location::new(self.source, span, self.secrets())
    }
}

fn is_block_scalar(text: &str, value: Span, key: Option<Span>) -> bool {
    let after_key = key.and_then(|key| text.get(key.end..value.end)).unwrap_or_default();
    after_key.trim_start_matches([':', ' ']).starts_with(['|', '>'])
}

/// Where `span` of a string's `value` stands in the string as it is `written`, with indentation, quotes or escapes.
///
/// The nth time that a word comes in the one is the nth time in the other, provided that both have it equally often.
pub(super) fn written_offset(value: &str, written: &str, span: Span) -> Option<usize> {
    // An empty span stands for the next character that is not blank, or else for the last.
    let is_visible = |(_, character): &(usize, char)| !character.is_whitespace();
    let next =
        value.get(span.start..)?.char_indices().map(|(at, character)| (span.start + at, character)).find(is_visible);
    let (start, first) = next.or_else(|| value.char_indices().rfind(is_visible))?;
    let word = value.get(start..span.end.max(start + first.len_utf8()).min(value.trim_end().len()))?;
    let nth = value.match_indices(word).position(|(at, _)| at == start)?;
    let found: Vec<_> = written.match_indices(word).map(|(at, _)| at).collect();
    found.get(nth).copied().filter(|_| found.len() == value.matches(word).count())
}
