//! A file's text, and the line and column of each byte in it.

use std::cell::OnceCell;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::rendered::RenderedBy;
use super::repository::template;
use super::{Problem, ProblemKind};
use crate::yaml::Span;

const MAX_FILE_BYTES: usize = 128 << 20;
/// The distance between cached positions. They make a lookup quick even in a file that is one long line.
const CHECKPOINT_BYTES: usize = 512;

pub struct Source {
    pub name: String,
    pub text: String,
    /// The file that holds the text. Absent for standard input and for what was rendered.
    pub path: Option<PathBuf>,
    /// The folder of the chart or kustomization that produced the text. `name` is then one of its input files.
    pub rendered_from: Option<String>,
    pub(super) rendered_by: Option<RenderedBy>,
    pub(super) provenance: Provenance,
    /// The text with the braces of `${NAME}` variables replaced, if it does not parse otherwise.
    unbraced: Option<String>,
    /// The original bytes, if they differ from the decoded text.
    undecoded: Option<Vec<u8>>,
    checkpoints: OnceCell<Vec<Position>>,
}

/// How a text came to be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Provenance {
    /// The user named it, so it must be a finished manifest.
    Named,
    /// It was in a folder, where templates are to be expected.
    Found,
    /// The text came from standard input, under the name of a file that is skipped.
    PassedOver,
}

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// In bytes.
    pub(super) offset: usize,
    pub line: usize,
    pub column: usize,
}

impl Position {
    fn after(mut self, bytes: &[u8]) -> Self {
        self.offset += bytes.len();
        for byte in bytes {
            match byte {
                b'\n' => {
                    self.line += 1;
                    self.column = 1;
                }
                // UTF-8 continuation bytes do not start a new column.
                0x80..=0xBF => {}
                _ => self.column += 1,
            }
        }
        self
    }
}

impl Source {
    pub fn new(name: &str, text: String) -> Self {
        Self {
            name: name.to_owned(),
            text,
            path: None,
            rendered_from: None,
            rendered_by: None,
            provenance: Provenance::Named,
            unbraced: None,
            undecoded: None,
            checkpoints: OnceCell::new(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        self.undecoded.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// The same file with other contents.
    pub fn with_bytes(&self, bytes: &[u8]) -> Result<Self, Problem> {
        let decoded = Self::decode(&self.name, bytes)?;
        Ok(Self { path: self.path.clone(), ..decoded }.with_provenance(self.provenance))
    }

    pub(super) fn held_in(self, file: &Path) -> Self {
        Self { path: Some(file.to_owned()), ..self }
    }

    pub(super) fn with_provenance(mut self, provenance: Provenance) -> Self {
        if provenance == Provenance::Found {
            self.unbraced = template::with_variables_unbraced(&self.text);
        }
        Self { provenance, ..self }
    }

    pub(super) fn rendered(self, folder: String, by: RenderedBy) -> Self {
        Self { rendered_from: Some(folder), rendered_by: Some(by), ..self }
    }

    /// The text to parse. It has the offsets of [`text`](Self::text).
    pub(super) fn yaml(&self) -> &str {
        self.unbraced.as_deref().unwrap_or(&self.text)
    }

    /// The original spelling of the string `parsed` at `span`, with the braces that [`yaml`](Self::yaml) replaced.
    pub(super) fn as_written<'t>(&'t self, parsed: &'t str, span: Span) -> &'t str {
        match self.unbraced.as_ref().and_then(|unbraced| unbraced[span.range()].find(parsed)) {
            Some(start) => &self.text[span.start + start..][..parsed.len()],
            None => parsed,
        }
    }

    /// Whether a tool may yet fill in its placeholders, as Flux does in what Kustomize has rendered.
    pub(super) fn may_be_unfinished(&self) -> bool {
        self.provenance == Provenance::Found || self.rendered_from.is_some()
    }

    pub(super) fn read(name: &str, reader: io::Result<impl Read>) -> Result<Self, Problem> {
        Self::decode(name, &read_to_limit(name, reader)?)
    }

    pub(super) fn decode(name: &str, bytes: &[u8]) -> Result<Self, Problem> {
        if bytes.len() > MAX_FILE_BYTES {
            let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(Problem {
                hint: Some("split it into several"),
                ..Problem::new(ProblemKind::Unreadable, name, message)
            });
        }
        // Like kubectl, this follows a byte-order mark and replaces what is not valid.
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.chars().take(2).any(|character| character == '\0') {
            let message = "the file is in UTF-32, or UTF-16 without a byte-order mark, which kubectl cannot read";
            let problem = Problem::new(ProblemKind::Malformed, name, message.to_owned());
            return Err(Problem { hint: Some("save it as UTF-8"), ..problem });
        }
        let text = without_lone_carriage_returns(&text);
        Ok(Self { undecoded: (text.as_bytes() != bytes).then(|| bytes.to_vec()), ..Self::new(name, text) })
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        let bytes = self.text.as_bytes();
        let checkpoints = self.checkpoints.get_or_init(|| {
            let mut checkpoints = vec![Position { offset: 0, line: 1, column: 1 }];
            for (index, chunk) in bytes.chunks(CHECKPOINT_BYTES).enumerate() {
                checkpoints.push(checkpoints[index].after(chunk));
            }
            checkpoints
        });
        let index = offset / CHECKPOINT_BYTES;
        checkpoints[index].after(&bytes[index * CHECKPOINT_BYTES..offset])
    }
}

/// Reads at most one byte more than the size limit, so that the caller can tell that a file is too large.
pub(super) fn read_to_limit(name: &str, reader: io::Result<impl Read>) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    reader
        .and_then(|reader| reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Problem::new(ProblemKind::Unreadable, name, format!("cannot read the file: {error}")))?;
    Ok(bytes)
}

/// Replaces each lone carriage return, which YAML treats as a line break, with a newline. Offsets do not change.
fn without_lone_carriage_returns(text: &str) -> String {
    let mut mended = text.to_owned();
    for (index, _) in text.match_indices('\r').filter(|(index, _)| !text[index + 1..].starts_with('\n')) {
        mended.replace_range(index..=index, "\n");
    }
    mended
}
