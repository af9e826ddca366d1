//! Bash's grammar, by recursive descent with one token of lookahead. It gathers the simple commands as it goes.

mod compound;

use super::lexer::{Lexer, Token};
use super::scope::{Scope, declares_variables};
use super::word::{self, Word};
use super::{Command, End, Redirection, Unreadable, Variables};
use crate::model::budget;

/// The reserved words that end a list of commands.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

pub(super) fn parse<'t>(script: &'t str, variables: Variables<'_>) -> Result<Vec<Command<'t>>, Unreadable> {
    let mut parser = Parser {
        lexer: Lexer::new(script),
        token: Token::End,
        scope: Scope::new(variables),
        commands: Vec::new(),
        is_nested: false,
    };
    match parser.script() {
        Ok(()) => Ok(parser.commands),
        Err(error) if parser.lexer.is_exact => Err(error),
        Err(_) => Err(Unreadable::NotFollowed),
    }
}

struct Parser<'t, 'v> {
    lexer: Lexer<'t>,
    /// The next token to be taken.
    token: Token<'t>,
    scope: Scope<'v>,
    commands: Vec<Command<'t>>,
    is_nested: bool,
}

impl<'t> Parser<'t, '_> {
    fn script(&mut self) -> Result<(), Unreadable> {
        self.advance()?;
        self.optional_list()?;
        self.expect(Token::End)
    }

    /// Parses zero or more chains that are separated by `;`, `&` or line breaks.
    fn optional_list(&mut self) -> Result<(), Unreadable> {
        loop {
            self.skip_line_breaks()?;
            if self.is_at_end_of_list() {
                return Ok(());
            }
            let first = self.commands.len();
            self.chain()?;
            match self.token {
                Token::Operator("&") => self.end_commands_since(first, End::Background),
                Token::Operator(";" | "\n") => {}
                _ => return Ok(()),
            }
            self.advance()?;
        }
    }

    fn is_at_end_of_list(&self) -> bool {
        match self.token {
            Token::Word(word) => CLOSERS.contains(&word),
            Token::Operator(operator) => operator != "(",
            Token::Redirection(_) => false,
            Token::End => true,
        }
    }

    /// Parses a chain, which is one or more pipelines joined by `&&` or `||`.
    fn chain(&mut self) -> Result<(), Unreadable> {
        let mut before = End::Sequence;
        loop {
            let first = self.commands.len();
            self.pipeline(before)?;
            before = match self.token {
                Token::Operator("&&") => End::And,
                Token::Operator("||") => End::Or,
                _ => End::Sequence,
            };
            if before != End::And {
                self.scope.end_chain();
            }
            if before == End::Sequence {
                return Ok(());
            }
            self.end_commands_since(first, before);
            self.advance()?;
            self.skip_line_breaks()?;
        }
    }

    fn pipeline(&mut self, mut before: End) -> Result<(), Unreadable> {
        while let Token::Word(prefix @ ("!" | "time")) = self.token {
            self.advance()?;
            if prefix == "time" {
                self.take(Token::Word("-p"))?;
                self.take(Token::Word("--"))?;
            }
            if self.is_at_end_of_list() {
                return Ok(());
            }
        }
        loop {
            let first = self.commands.len();
            self.command(before)?;
            if !matches!(self.token, Token::Operator("|" | "|&")) {
                return Ok(());
            }
            before = End::Pipe;
            self.end_commands_since(first, End::Pipe);
            self.advance()?;
            self.skip_line_breaks()?;
        }
    }

    /// `before` is the operator between the previous command and this one.
    fn command(&mut self, before: End) -> Result<(), Unreadable> {
        match self.token {
            _ if self.is_at_end_of_list() => Err(Unreadable::Misplaced),
            _ if self.is_at_compound_command() => self.compound_command(),
            Token::Word("function") => self.function_with_keyword(),
            Token::Word("coproc") => Err(Unreadable::NotFollowed),
            _ => self.simple_command(before),
        }
    }

    fn simple_command(&mut self, before: End) -> Result<(), Unreadable> {
        let mut command = Command { is_nested: self.is_nested, ..Command::default() };
        let mut assignments = Vec::new();
        // The first word that is no assignment, as it is written.
        let mut program = None;
        let mut token_count = 0;
        loop {
            let start = self.lexer.token_start;
            match self.token {
                Token::Redirection(operator) => command.redirections.push(Redirection { operator, start }),
                Token::Word(raw) => {
                    // Either form can change how bash parses the rest. After `name[` it reads up to the `]` whatever
                    // lies between, and an alias can expand to anything.
                    if program.is_none() && (word::has_subscript(raw) || raw == "alias") {
                        self.lexer.is_exact = false;
                    }
                    let takes_assignments = program.is_none_or(declares_variables);
                    match word::assignment(raw) {
                        Some((name, "")) if self.lexer.is_next("(") && program.is_none_or(takes_arrays) => {
                            self.skip_array()?;
                            assignments.push((name, None));
                        }
                        Some((name, value)) if takes_assignments => {
                            assignments.push((name, self.scope.value_of(value)))
                        }
                        _ => {
                            program.get_or_insert(raw);
                            word::expand(raw, start, &self.scope, &mut command.words);
                        }
                    }
                }
                Token::Operator("(") if token_count == 1 && program.is_some() => return self.function_after_name(),
                _ => break,
            }
            token_count += 1;
            self.advance()?;
        }
        // Assignments last only if they stand alone or follow a builtin such as `export`. Those before any other
        // program apply to that program only.
        if program.is_none_or(declares_variables) {
            let is_in_subshell = matches!(self.token, Token::Operator("&" | "|" | "|&"));
            for (name, value) in assignments {
                self.scope.assign(name, value, before, self.is_nested || is_in_subshell);
            }
        }
        self.scope.run(&command);
        self.push(command)
    }

    /// Skips from the `name=` of `name=(a b)` to the closing bracket.
    fn skip_array(&mut self) -> Result<(), Unreadable> {
        self.lexer.is_exact = false;
        self.skip_to(Token::Operator(")"))
    }

    fn push(&mut self, command: Command<'t>) -> Result<(), Unreadable> {
        if !budget::spend_bytes(size_of::<Command>() + command.words.capacity() * size_of::<Word>()) {
            return Err(Unreadable::NotFollowed);
        }
        if !command.words.is_empty() {
            self.commands.push(command);
        }
        Ok(())
    }

    /// Sets the `end` of the latest command, unless no command has been added from the index `first` on.
    fn end_commands_since(&mut self, first: usize, end: End) {
        if let Some(last) = self.commands[first..].last_mut() {
            last.end = end;
        }
    }

    fn skip_to(&mut self, token: Token<'_>) -> Result<(), Unreadable> {
        while self.token != token {
            if self.token == Token::End {
                return Err(Unreadable::NotFollowed);
            }
            self.advance()?;
        }
        Ok(())
    }

    fn skip_line_breaks(&mut self) -> Result<(), Unreadable> {
        while self.take(Token::Operator("\n"))? {}
        Ok(())
    }

    fn expect(&mut self, token: Token<'_>) -> Result<(), Unreadable> {
        if self.take(token)? { Ok(()) } else { Err(Unreadable::Misplaced) }
    }

    /// Takes `token` if it is next.
    fn take(&mut self, token: Token<'_>) -> Result<bool, Unreadable> {
        let is_next = self.token == token;
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    fn advance(&mut self) -> Result<(), Unreadable> {
        self.token = self.lexer.next_token()?;
        Ok(())
    }
}

/// Whether bash allows `name=(a b)` among the arguments of `program`.
fn takes_arrays(program: &str) -> bool {
    declares_variables(program) || matches!(program, "alias" | "eval" | "let")
}
