//! Why a text is not YAML. No cause quotes a value, since that may be a secret.

use super::{
    BYTES_PER_EMBEDDED_VALUE, EMBEDDED_VALUES, MAX_ALIAS_FACTOR, MAX_ALIASED_BYTES, MAX_ALIASED_VALUES, MAX_DEPTH,
    MAX_EMBEDDED_BYTES,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// In bytes, on a character boundary of the text.
    pub offset: usize,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Syntax(String),
    #[error("a no-break space (U+00A0) follows a `:`, and YAML does not count it as a space")]
    NoBreakSpace,
    #[error("a tab is used for indentation")]
    Tab,
    #[error("`{{{{` starts a template expression that has not been rendered")]
    Template,
    #[error("`$` starts a variable that was not substituted")]
    Variable,
    #[error("JSON has no comments, and YAML's start with `#`")]
    JsonComment,
    #[error("the control character U+{:04X} is not allowed in YAML", u32::from(*.0))]
    ControlCharacter(char),
    #[error("a double-quoted string holds a backslash that starts no known escape")]
    Escape,
    #[error("inside brackets, an unquoted value cannot hold a `?` or start with a `:`")]
    UnquotedInBrackets,
    #[error("only a comment may follow `---` on its line")]
    Separator,
    #[error("a key must be a string, a number or a boolean")]
    Key,
    #[error("`<<` needs a mapping or a list of mappings")]
    Merge,
    #[error("the value does not fit its `!!{0}` tag")]
    Tag(&'static str),
    #[error("infinity and NaN have no JSON form")]
    NotFinite,
    #[error("an alias stands inside its own anchor")]
    Cycle,
    #[error("values are nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error(
        "aliases expand the document too far (the limits are {MAX_ALIAS_FACTOR} times its size, \
         {MAX_ALIASED_VALUES} values and {} MiB)",
        MAX_ALIASED_BYTES >> 20
    )]
    TooManyAliases,
    #[error("it is longer than {} KiB, or its aliases add more than that", MAX_EMBEDDED_BYTES >> 10)]
    TooLong,
    #[error("it holds more than {EMBEDDED_VALUES} values plus one for every {BYTES_PER_EMBEDDED_VALUE} bytes")]
    TooDense,
}

impl Cause {
    /// Whether the text is refused for a limit of this loader, so that another reader might accept it.
    pub fn is_limit(&self) -> bool {
        matches!(self, Self::TooDeep | Self::TooManyAliases | Self::TooLong | Self::TooDense)
    }

    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Tab => Some("indent with spaces"),
            Self::NoBreakSpace => Some("replace it with a plain space"),
            Self::Template => Some("render it first, as in `helm template . | anteroom check -`, or quote the value"),
            Self::Variable => Some("render the file first, as with envsubst, or quote the value"),
            Self::JsonComment => Some("remove the comment"),
            Self::Escape => Some("double the backslash, or use single quotes"),
            Self::Separator => Some("start the document on the next line"),
            Self::NotFinite | Self::UnquotedInBrackets => Some("quote the value if it is meant as text"),
            _ => None,
        }
    }
}

/// An error whose line is not yet worked out. Its offset counts from the start of one document.
#[derive(Debug)]
pub(super) struct ErrorAt {
    pub offset: usize,
    pub cause: Cause,
}

impl Cause {
    pub(super) fn at(self, offset: usize) -> ErrorAt {
        ErrorAt { offset, cause: self }
    }
}

impl ErrorAt {
    /// Works out the error's line and column. `document` starts at byte `base` and on line `first_line` of the whole
    /// text.
    pub fn locate(self, document: &str, base: usize, first_line: usize) -> Error {
        let before = &document[..document.floor_char_boundary(self.offset)];
        let on_line = before.rsplit('\n').next().unwrap_or_default();
        Error {
            line: first_line + before.matches('\n').count(),
            column: on_line.chars().count() + 1,
            offset: base + before.len(),
            cause: self.cause,
        }
    }
}
