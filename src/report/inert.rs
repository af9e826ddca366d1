//! Keeps text from a manifest from acting on a terminal or a CI runner.
//!
//! Runners take commands from a line that starts with `::`, and from `##[`, `##vso[` or `##teamcity[` anywhere in one.
//! No format starts a line with a user's text, and the rest is escaped here.

use std::io::{self, Write};

use serde::Serialize;

use crate::model::wording::is_unsafe;

/// `text` on one line, with control characters and the start of any command written as escapes.
pub fn inert(text: &str) -> String {
    escape(
        text,
        |character, out| if character == '#' { out.push_str("\\#") } else { out.extend(character.escape_default()) },
    )
}

/// Like [`inert`], for JSON text. It uses JSON escapes, so a parser reads back the original.
pub(super) fn inert_json(json: &str) -> String {
    escape(json, |character, out| out.push_str(&format!("\\u{:04x}", u32::from(character))))
}

fn escape(text: &str, escaped: impl Fn(char, &mut String)) -> String {
    let mut out = String::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        let starts_command = || {
            let after = text[offset + 1..].trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
            text[..offset].ends_with('#') && after.starts_with('[')
        };
        // YAML has no place for the two non-characters.
        if is_unsafe(character)
            || matches!(character, '\u{fffe}' | '\u{ffff}')
            || (character == '#' && starts_command())
        {
            escaped(character, &mut out);
        } else {
            out.push(character);
        }
    }
    out
}

/// Writes `value` as inert, pretty-printed JSON, holding at most one line of the output in memory.
pub(super) fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = JsonLines { line: Vec::new(), out };
    serde_json::to_writer_pretty(&mut lines, value)?;
    lines.write_all(b"\n")
}

/// Makes JSON inert a line at a time. serde_json escapes the line feeds in strings, so a string is never split.
struct JsonLines<'o> {
    line: Vec<u8>,
    out: &'o mut dyn Write,
}

impl Write for JsonLines<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece);
            if let Some(line) = self.line.strip_suffix(b"\n") {
                writeln!(self.out, "{}", inert_json(&String::from_utf8_lossy(line)))?;
                self.line.clear();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
