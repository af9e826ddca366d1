//! Finding the end of a here-document.

use super::{Unreadable, is_literal};

pub(super) struct HereDocument {
    delimiter: String,
    /// Whether the operator is `<<-`, which strips leading tabs.
    strips_tabs: bool,
    /// The delimiter has no quotes, so a backslash at the end of a line joins it to the next.
    joins_lines: bool,
}

impl HereDocument {
    /// Starts a here-document whose delimiter is written as `word`. Only a plain delimiter is supported, quoted or not.
    pub fn new(operator: &str, word: &str) -> Result<Self, Unreadable> {
        let inside = |quote: char| word.strip_prefix(quote)?.strip_suffix(quote);
        let unquoted = inside('\'').or(inside('"')).or(word.strip_prefix('\\'));
        let delimiter = unquoted.unwrap_or(word);
        if !is_literal(delimiter) {
            return Err(Unreadable::NotFollowed);
        }
        Ok(Self { delimiter: delimiter.to_owned(), strips_tabs: operator == "<<-", joins_lines: unquoted.is_none() })
    }

    /// The length in bytes of the here-document at the start of `text`, including the delimiter's line.
    pub fn length_in(&self, text: &str) -> Result<usize, Unreadable> {
        let mut length = 0;
        let mut is_joined = false;
        for line in text.split_inclusive('\n') {
            length += line.len();
            let mut content = line.trim_end_matches('\n');
            if self.strips_tabs {
                content = content.trim_start_matches('\t');
            }
            if content == self.delimiter {
                return if is_joined { Err(Unreadable::NotFollowed) } else { Ok(length) };
            }
            is_joined = self.joins_lines && content.ends_with('\\');
        }
        Err(Unreadable::OpenHereDocument)
    }
}
