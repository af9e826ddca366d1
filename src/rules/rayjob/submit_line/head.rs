//! Before Ray 2.56, `ray job submit` weakens the quotes of an entrypoint on its way to the head's shell.

use super::Submitter;
use crate::shell::{self, Unknown, Unreadable, Word};

const KEEPS_QUOTING: &str = "submitter keeps quoting";

/// What goes wrong when the head's shell reads the line that `ray job submit` makes of the words.
pub(super) fn requoting_problem(submitter: &Submitter, words: &[&str]) -> Option<&'static str> {
    let is_operator = |word: &&str| {
        word.contains(['&', '|', ';', '<', '>']) && word.len() <= 4 && !word.contains(char::is_alphabetic)
    };
    if submitter.release.has(KEEPS_QUOTING) || words.iter().any(is_operator) {
        return None;
    }
    let line = words.iter().map(|word| as_for_windows(word)).collect::<Vec<_>>().join(" ");
    let is_script = shell::script_index(words.iter().copied()).is_some();
    // The head's shell is `sh`, which expands no braces.
    let is_changed = |word: &Word| word.unknown == Some(Unknown::Output) && !is_script;
    match shell::read(&line, &|_| None) {
        Err(Unreadable::NotFollowed) => None,
        Ok(commands)
            if commands.len() == 1
                && commands[0].redirections.is_empty()
                && !commands[0].words.iter().any(is_changed) =>
        {
            None
        }
        Ok(_) => Some(
            "this release of Ray loses some quoting when it sends the entrypoint, so the head's shell changes an argument",
        ),
        Err(_) => Some(
            "this release of Ray drops the quotes around an argument without spaces, so the head's shell rejects the command",
        ),
    }
}

/// Quotes `word` as Python's `list2cmdline` does, except in how backslashes before a quote are handled.
fn as_for_windows(word: &str) -> String {
    let escaped = word.replace("\\\"", "\\\\\"").replace('"', "\\\"");
    let last = if word.ends_with('\\') { "\\" } else { "" };
    if word.is_empty() || word.contains([' ', '\t']) { format!("\"{escaped}{last}\"") } else { escaped }
}
