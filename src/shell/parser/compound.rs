//! Conditions, loops, brackets and functions.

use std::mem::replace;

use super::Parser;
use crate::shell::lexer::Token;
use crate::shell::{Command, Unreadable, Word};

impl<'t> Parser<'t, '_> {
    pub(super) fn is_at_compound_command(&self) -> bool {
        matches!(
            self.token,
            Token::Operator("(") | Token::Word("{" | "[[" | "if" | "while" | "until" | "for" | "select" | "case")
        )
    }

    pub(super) fn compound_command(&mut self) -> Result<(), Unreadable> {
        match self.token {
            Token::Operator("(") if self.lexer.is_next("(") => {
                self.push_test("((")?;
                self.arithmetic()?;
            }
            Token::Word("[[") => {
                self.push_test("[[")?;
                self.conditional_expression()?;
            }
            _ => self.nested_commands()?,
        }
        while let Token::Redirection(_) = self.token {
            self.advance()?;
        }
        Ok(())
    }

    /// Parses `function name`, with or without `()`, and then the body.
    pub(super) fn function_with_keyword(&mut self) -> Result<(), Unreadable> {
        self.advance()?;
        self.any_word()?;
        if self.token != Token::Operator("(") {
            return self.function_body();
        }
        // The `(` is read as the start of `()`, but it could also open a subshell that is the body.
        self.lexer.is_exact = false;
        self.function_after_name()
    }

    pub(super) fn function_after_name(&mut self) -> Result<(), Unreadable> {
        self.expect(Token::Operator("("))?;
        self.expect(Token::Operator(")"))?;
        self.function_body()
    }

    fn function_body(&mut self) -> Result<(), Unreadable> {
        self.skip_line_breaks()?;
        if self.is_at_compound_command() { self.compound_command() } else { Err(Unreadable::Misplaced) }
    }

    fn nested_commands(&mut self) -> Result<(), Unreadable> {
        self.lexer.enter()?;
        let was_nested = replace(&mut self.is_nested, true);
        let opener = self.token;
        self.advance()?;
        match opener {
            Token::Word("{") => self.list_until(Token::Word("}"))?,
            Token::Word("if") => self.after_if()?,
            Token::Word("while" | "until") => {
                self.list_until(Token::Word("do"))?;
                self.list_until(Token::Word("done"))?;
            }
            Token::Word("for" | "select") => self.after_for()?,
            Token::Word("case") => self.after_case()?,
            _ => self.list_until(Token::Operator(")"))?,
        }
        self.is_nested = was_nested;
        self.lexer.leave();
        Ok(())
    }

    fn after_if(&mut self) -> Result<(), Unreadable> {
        loop {
            self.list_until(Token::Word("then"))?;
            self.list()?;
            if !self.take(Token::Word("elif"))? {
                break;
            }
        }
        if self.take(Token::Word("else"))? {
            self.list()?;
        }
        self.expect(Token::Word("fi"))
    }

    fn after_for(&mut self) -> Result<(), Unreadable> {
        if self.token == Token::Operator("(") && self.lexer.is_next("(") {
            self.arithmetic()?;
        } else {
            let variable = self.any_word()?;
            self.scope.forget(variable);
            self.skip_line_breaks()?;
            if self.take(Token::Word("in"))? {
                while let Token::Word(_) = self.token {
                    self.advance()?;
                }
            }
        }
        self.take(Token::Operator(";"))?;
        self.skip_line_breaks()?;
        if self.take(Token::Word("{"))? {
            return self.list_until(Token::Word("}"));
        }
        self.expect(Token::Word("do"))?;
        self.list_until(Token::Word("done"))
    }

    fn after_case(&mut self) -> Result<(), Unreadable> {
        self.any_word()?;
        self.skip_line_breaks()?;
        self.expect(Token::Word("in"))?;
        self.skip_line_breaks()?;
        while !self.take(Token::Word("esac"))? {
            self.take(Token::Operator("("))?;
            self.any_word()?;
            while self.take(Token::Operator("|"))? {
                self.any_word()?;
            }
            self.expect(Token::Operator(")"))?;
            self.optional_list()?;
            if !matches!(self.token, Token::Operator(";;" | ";&" | ";;&")) {
                return self.expect(Token::Word("esac"));
            }
            self.advance()?;
            self.skip_line_breaks()?;
        }
        Ok(())
    }

    fn arithmetic(&mut self) -> Result<(), Unreadable> {
        let expression = self.lexer.skip_arithmetic()?;
        for name in expression.split(|character: char| !character.is_ascii_alphanumeric() && character != '_') {
            self.scope.forget(name);
        }
        self.advance()
    }

    /// Skips a `[[ ... ]]` without parsing it, since it has its own grammar and tokens.
    fn conditional_expression(&mut self) -> Result<(), Unreadable> {
        self.lexer.is_exact = false;
        self.skip_to(Token::Word("]]"))?;
        self.advance()
    }

    /// Records a `((...))` or `[[ ... ]]` test as a command, since later commands may depend on its result.
    fn push_test(&mut self, opener: &'static str) -> Result<(), Unreadable> {
        let word = Word { text: opener.into(), unknown: None, start: self.lexer.token_start };
        self.push(Command { words: vec![word], is_nested: self.is_nested, ..Command::default() })
    }

    fn list_until(&mut self, closer: Token<'_>) -> Result<(), Unreadable> {
        self.list()?;
        self.expect(closer)
    }

    fn list(&mut self) -> Result<(), Unreadable> {
        self.skip_line_breaks()?;
        if self.is_at_end_of_list() { Err(Unreadable::Misplaced) } else { self.optional_list() }
    }

    fn any_word(&mut self) -> Result<&'t str, Unreadable> {
        let Token::Word(word) = self.token else { return Err(Unreadable::Misplaced) };
        self.advance()?;
        Ok(word)
    }
}
