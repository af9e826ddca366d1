//! Gathering tokens into simple commands, and following the variables that they set.

use std::cell::Cell;
use std::collections::HashMap;
use std::mem::take;

use brush_parser::Token;

use super::word::{expand, is_name};
use super::{Command, End, Variables, Word, is_literal};

/// In all, so that a short script cannot multiply a long value.
const MAX_EXPANDED: usize = 32 << 10;

/// The one command of a script that has only literal words, which needs no parser.
pub(super) fn plain(script: &str) -> Option<Command<'_>> {
    let (mut words, mut start) = (Vec::new(), 0);
    for text in script.trim_end_matches('\n').split(' ') {
        if !is_literal(text) || (words.is_empty() && (text.contains('=') || is_reserved(text))) {
            return None;
        }
        words.extend((!text.is_empty()).then_some(Word { text: text.into(), unknown: None, start }));
        start += text.len() + 1;
    }
    Some(Command { words, ..Command::default() })
}

pub(super) fn is_reserved(word: &str) -> bool {
    closer_of(word).is_some()
        || matches!(word, "then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}" | "!" | "time" | "function")
}

pub(super) fn closer_of(opener: &str) -> Option<&'static str> {
    match opener {
        "if" => Some("fi"),
        "for" | "select" | "while" | "until" => Some("done"),
        "case" => Some("esac"),
        "{" => Some("}"),
        "(" => Some(")"),
        _ => None,
    }
}

pub(super) fn of<'t>(tokens: &[Token], variables: Variables) -> Vec<Command<'t>> {
    let mut reader = Reader::default();
    let mut tokens = tokens.iter().peekable();
    while let Some(token) = tokens.next() {
        let (text, place) = (token.to_str(), token.location());
        match token {
            Token::Operator(..) if text.contains(['<', '>']) => {
                reader.current.redirection.get_or_insert(place.start.index);
                // A here-document comes as its tag, its text and its tag again.
                for _ in 0..if matches!(text, "<<" | "<<-") { 3 } else { 1 } {
                    tokens.next_if(|target| matches!(target, Token::Word(..)));
                }
            }
            Token::Operator(..) => reader.operator(text),
            Token::Word(..) => {
                let is_descriptor = text.bytes().all(|byte| byte.is_ascii_digit())
                    && tokens.peek().is_some_and(|next| {
                        next.to_str().starts_with(['<', '>']) && next.location().start.index == place.end.index
                    });
                if !is_descriptor {
                    reader.word(text, place.start.index, variables);
                }
            }
        }
    }
    reader.finish(End::Sequence);
    reader.commands
}

#[derive(Default)]
struct Reader<'t> {
    commands: Vec<Command<'t>>,
    current: Command<'t>,
    /// What closes each compound command that is open.
    closers: Vec<&'static str>,
    /// The current words are those of a `for`, `case` or `function`, and no command.
    is_header: bool,
    /// The assignments of the current command.
    pending: Vec<(String, Option<String>)>,
    assigned: HashMap<String, Option<String>>,
    /// The script has run something that may set any variable.
    is_opaque: bool,
    expanded: Cell<usize>,
}

impl Reader<'_> {
    fn operator(&mut self, operator: &str) {
        // A function's name, or a pattern of a `case`.
        self.is_header |= operator == "(" || (operator == ")" && self.closers.last() == Some(&"esac"));
        if operator == "(" {
            self.pending.iter_mut().for_each(|(_, value)| *value = None);
        }
        self.finish(match operator {
            "&&" => End::And,
            "||" => End::Or,
            "|" | "|&" => End::Pipe,
            "&" => End::Background,
            _ => End::Sequence,
        });
        self.nest(operator);
    }

    fn nest(&mut self, token: &str) {
        self.closers.pop_if(|closer| *closer == token);
        self.closers.extend(closer_of(token));
    }

    fn word(&mut self, raw: &str, start: usize, outer: Variables) {
        let is_first = self.current.words.is_empty();
        if is_reserved(raw) && (is_first || (self.is_header && matches!(raw, "{" | "do"))) {
            self.finish(End::Sequence);
            self.is_header = matches!(raw, "for" | "select" | "case" | "function");
            return self.nest(raw);
        }
        let variables = |name: &str| {
            let value = match self.assigned.get(name) {
                _ if self.is_opaque || self.expanded.get() > MAX_EXPANDED => None,
                Some(value) => value.clone(),
                None => outer(name),
            };
            value.inspect(|value| self.expanded.set(self.expanded.get() + value.len()))
        };
        let declares =
            self.current.words.first().is_some_and(|program| {
                matches!(&*program.text, "export" | "declare" | "typeset" | "local" | "readonly")
            });
        match raw.split_once('=').filter(|(name, _)| (is_first || declares) && is_name(name.trim_end_matches('+'))) {
            Some((name, value)) => {
                let value = expand(value, start, false, &variables).pop().unwrap_or_default();
                let value = value.known().filter(|_| !name.ends_with('+')).map(str::to_owned);
                self.pending.push((name.trim_end_matches('+').to_owned(), value));
            }
            None => {
                let words = expand(raw, start, true, &variables);
                self.current.words.extend(words);
            }
        }
    }

    fn finish(&mut self, end: End) {
        let command = Command { end, is_nested: !self.closers.is_empty(), ..take(&mut self.current) };
        let (is_header, program) = (take(&mut self.is_header), command.words.first().map(|word| &*word.text));
        let is_conditional = command.is_nested || self.commands.last().is_some_and(|last| last.end == End::Or);
        // Before any other program, an assignment is for that program alone.
        let lasts = matches!(program, None | Some("export" | "declare" | "typeset" | "local" | "readonly"));
        for (name, value) in take(&mut self.pending).into_iter().filter(|_| lasts) {
            self.assigned.insert(name, value.filter(|_| !is_conditional));
        }
        self.is_opaque |= matches!(program, Some("source" | "." | "eval" | "let"));
        if is_header || matches!(program, Some("read" | "unset" | "getopts" | "mapfile")) {
            self.assigned.extend(command.words.iter().map(|word| (word.text.to_string(), None)));
        }
        if !is_header && !command.words.is_empty() {
            self.commands.push(command);
        }
    }
}
