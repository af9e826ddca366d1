//! Splitting a script into words and operators. The position only ever moves forward.

use super::Unreadable;
use super::here_document::HereDocument;
use super::word::is_name;

/// The deepest nesting of compound commands, quotations and substitutions, counted together. It bounds the stack.
pub(super) const MAX_DEPTH: usize = 32;

/// In both lists, an operator comes before any shorter one that is its prefix, so the longest match wins.
const OPERATORS: [&str; 12] = ["\n", ";;&", ";;", ";&", ";", "&&", "&", "||", "|&", "|", "(", ")"];
const REDIRECTIONS: [&str; 12] = ["&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];
const LINE_CONTINUATION: &str = "\\\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'t> {
    /// A word as it is written, with its quotes and substitutions.
    Word(&'t str),
    Operator(&'static str),
    /// The operator of a redirection. Its descriptor and its target have been skipped.
    Redirection(&'static str),
    End,
}

pub(super) struct Lexer<'t> {
    script: &'t str,
    position: usize,
    /// Where the latest token starts.
    pub token_start: usize,
    /// Whether every version of bash would read the script so far as this lexer did. If not, an apparent syntax error
    /// may be valid bash.
    pub is_exact: bool,
    depth: usize,
    /// The pending here-documents, whose text starts on the next line.
    here_documents: Vec<HereDocument>,
}

impl<'t> Lexer<'t> {
    pub fn new(script: &'t str) -> Self {
        let is_exact = !continues_a_token(script);
        Self { script, position: 0, token_start: 0, is_exact, depth: 0, here_documents: Vec::new() }
    }

    pub fn next_token(&mut self) -> Result<Token<'t>, Unreadable> {
        self.skip_blanks_and_comment();
        let start = self.position;
        let token = self.read_token()?;
        self.token_start = start;
        Ok(token)
    }

    /// Whether `text` comes directly after the latest token.
    pub fn is_next(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    pub fn enter(&mut self) -> Result<(), Unreadable> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Unreadable::NotFollowed) } else { Ok(()) }
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Skips the rest of a `((...))` whose first bracket has been read, and returns that text.
    pub fn skip_arithmetic(&mut self) -> Result<&'t str, Unreadable> {
        let start = self.position;
        self.skip("(");
        self.skip_to_bracket(b'(', b')', "((")?;
        // Without a second closing bracket, bash goes back and reads two subshells.
        if self.skip(")") { Ok(&self.script[start..self.position]) } else { Err(Unreadable::NotFollowed) }
    }

    fn read_token(&mut self) -> Result<Token<'t>, Unreadable> {
        if self.rest().is_empty() {
            return if self.here_documents.is_empty() { Ok(Token::End) } else { Err(Unreadable::OpenHereDocument) };
        }
        if self.is_at_word() {
            let word = self.read_word()?;
            let is_descriptor = (self.is_next("<") || self.is_next(">")) && names_a_descriptor(word);
            if !is_descriptor {
                return Ok(Token::Word(word));
            }
        }
        if let Some(operator) = self.skip_one_of(&REDIRECTIONS) {
            self.skip_target_of(operator)?;
            return Ok(Token::Redirection(operator));
        }
        let operator = self.skip_one_of(&OPERATORS).ok_or(Unreadable::NotFollowed)?;
        if operator == "\n" {
            for document in self.here_documents.drain(..) {
                self.position += document.length_in(&self.script[self.position..])?;
            }
        }
        Ok(Token::Operator(operator))
    }

    fn skip_target_of(&mut self, operator: &str) -> Result<(), Unreadable> {
        self.skip_blanks_and_comment();
        if matches!(operator, "<&" | ">&") && self.skip("-") {
            return Ok(());
        }
        if !self.is_at_word() {
            return Err(Unreadable::Misplaced);
        }
        let target = self.read_word()?;
        if matches!(operator, "<<" | "<<-") {
            self.here_documents.push(HereDocument::new(operator, target)?);
        }
        Ok(())
    }

    fn is_at_word(&self) -> bool {
        match self.rest() {
            [b'<' | b'>', b'(', ..] => true,
            [] | [b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>', ..] => false,
            _ => true,
        }
    }

    fn read_word(&mut self) -> Result<&'t str, Unreadable> {
        let start = self.position;
        while self.is_at_word() {
            if self.skip("<(") || self.skip(">(") {
                self.skip_commands("(")?;
            } else {
                self.skip_part(false)?;
            }
        }
        let word = &self.script[start..self.position];
        // With the option `extglob`, which a profile may set, the bracket belongs to a pattern.
        if self.is_next("(") && word.ends_with(['?', '*', '+', '@', '!']) {
            self.is_exact = false;
        }
        Ok(word.trim_end_matches(LINE_CONTINUATION))
    }

    /// Skips one byte, or all of the escape, quotation or substitution that starts with it.
    fn skip_part(&mut self, in_double_quotes: bool) -> Result<(), Unreadable> {
        match self.next_byte() {
            Some(b'\\') => _ = self.next_byte(),
            Some(b'\'') if !in_double_quotes => self.skip_past("'", false)?,
            Some(b'"') => self.skip_double_quotes()?,
            Some(b'`') => self.skip_past("`", true)?,
            Some(b'$') => self.skip_after_dollar(in_double_quotes)?,
            _ => {}
        }
        Ok(())
    }

    fn skip_past(&mut self, quote: &'static str, has_escapes: bool) -> Result<(), Unreadable> {
        while !self.skip(quote) {
            let byte = self.next_byte().ok_or(Unreadable::Unclosed(quote))?;
            if has_escapes && byte == b'\\' {
                self.next_byte();
            }
        }
        Ok(())
    }

    fn skip_double_quotes(&mut self) -> Result<(), Unreadable> {
        self.enter()?;
        while !self.skip("\"") {
            if self.rest().is_empty() {
                return Err(Unreadable::Unclosed("\""));
            }
            self.skip_part(true)?;
        }
        self.leave();
        Ok(())
    }

    fn skip_after_dollar(&mut self, in_double_quotes: bool) -> Result<(), Unreadable> {
        if self.is_next("((") {
            self.skip("(");
            self.skip_to_bracket(b'(', b')', "$((")
        } else if self.skip("(") {
            self.skip_commands("$(")
        } else if self.skip("{") {
            self.skip_parameter(in_double_quotes)
        } else if self.skip("[") {
            self.skip_to_bracket(b'[', b']', "$[")
        } else if !in_double_quotes && self.skip("'") {
            self.skip_past("'", true)
        } else {
            self.skip("$");
            Ok(())
        }
    }

    /// Skips the rest of a `${...}`.
    fn skip_parameter(&mut self, in_double_quotes: bool) -> Result<(), Unreadable> {
        self.enter()?;
        // Bash 5.3 reads `${ commands; }` as a command substitution.
        if matches!(self.rest(), [b' ' | b'\t' | b'\n' | b'|', ..]) {
            self.is_exact = false;
        }
        while !self.skip("}") {
            match self.rest() {
                [] => return Err(Unreadable::Unclosed("${")),
                // Shells and their releases differ on brackets and single quotes inside `${...}`.
                [b'(', ..] => self.is_exact = false,
                [b'\'', ..] | [b'$', b'\'', ..] if in_double_quotes => self.is_exact = false,
                _ => {}
            }
            self.skip_part(false)?;
        }
        self.leave();
        Ok(())
    }

    /// Skips arithmetic, up to and including the bracket that closes the one just read.
    fn skip_to_bracket(&mut self, open: u8, close: u8, opener: &'static str) -> Result<(), Unreadable> {
        self.enter()?;
        let mut open_brackets = 1;
        while open_brackets > 0 {
            match self.rest() {
                [] => return Err(Unreadable::Unclosed(opener)),
                [byte, ..] if *byte == open => open_brackets += 1,
                [byte, ..] if *byte == close => open_brackets -= 1,
                // In arithmetic, bash also counts the brackets inside a nested substitution, and this lexer does not.
                [b'$', b'{' | b'[' | b'(', ..] => self.is_exact = false,
                _ => {}
            }
            self.skip_part(false)?;
        }
        self.leave();
        Ok(())
    }

    /// Skips the rest of a command or process substitution without checking its grammar, as bash did before 5.2.
    fn skip_commands(&mut self, opener: &'static str) -> Result<(), Unreadable> {
        self.enter()?;
        if !self.here_documents.is_empty() {
            self.is_exact = false;
        }
        let mut open_brackets = 1;
        while open_brackets > 0 {
            match self.next_token() {
                Ok(Token::End) => return Err(Unreadable::Unclosed(opener)),
                Ok(Token::Operator("(")) if self.is_next("(") => _ = self.skip_arithmetic()?,
                Ok(Token::Operator("(")) => open_brackets += 1,
                Ok(Token::Operator(")")) => open_brackets -= 1,
                // The patterns of a `case` end in an unmatched `)`, so counting brackets would go wrong.
                Ok(Token::Word("case")) | Err(Unreadable::Misplaced) => return Err(Unreadable::NotFollowed),
                Ok(Token::Word("[[") | Token::Redirection("<<" | "<<-")) => self.is_exact = false,
                Ok(Token::Word(word)) if super::word::has_subscript(word) => self.is_exact = false,
                Ok(_) => {}
                Err(error) => return Err(error),
            }
        }
        self.leave();
        Ok(())
    }

    fn skip_blanks_and_comment(&mut self) {
        while self.skip_one_of(&[" ", "\t", LINE_CONTINUATION]).is_some() {}
        if self.is_next("#") {
            self.position += self.rest().iter().take_while(|byte| **byte != b'\n').count();
        }
    }

    fn skip_one_of(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.skip(text))
    }

    /// Skips `text` if it is next.
    fn skip(&mut self, text: &str) -> bool {
        let is_next = self.is_next(text);
        if is_next {
            self.position += text.len();
        }
        is_next
    }

    fn next_byte(&mut self) -> Option<u8> {
        let byte = *self.rest().first()?;
        self.position += 1;
        Some(byte)
    }

    fn rest(&self) -> &'t [u8] {
        &self.script.as_bytes()[self.position..]
    }
}

/// Whether a backslash joins two lines in the middle of a token. That may form an operator or a reserved word.
fn continues_a_token(script: &str) -> bool {
    let is_blank = |character: char| matches!(character, ' ' | '\t' | '\n');
    script.match_indices(LINE_CONTINUATION).any(|(at, _)| {
        let after = &script[at + LINE_CONTINUATION.len()..];
        !script[..at].ends_with(is_blank) && !after.starts_with(is_blank)
    })
}

/// Whether `word` can name a file descriptor, like the `2` of `2>log` or the `{log}` of `{log}>log`.
fn names_a_descriptor(word: &str) -> bool {
    let variable = word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    word.bytes().all(|byte| byte.is_ascii_digit()) || variable.is_some_and(is_name)
}
