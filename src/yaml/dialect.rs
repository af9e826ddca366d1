//! Where kubectl's YAML 1.1 reader and our YAML 1.2 parser differ in syntax.

use granit_parser::{ErrorKind, Options, ScanError};

use super::error::ErrorAt;
use super::{Cause, MAX_DEPTH};
use crate::model::placeholder;

/// Stands in for the two bytes of `\'`. Unicode assigns no character to it.
pub(super) const ESCAPED_APOSTROPHE: &str = "\u{378}";

/// Stands in for the dash of `[python, -]`, which is then taken from the original text.
pub(super) const LONE_DASH: &str = "_";

const MAX_PLACEHOLDERS_ON_LINE: usize = 16;

pub(super) fn options(ends_last_line: bool) -> Options {
    granit_parser::options! {
        emit_comments: false,
        bom_inside_document_as_content: true,
        block_scalar_eof_without_line_feed: !ends_last_line,
        flow_nesting_limit: MAX_DEPTH,
        block_nesting_limit: MAX_DEPTH,
    }
}

fn is_unprintable(character: char) -> bool {
    match character {
        '\t' | '\n' | '\r' | '\u{85}' => false,
        '\u{fffe}' | '\u{ffff}' => true,
        _ => character.is_control(),
    }
}

pub(super) fn refuse_control_characters(text: &str) -> Result<(), ErrorAt> {
    match text.char_indices().find(|&(_, character)| is_unprintable(character)) {
        Some((offset, character)) => Err(Cause::ControlCharacter(character).at(offset)),
        None => Ok(()),
    }
}

/// JSON's strings may hold characters that YAML's may not. This blanks them out, keeping every offset.
pub(super) fn blank_unprintable(json: &str) -> Option<String> {
    let mut found = json.match_indices(is_unprintable).peekable();
    found.peek()?;
    let mut blanked = json.to_owned();
    for (offset, character) in found {
        blanked.replace_range(offset..offset + character.len(), &"___"[..character.len()]);
    }
    Some(blanked)
}

/// The offset and letter of each escape in the double-quoted scalar that `text` starts with.
fn escapes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut bytes = text.bytes().enumerate().skip(1);
    std::iter::from_fn(move || match bytes.find(|(_, byte)| matches!(byte, b'"' | b'\\'))? {
        (offset, b'\\') => Some((offset, bytes.next()?.1)),
        _ => None,
    })
}

/// Finds an escape that only JSON and YAML 1.2 have: `\/`, or half of a surrogate pair.
pub(super) fn newer_escape(quoted: &str) -> Option<usize> {
    let surrogate = |offset: usize| {
        let code = quoted.get(offset + 2..offset + 6).and_then(|hex| u16::from_str_radix(hex, 16).ok());
        matches!(code, Some(0xD800..=0xDFFF))
    };
    escapes(quoted).find(|&(offset, letter)| letter == b'/' || letter == b'u' && surrogate(offset)).map(|found| found.0)
}

/// Finds a tab that indents, or follows a dash, in `gap`: what stands between two values outside brackets.
///
/// Lines right after an unquoted scalar might continue it, so there a tab is fine from column `continuation` on.
pub(super) fn indenting_tab(gap: &str, starts_line: bool, mut continuation: Option<usize>) -> Option<usize> {
    let mut start = 0;
    for line in gap.split_inclusive('\n') {
        if start > 0 || starts_line {
            let column = line.len() - line.trim_start_matches([' ', '-']).len();
            if line[column..].starts_with('\t') && continuation.is_none_or(|from| column < from) {
                return Some(start + column);
            }
        }
        if !line.trim().is_empty() {
            continuation = None;
        }
        start += line.len();
    }
    None
}

/// Rewrites syntax that only kubectl's YAML 1.1 reader accepts, keeping every offset. Returns `None` for a real error.
pub(super) fn repair(text: &str, error: &ScanError) -> Option<String> {
    let offset = error.marker().byte_offset()?;
    let rest = text.get(offset..)?;
    let mut repaired = text.to_owned();
    if rest.starts_with('#') {
        // A comment right after a quote or a bracket.
        let length = rest.find(['\r', '\n']).unwrap_or(rest.len());
        repaired.replace_range(offset..offset + length, &" ".repeat(length));
    } else if *error.kind() == ErrorKind::PlainScalarStartsWithDashFlowIndicator && rest.starts_with('-') {
        repaired.replace_range(offset..=offset, LONE_DASH);
    } else if *error.kind() == ErrorKind::UnknownQuotedScalarEscape && rest.starts_with('"') {
        for (escape, _) in escapes(rest).filter(|&(_, letter)| letter == b'\'') {
            repaired.replace_range(offset + escape..offset + escape + 2, ESCAPED_APOSTROPHE);
        }
    }
    (repaired != text).then_some(repaired)
}

