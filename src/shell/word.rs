//! Expanding one word: quotes go, known variables are replaced and split, and the rest is unknown.

use std::borrow::Cow;
use std::mem::take;

use super::{UNKNOWN, Variables};

/// A variable may hold much, and be named often.
const MAX_VALUE: usize = 4 << 10;

/// An argument, as a program gets it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word<'t> {
    /// All of it, or what comes before the first unknown part.
    pub text: Cow<'t, str>,
    pub unknown: Option<Unknown>,
    /// Where it starts in the script, in characters.
    pub start: usize,
}

/// What keeps a word from being known. Unless it is quoted, it may also become several words, or none.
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

pub(super) fn name_length(text: &str) -> usize {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    if text.starts_with(|first: char| first.is_ascii_digit()) { 0 } else { length }
}

/// The words that the token `raw` becomes. In an assignment nothing `splits`.
pub(super) fn expand(raw: &str, start: usize, splits: bool, variables: Variables) -> Vec<Word<'static>> {
    let mut expansion = Expansion { finished: Vec::new(), text: String::new(), is_quoted: false, splits, variables };
    let unknown = expansion.run(raw).err();
    let has_last = unknown.is_some() || expansion.is_quoted || !expansion.text.is_empty();
    let finished = expansion.finished.into_iter().map(|text| Word { text: text.into(), unknown: None, start });
    finished.chain(has_last.then(|| Word { text: expansion.text.into(), unknown, start })).collect()
}

struct Expansion<'v> {
    finished: Vec<String>,
    text: String,
    /// The current word has quotes, so it counts even if it is empty.
    is_quoted: bool,
    splits: bool,
    variables: Variables<'v>,
}

impl Expansion<'_> {
    fn run(&mut self, raw: &str) -> Result<(), Unknown> {
        if raw.starts_with('~') {
            return Err(Unknown::Value);
        }
        // The quotation that is open; and for an open brace, the text's length before it and whether a comma followed.
        let (mut quote, mut brace) = (None, None::<(usize, bool)>);
        let mut characters = raw.chars();
        while let Some(character) = characters.next() {
            match (quote, character) {
                (_, UNKNOWN) => return Err(Unknown::Value),
                (Some(open), _) if character == open => quote = None,
                (Some('\''), _) => self.text.push(character),
                (None, '\'' | '"') => (quote, self.is_quoted) = (Some(character), true),
                (_, '\\') => match characters.next() {
                    Some('\n') => {}
                    Some(UNKNOWN) => return Err(Unknown::Value),
                    Some(next) if quote.is_none() || "$`\"\\".contains(next) => self.text.push(next),
                    next => self.text.extend(Some('\\').into_iter().chain(next)),
                },
                (_, '`') => return Err(Unknown::Output),
                (_, '$') => characters = self.substitute(characters.as_str(), quote.is_some())?.chars(),
                (None, '{' | ',' | '.' | '}') if self.splits => {
                    match (character, &mut brace) {
                        ('{', None) => brace = Some((self.text.len(), false)),
                        (',', Some((_, is_list))) => *is_list = true,
                        ('.', Some((_, is_list))) if self.text.ends_with('.') => *is_list = true,
                        ('}', Some((before, true))) => {
                            self.text = self.text.get(..*before).unwrap_or_default().to_owned();
                            return Err(Unknown::Braces);
                        }
                        _ => {}
                    }
                    self.text.push(character);
                }
                _ => self.text.push(character),
            }
        }
        Ok(())
    }

    /// Expands what follows a `$`, and returns the text after that.
    fn substitute<'r>(&mut self, rest: &'r str, is_in_quotes: bool) -> Result<&'r str, Unknown> {
        let (name, default, after) = match rest.chars().next() {
            Some('(') if !rest.starts_with("((") => return Err(Unknown::Output),
            Some('{') => {
                let (inside, after) = rest[1..].split_once('}').ok_or(Unknown::Value)?;
                let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, or)| (name, Some(or)));
                (name, default, after)
            }
            _ if name_length(rest) > 0 => (&rest[..name_length(rest)], None, &rest[name_length(rest)..]),
            Some('0'..='9' | '(' | '[' | '@' | '*' | '#' | '?' | '-' | '$' | '!') => return Err(Unknown::Value),
            Some('\'' | '"') if !is_in_quotes => return Err(Unknown::Value),
            _ => {
                self.text.push('$');
                return Ok(rest);
            }
        };
        if !is_name(name) || !default.is_none_or(super::is_literal) {
            return Err(Unknown::Value);
        }
        let value = (self.variables)(name).filter(|value| value.len() <= MAX_VALUE).ok_or(Unknown::Value)?;
        for character in default.filter(|_| value.is_empty()).unwrap_or(&value).chars() {
            match character {
                UNKNOWN => return Err(Unknown::Value),
                ' ' | '\t' | '\n' if self.splits && !is_in_quotes => {
                    if take(&mut self.is_quoted) || !self.text.is_empty() {
                        self.finished.push(take(&mut self.text));
                    }
                }
                _ => self.text.push(character),
            }
        }
        Ok(after)
    }
}
