//! A file's text, and the line and column of each byte in it.

use std::cell::OnceCell;
use std::io::{self, Read};

use super::{Problem, ProblemKind};

const MAX_FILE_BYTES: usize = 128 << 20;
/// Positions are kept this many bytes apart, so that finding one is quick even in a file that is one long line.
const CHECKPOINT_BYTES: usize = 512;

pub struct Source {
    pub name: String,
    pub text: String,
    checkpoints: OnceCell<Vec<Position>>,
}

/// Counted from 1; the column in characters.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    fn after(self, bytes: &[u8]) -> Self {
        bytes.iter().fold(self, |Self { line, column }, byte| match byte {
            b'\n' => Self { line: line + 1, column: 1 },
            0x80..=0xBF => Self { line, column },
            _ => Self { line, column: column + 1 },
        })
    }
}

impl Source {
    pub fn new(name: &str, text: String) -> Self {
        Self { name: name.to_owned(), text, checkpoints: OnceCell::new() }
    }

    pub(super) fn read(name: &str, reader: io::Result<impl Read>) -> Result<Self, Problem> {
        let unreadable = |message: String| Problem::new(ProblemKind::Unreadable, name, message);
        let mut bytes = Vec::new();
        reader
            .and_then(|reader| reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(format!("cannot read the file: {error}")))?;
        if bytes.len() > MAX_FILE_BYTES {
            let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(Problem { hint: Some("split it into several"), ..unreadable(message) });
        }
        let text = decode(bytes).map_err(|encoding| Problem {
            hint: Some("save it as UTF-8"),
            ..Problem::new(
                ProblemKind::Malformed,
                name,
                format!("the file is in {encoding}, which kubectl cannot read"),
            )
        })?;
        Ok(Self::new(name, text))
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        let bytes = self.text.as_bytes();
        let checkpoints = self.checkpoints.get_or_init(|| {
            let mut checkpoints = vec![Position { line: 1, column: 1 }];
            for (index, chunk) in bytes.chunks(CHECKPOINT_BYTES).enumerate() {
                checkpoints.push(checkpoints[index].after(chunk));
            }
            checkpoints
        });
        let index = offset / CHECKPOINT_BYTES;
        checkpoints[index].after(&bytes[index * CHECKPOINT_BYTES..offset])
    }
}

/// Like kubectl, this follows a byte-order mark and replaces what is not valid. The error names the encoding.
fn decode(mut bytes: Vec<u8>) -> Result<String, &'static str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks().0.iter().map(|pair| unit(*pair));
        char::decode_utf16(units).map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    match &bytes[..] {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => return Err("UTF-32"),
        [0xFF, 0xFE, rest @ ..] => return Ok(utf16(rest, u16::from_le_bytes)),
        [0xFE, 0xFF, rest @ ..] => return Ok(utf16(rest, u16::from_be_bytes)),
        [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..] => return Err("UTF-16 without a byte-order mark"),
        [0xEF, 0xBB, 0xBF, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    // To YAML a carriage return is a line break by itself. One byte replaces one, so that positions hold.
    for index in 0..bytes.len() {
        if bytes[index] == b'\r' && bytes.get(index + 1) != Some(&b'\n') {
            bytes[index] = b'\n';
        }
    }
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
