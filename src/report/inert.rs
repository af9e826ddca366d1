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

/// The same for the inside of a JSON string, where the escapes read back as the original.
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

pub(super) fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // serde_json has escaped every line feed in a string, so those that are left are its own.
    serde_json::to_string_pretty(value)?.split('\n').try_for_each(|line| writeln!(out, "{}", inert_json(line)))
}
