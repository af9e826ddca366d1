//! What bash makes of a script, without running any of it.
//!
//! brush-parser finds the tokens and judges the grammar. Its time and its stack grow faster than its input, so whatever
//! is long is left unread, and the grammar is asked only where that is cheap.

mod commands;
#[cfg(test)]
mod tests;
mod word;

use std::borrow::Cow;
use std::cell::Cell;

use brush_parser::{ParseError, ParserOptions, Token, TokenizerError};

pub use word::{Unknown, Word};

/// Stands in a script for text that is not known, such as a value from a Secret.
pub const UNKNOWN: char = '\u{fffc}';

const MAX_BYTES: usize = 64 << 10;
const MAX_TOKENS: usize = 4_000;
/// Of those that may hold others, since the tokenizer recurses into each.
const MAX_SUBSTITUTIONS: usize = 32;
const MAX_GRAMMAR_STEPS: usize = 8_000;

/// The value of a variable, if it is known.
pub type Variables<'v> = &'v dyn Fn(&str) -> Option<String>;

/// A simple command, without its redirections and the assignments before it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Command<'t> {
    pub words: Vec<Word<'t>>,
    pub end: End,
    /// It lies in a condition, a loop, a function or brackets.
    pub is_nested: bool,
    /// Where its first redirection starts, in characters.
    pub redirection: Option<usize>,
}

impl Command<'_> {
    /// The file name of its program, or nothing if that is unknown.
    pub fn program(&self) -> &str {
        self.words.first().and_then(Word::known).and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    pub fn into_owned(self) -> Command<'static> {
        let words = self.words.into_iter().map(|word| Word {
            text: word.text.into_owned().into(),
            unknown: word.unknown,
            start: word.start,
        });
        Command { words: words.collect(), end: self.end, is_nested: self.is_nested, redirection: self.redirection }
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

/// Why a script has no commands to show. Positions are in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// A quotation or substitution is never closed.
    Unclosed { opener: &'static str, at: Option<usize> },
    /// Bash's grammar does not allow what stands here or, with no position, the script's end.
    Misplaced { at: Option<usize> },
    /// A here-document has no end, so it takes the rest of the script.
    OpenHereDocument,
    /// It is past a limit, and may well be sound.
    TooComplex,
}

/// Reads the scripts of one object, which share its limits.
#[derive(Default)]
pub struct Shell {
    bytes: Cell<usize>,
    tokens: Cell<usize>,
    grammar_steps: Cell<usize>,
}

impl Shell {
    /// The simple commands of `script`, in the order in which they are written. Bash may still refuse a script with
    /// many compound commands.
    pub fn read<'t>(&self, script: &'t str, variables: Variables) -> Result<Vec<Command<'t>>, Unreadable> {
        if let Some(command) = Some(script).filter(|script| script.len() <= MAX_BYTES).and_then(commands::plain) {
            return Ok(Vec::from_iter((!command.words.is_empty()).then_some(command)));
        }
        spend(&self.bytes, script.len(), MAX_BYTES)?;
        if compound_substitutions(script) > MAX_SUBSTITUTIONS {
            return Err(Unreadable::TooComplex);
        }
        let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
        let tokens = brush_parser::uncached_tokenize_str(script, &options.tokenizer_options()).map_err(unclosed)?;
        spend(&self.tokens, tokens.len(), MAX_TOKENS)?;
        let commands = commands::of(&tokens, variables);
        let steps = grammar_steps(&tokens).saturating_add(self.grammar_steps.get());
        if steps > MAX_GRAMMAR_STEPS || tokens.iter().any(is_beyond_the_grammar) || has_misread_form(&tokens) {
            return Ok(commands);
        }
        self.grammar_steps.set(steps);
        match brush_parser::parse_tokens(&tokens, &options) {
            Ok(_) => Ok(commands),
            Err(ParseError::ParsingNear(position)) => Err(Unreadable::Misplaced { at: Some(position.index) }),
            Err(_) => Err(Unreadable::Misplaced { at: None }),
        }
    }
}

fn spend(spent: &Cell<usize>, amount: usize, limit: usize) -> Result<(), Unreadable> {
    spent.set(spent.get().saturating_add(amount));
    if spent.get() > limit { Err(Unreadable::TooComplex) } else { Ok(()) }
}

/// How many substitutions hold more than a name.
fn compound_substitutions(script: &str) -> usize {
    let is_compound = |after: &&str| match after.split_at_checked(1) {
        Some(("{", inside)) => !inside[word::name_length(inside)..].starts_with('}'),
        Some((opener, _)) => matches!(opener, "(" | "["),
        None => false,
    };
    script.split('$').skip(1).filter(is_compound).count()
}

/// The grammar tries each level of nesting twice. Every word that could open one counts, wherever it stands, since
/// only the grammar can tell which do.
fn grammar_steps(tokens: &[Token]) -> usize {
    let openers = tokens.iter().filter(|token| commands::closer_of(token.to_str()).is_some());
    openers.fold(tokens.len(), |steps, _| steps.saturating_mul(2))
}

/// Forms that brush-parser lacks or reads otherwise than bash, and those whose depth [`grammar_steps`] does not see:
/// `[[`, `coproc`, and the brackets inside an index.
fn is_beyond_the_grammar(token: &Token) -> bool {
    let text = token.to_str();
    let index = after_name(text).and_then(|rest| rest.strip_prefix('['));
    matches!(text, "select" | "shopt" | "alias" | "case" | "coproc" | "[[" | "<<" | "<<-")
        || index.is_some_and(|index| index.contains(['[', '(', '$', '`']))
}

/// Forms of several tokens that bash takes, and that brush-parser refuses or panics on.
fn has_misread_form(tokens: &[Token]) -> bool {
    let has = |text| tokens.iter().any(|token| token.to_str() == text);
    let is_misread = |[first, second]: &[Token; 2]| match (first.to_str(), second.to_str()) {
        ("<" | ">", "(") => true,
        (number, next) if next.starts_with(['<', '>']) => {
            number.bytes().all(|byte| byte.is_ascii_digit()) && number.parse::<i32>().is_err()
        }
        // The parser reads an array's bracket as bash does.
        (_, "(") => false,
        (word, next) => {
            after_name(word).is_some_and(|rest| rest.starts_with(['=', '+', '['])) && commands::is_reserved(next)
        }
    };
    (has("for") && (has("{") || has(";;"))) || tokens.array_windows().any(is_misread)
}

/// What follows the name that `text` starts with, if it starts with one.
fn after_name(text: &str) -> Option<&str> {
    let (name, rest) = text.split_at(word::name_length(text));
    (!name.is_empty()).then_some(rest)
}

fn unclosed(error: TokenizerError) -> Unreadable {
    let (opener, at) = match error {
        TokenizerError::UnterminatedSingleQuote(at) | TokenizerError::UnterminatedAnsiCQuote(at) => ("'", Some(at)),
        TokenizerError::UnterminatedDoubleQuote(at) => ("\"", Some(at)),
        TokenizerError::UnterminatedBackquote(at) => ("`", Some(at)),
        TokenizerError::UnterminatedVariable => ("${", None),
        TokenizerError::UnterminatedCommandSubstitution | TokenizerError::UnterminatedExpansion => ("$(", None),
        TokenizerError::UnterminatedHereDocuments(..) => return Unreadable::OpenHereDocument,
        // Bash forgives a last backslash.
        _ => return Unreadable::TooComplex,
    };
    Unreadable::Unclosed { opener, at: at.map(|position| position.index) }
}

/// Whether bash reads `text` as just that, wherever in a word it stands.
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
