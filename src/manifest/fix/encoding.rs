//! Splices in a file's own bytes, which may be UTF-16, end their lines in CR, or hold what is not valid.

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::Splice;
use crate::manifest::Source;

/// `splices` are in order.
pub(super) fn splice<'s>(source: &Source, splices: impl Iterator<Item = &'s Splice>) -> Vec<u8> {
    let bytes = source.bytes();
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let line_feed = if bytes.contains(&b'\r') && !bytes.contains(&b'\n') { "\r" } else { "\n" };

    // The length of each character in the text and in the file.
    let mut lengths: Box<dyn Iterator<Item = (usize, usize)>> = if encoding == UTF_8 {
        Box::new(bytes[mark..].utf8_chunks().flat_map(|chunk| {
            let valid = chunk.valid().chars().map(|character| (character.len_utf8(), character.len_utf8()));
            let invalid = Some(chunk.invalid().len()).filter(|length| *length > 0);
            valid.chain(invalid.map(|length| (char::REPLACEMENT_CHARACTER.len_utf8(), length)))
        }))
    } else {
        Box::new(source.text.chars().map(|character| (character.len_utf8(), 2 * character.len_utf16())))
    };
    let (mut in_text, mut in_file) = (0, mark);
    let mut advance_to = |offset: usize| {
        while in_text < offset
            && let Some((text_length, file_length)) = lengths.next()
        {
            (in_text, in_file) = (in_text + text_length, in_file + file_length);
        }
        in_file.min(bytes.len())
    };

    let (mut spliced, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for splice in splices {
        spliced.extend(&bytes[copied..advance_to(splice.start.offset)]);
        let text = splice.text.replace('\n', line_feed);
        if encoding == UTF_8 {
            spliced.extend(text.bytes());
        } else {
            let unit = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            spliced.extend(text.encode_utf16().flat_map(unit));
        }
        copied = advance_to(splice.end.offset);
    }
    spliced.extend(&bytes[copied..]);
    spliced
}