/// Names the likely cause of a syntax error. `parsed` is where the last good value ended.
pub(super) fn explain(text: &str, parsed: usize, error: &ScanError) -> ErrorAt {
    let offset = text.floor_char_boundary(error.marker().byte_offset().unwrap_or(parsed));
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = text[offset..].find('\n').map_or(text.len(), |newline| offset + newline);
    let suspect = line_start(text.floor_char_boundary(parsed.min(offset)));
    let line = &text[line_start(offset)..line_end];
    let syntax = |cause: &str| Cause::Syntax(cause.to_owned()).at(offset);

    if *error.kind() == ErrorKind::RecursionLimitExceeded {
        return Cause::TooDeep.at(offset);
    }
    if let Some((cause, at)) = breaking_placeholder(&text[suspect..line_end]) {
        return cause.at(suspect + at);
    }
    if let Some(tab) = line[..line.len() - line.trim_start().len()].find('\t') {
        return Cause::Tab.at(line_start(offset) + tab);
    }
    // A no-break space after a colon makes the line one long value that runs into the next key, so search the previous
    // line too.
    let line_before = line_start(suspect.saturating_sub(1));
    if let Some(colon) = text[line_before..line_end].find(":\u{a0}") {
        return Cause::NoBreakSpace.at(line_before + colon + 1);
    }
    match error.kind() {
        _ if line.starts_with("```") => syntax("a Markdown code fence is not YAML"),
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabAtBlockScalarStart
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar => Cause::Tab.at(offset),
        ErrorKind::UnknownQuotedScalarEscape => Cause::Escape.at(offset),
        ErrorKind::UnknownAnchor => {
            syntax("this alias names no anchor before it in the document; a text that starts with `*` needs quotes")
        }
        ErrorKind::SimpleKeyExpected if line.trim_start().starts_with('$') => Cause::Variable.at(offset),
        ErrorKind::SimpleKeyExpected => syntax("a key lacks the `:` and space after it"),
        ErrorKind::MappingValueNotAllowed => {
            syntax("a `:` stands inside a value; the line is indented too far, or the value needs quotes")
        }
        ErrorKind::ExpectedBlockMappingKey | ErrorKind::ExpectedBlockSequenceEntry => {
            syntax("this is not indented like the keys or list items before it")
        }
        _ => Cause::Syntax(error.info()).at(offset),
    }
}

/// Finds a template placeholder that breaks the YAML syntax. A placeholder inside a string or a comment is harmless.
fn breaking_placeholder(lines: &str) -> Option<(Cause, usize)> {
    let mut line_start = 0;
    for line in lines.split_inclusive('\n') {
        // Looking back from each of a long line's placeholders would be quadratic.
        for found in placeholder::find(line).take(MAX_PLACEHOLDERS_ON_LINE) {
            let (before, written) = line.split_at(found.range.start);
            let before = before.trim();
            if before.contains('#') || before.matches(['"', '\'']).count() % 2 == 1 {
                continue;
            }
            if written.starts_with("{{") && (before.is_empty() || before.ends_with([':', '-'])) {
                return Some((Cause::Template, line_start + found.range.start));
            }
            if written.starts_with("${") && (before.is_empty() || before.replace("${", "").contains(['{', '['])) {
                return Some((Cause::Variable, line_start + found.range.start));
            }
        }
        line_start += line.len();
    }
    None
}

/// Finds the `//` or `/*` at which `text` stops being JSON.
pub(super) fn json_comment(text: &str) -> Option<usize> {
    let error = serde_json::from_str::<serde::de::IgnoredAny>(text).err()?;
    let lines = text.split_inclusive('\n').take(error.line().checked_sub(1)?);
    let offset = lines.map(str::len).sum::<usize>() + error.column().checked_sub(1)?;
    matches!(text.get(offset..offset + 2)?, "//" | "/*").then_some(offset)
}
