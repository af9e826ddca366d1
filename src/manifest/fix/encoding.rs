//! Applies splices to a file's own bytes, which may be UTF-16, end their lines in CR, or be invalid in places.

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::Splice;
use crate::manifest::Source;

/// Applies `splices`, which must be sorted by position, to the bytes of `source`.
pub(super) fn splice<'s>(source: &Source, splices: impl Iterator<Item = &'s Splice>) -> Vec<u8> {
    let bytes = source.bytes();
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let line_break = if bytes.contains(&b'\r') && !bytes.contains(&b'\n') { "\r" } else { "\n" };
    let widths = if encoding == UTF_8 { utf8_widths(&bytes[mark_length..]) } else { utf16_widths(&source.text) };
    let mut cursor = Cursor { widths, in_text: 0, in_file: mark_length };

    let mut spliced = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for splice in splices {
        let start = cursor.advance_to(splice.start.offset).min(bytes.len());
        spliced.extend(&bytes[copied..start]);
        let text = splice.text.replace('\n', line_break);
        if encoding == UTF_8 {
            spliced.extend(text.bytes());
        } else {
            let unit_bytes = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            spliced.extend(text.encode_utf16().flat_map(unit_bytes));
        }
        copied = cursor.advance_to(splice.end.offset).min(bytes.len());
    }
    spliced.extend(&bytes[copied..]);
    spliced
}

/// The bytes that one character takes in the decoded text and in the file.
struct Width {
    in_text: usize,
    in_file: usize,
}

type Widths<'s> = Box<dyn Iterator<Item = Width> + 's>;

fn utf8_widths(bytes: &[u8]) -> Widths<'_> {
    Box::new(bytes.utf8_chunks().flat_map(|chunk| {
        let valid = chunk.valid().chars().map(char::len_utf8).map(|length| Width { in_text: length, in_file: length });
        let replaced = Width { in_text: char::REPLACEMENT_CHARACTER.len_utf8(), in_file: chunk.invalid().len() };
        valid.chain((replaced.in_file > 0).then_some(replaced))
    }))
}

fn utf16_widths(text: &str) -> Widths<'_> {
    Box::new(text.chars().map(|character| Width { in_text: character.len_utf8(), in_file: 2 * character.len_utf16() }))
}

/// Moves through the decoded text and the file together.
struct Cursor<'s> {
    widths: Widths<'s>,
    in_text: usize,
    in_file: usize,
}

impl Cursor<'_> {
    /// Returns the offset in the file that corresponds to `offset` in the text.
    fn advance_to(&mut self, offset: usize) -> usize {
        while self.in_text < offset
            && let Some(width) = self.widths.next()
        {
            self.in_text += width.in_text;
            self.in_file += width.in_file;
        }
        self.in_file
    }
}
