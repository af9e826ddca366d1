//! Expands one word: removes quotes, and substitutes and splits known variables. Any other expansion is unknown.

use std::borrow::Cow;
use std::mem::take;

use super::scope::Scope;
use super::{STEPS_PER_BYTE, UNKNOWN, is_literal};
use crate::model::budget;

/// An argument, as a program gets it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word<'t> {
    /// The whole word, or the text before its first unknown part.
    pub text: Cow<'t, str>,
    pub unknown: Option<Unknown>,
    /// Where it starts in the script, in bytes.
    pub start: usize,
}

/// The kind of expansion that makes a word unknown. Unless it is quoted, it may also produce several words, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// A variable, arithmetic, a home directory, or [`UNKNOWN`].
    Value,
    /// The output of a command.
    Output,
    /// `{a,b}`, which makes a word of each item.
    Braces,
}

impl Word<'_> {
    pub fn known(&self) -> Option<&str> {
        self.unknown.is_none().then_some(&self.text)
    }

    pub fn is(&self, text: &str) -> bool {
        self.known() == Some(text)
    }
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// The length of the variable's name that `text` starts with.
fn name_length(text: &str) -> usize {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// Whether `raw` starts like `name[index]`.
pub(super) fn has_subscript(raw: &str) -> bool {
    let length = name_length(raw);
    length > 0 && raw[length..].starts_with('[')
}

/// The two sides of `name=value`. For `name+=value`, the name keeps its `+`.
pub(super) fn assignment(raw: &str) -> Option<(&str, &str)> {
    let (name, value) = raw.split_once('=')?;
    is_name(name.strip_suffix('+').unwrap_or(name)).then_some((name, value))
}

/// Adds the words that the token `raw` becomes to `words`.
pub(super) fn expand<'t>(raw: &'t str, start: usize, scope: &Scope<'_>, words: &mut Vec<Word<'t>>) {
    if is_literal(raw) {
        return words.push(Word { text: raw.into(), unknown: None, start });
    }
    let mut expansion = Expansion::new(scope, true);
    let unknown = expansion.run(raw).err();
    for text in expansion.finished {
        words.push(Word { text: text.into(), unknown: None, start });
    }
    if unknown.is_some() || expansion.has_quotes || !expansion.text.is_empty() {
        words.push(Word { text: expansion.text.into(), unknown, start });
    }
}

/// The one text that `raw` becomes in an assignment, if all of it is known.
pub(super) fn expand_unsplit(raw: &str, scope: &Scope<'_>) -> Option<String> {
    let mut expansion = Expansion::new(scope, false);
    expansion.run(raw).ok()?;
    Some(expansion.text)
}

struct Expansion<'s, 'v> {
    scope: &'s Scope<'v>,
    /// Whether blanks in a variable and lists in braces make several words.
    splits: bool,
    finished: Vec<String>,
    /// The current word.
    text: String,
    /// Whether the current word has quotes, which make it count as a word even if it is empty.
    has_quotes: bool,
    open_brace: Option<OpenBrace>,
}

struct OpenBrace {
    /// The length of the current word before the `{`.
    offset: usize,
    /// Whether a `,` or `..` has followed the `{`, which makes it a brace expansion.
    is_list: bool,
}

impl<'s, 'v> Expansion<'s, 'v> {
    fn new(scope: &'s Scope<'v>, splits: bool) -> Self {
        Self { scope, splits, finished: Vec::new(), text: String::new(), has_quotes: false, open_brace: None }
    }

