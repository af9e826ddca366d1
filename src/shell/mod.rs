//! What bash makes of a script, without running any of it.
//!
//! One pass reads each byte once, to a bounded depth. It follows only what the rules need: the simple commands, their
//! words, and whether bash refuses the script. Where it cannot be sure of a mistake, it reports none.

mod here_document;
mod lexer;
mod parser;
mod scope;
#[cfg(test)]
mod tests;
mod word;

use std::borrow::Cow;

pub use word::{Unknown, Word};

use crate::model::budget;

/// Stands in a script for text that is not known, such as a value from a Secret.
pub const UNKNOWN: char = '\u{fffc}';

/// The longest argument or environment variable with which Linux starts a program.
pub const MAX_ARGUMENT_BYTES: usize = 128 << 10;
/// The cost to the review's budget of reading one byte of a script.
const STEPS_PER_BYTE: usize = 8;

/// Looks up a variable that a script inherits, and returns its value if that is known.
pub type Variables<'v> = &'v dyn Fn(&str) -> Option<&'v str>;

/// A simple command, without the assignments before it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Command<'t> {
    pub words: Vec<Word<'t>>,
    pub end: End,
    /// Whether the command is inside a conditional, a loop, a function, a subshell or braces.
    pub is_nested: bool,
    pub redirections: Vec<Redirection>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Redirection {
    /// Such as `>` or `>&`.
    pub operator: &'static str,
    /// Where it starts in the script, in bytes.
    pub start: usize,
}

impl Command<'_> {
    /// The file name of the command's program, or an empty string if it is unknown.
    pub fn program(&self) -> &str {
        self.words.first().and_then(Word::known).and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    pub fn into_owned(self) -> Command<'static> {
        let words = self.words.into_iter().map(|word| Word {
            text: word.text.into_owned().into(),
            unknown: word.unknown,
            start: word.start,
        });
        Command { words: words.collect(), end: self.end, is_nested: self.is_nested, redirections: self.redirections }
    }
}

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    /// `;`, a line break, a closing bracket or nothing.
    #[default]
    Sequence,
    And,
    Or,
    Pipe,
    Background,
}

/// Why the commands of a script could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// A quotation or substitution is never closed. Holds the text that opens it.
    Unclosed(&'static str),
    /// Bash's grammar does not allow a token, or the script's end, where it stands.
    Misplaced,
    /// A here-document has no end, so it takes the rest of the script.
    OpenHereDocument,
    /// The script exceeds a limit or uses syntax that this reader does not support. It may still be valid bash.
    NotFollowed,
}

/// The simple commands of `script`, in the order in which they are written. Those in substitutions are left out.
pub fn read<'t>(script: &'t str, variables: Variables<'_>) -> Result<Vec<Command<'t>>, Unreadable> {
    budget::for_one_review(|| {
        if script.len() > MAX_ARGUMENT_BYTES || !budget::spend(STEPS_PER_BYTE * script.len()) {
            return Err(Unreadable::NotFollowed);
        }
        parser::parse(script, variables)
    })
}

/// Whether `text` has no characters that are special to bash, so that it needs no quoting anywhere in a word.
pub fn is_literal(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:,=@%+^".contains(&byte))
}

/// `text` as one word that bash leaves as it is.
pub fn quote(text: &str) -> Cow<'_, str> {
    if is_literal(text) && !text.is_empty() { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")).into() }
}

/// Whether `program` is the name or the path of a shell.
pub fn is_shell(program: &str) -> bool {
    matches!(program.rsplit('/').next(), Some("sh" | "bash" | "dash" | "ash" | "zsh"))
}

/// The index of the script in a command line such as `bash -lc -- SCRIPT`.
pub fn script_index<'w>(words: impl IntoIterator<Item = &'w str>) -> Option<usize> {
    let mut words = words.into_iter().enumerate();
    words.next().filter(|(_, program)| is_shell(program))?;
    let mut is_inline = false;
    while let Some((index, word)) = words.next() {
        match word.strip_prefix(['-', '+']) {
            Some("-") => return words.next().filter(|_| is_inline).map(|(index, _)| index),
            Some(long) if long.starts_with('-') => {}
            Some(letters) => {
                is_inline |= letters.contains('c');
                if letters.contains(['o', 'O']) {
                    words.next();
                }
            }
            None => return is_inline.then_some(index),
        }
    }
    None
}