    /// Expands `raw`, and stops with an error at the first part that is unknown.
    fn run(&mut self, raw: &str) -> Result<(), Unknown> {
        if raw.starts_with('~') {
            return Err(Unknown::Value);
        }
        let mut open_quote = None;
        let mut characters = raw.chars();
        while let Some(character) = characters.next() {
            match (open_quote, character) {
                (_, UNKNOWN) => return Err(Unknown::Value),
                (Some(quote), _) if character == quote => open_quote = None,
                (Some('\''), _) => self.text.push(character),
                (None, '\'' | '"') => {
                    open_quote = Some(character);
                    self.has_quotes = true;
                }
                (_, '\\') => self.push_escaped(characters.next(), open_quote.is_some())?,
                // Outside quotes, a word has `<` or `>` only in a process substitution.
                (_, '`') | (None, '<' | '>') => return Err(Unknown::Output),
                (_, '$') => characters = self.substitute(characters.as_str(), open_quote.is_some())?.chars(),
                (None, '{' | ',' | '.' | '}') if self.splits => self.push_brace_syntax(character)?,
                _ => self.text.push(character),
            }
        }
        Ok(())
    }

    fn push_escaped(&mut self, escaped: Option<char>, in_double_quotes: bool) -> Result<(), Unknown> {
        match escaped {
            Some('\n') => {}
            Some(UNKNOWN) => return Err(Unknown::Value),
            Some(character) if !in_double_quotes || "$`\"\\".contains(character) => self.text.push(character),
            _ => {
                self.text.push('\\');
                self.text.extend(escaped);
            }
        }
        Ok(())
    }

    fn push_brace_syntax(&mut self, character: char) -> Result<(), Unknown> {
        match (character, &mut self.open_brace) {
            ('{', None) => self.open_brace = Some(OpenBrace { offset: self.text.len(), is_list: false }),
            (',', Some(brace)) => brace.is_list = true,
            ('.', Some(brace)) if self.text.ends_with('.') => brace.is_list = true,
            ('}', Some(brace)) if brace.is_list => {
                self.text = self.text.get(..brace.offset).unwrap_or_default().to_owned();
                return Err(Unknown::Braces);
            }
            _ => {}
        }
        self.text.push(character);
        Ok(())
    }

    /// Expands what follows a `$`, and returns the text after that.
    fn substitute<'r>(&mut self, rest: &'r str, in_double_quotes: bool) -> Result<&'r str, Unknown> {
        let (name, after_name) = rest.split_at(name_length(rest));
        match rest.chars().next() {
            _ if !name.is_empty() => {
                self.push_variable(name, "", in_double_quotes)?;
                Ok(after_name)
            }
            Some('{') => {
                let (inside, after_brace) = rest[1..].split_once('}').ok_or(Unknown::Value)?;
                let (name, default) = inside.split_once(":-").unwrap_or((inside, ""));
                if !is_name(name) || !is_literal(default) {
                    return Err(Unknown::Value);
                }
                self.push_variable(name, default, in_double_quotes)?;
                Ok(after_brace)
            }
            Some('(') if !rest.starts_with("((") => Err(Unknown::Output),
            Some('0'..='9' | '(' | '[' | '@' | '*' | '#' | '?' | '-' | '$' | '!') => Err(Unknown::Value),
            Some('\'' | '"') if !in_double_quotes => Err(Unknown::Value),
            _ => {
                self.text.push('$');
                Ok(rest)
            }
        }
    }

    fn push_variable(&mut self, name: &str, default: &str, in_double_quotes: bool) -> Result<(), Unknown> {
        let value = match self.scope.get(name).ok_or(Unknown::Value)? {
            "" => default,
            value => value,
        };
        // Each substitution is charged to the budget, since a short script can repeat a long value many times.
        if !budget::spend(STEPS_PER_BYTE * value.len()) || !budget::spend_bytes(value.len()) {
            return Err(Unknown::Value);
        }
        for character in value.chars() {
            match character {
                UNKNOWN => return Err(Unknown::Value),
                ' ' | '\t' | '\n' if self.splits && !in_double_quotes => {
                    if take(&mut self.has_quotes) || !self.text.is_empty() {
                        self.finished.push(take(&mut self.text));
                    }
                }
                _ => self.text.push(character),
            }
        }
        Ok(())
    }
}
