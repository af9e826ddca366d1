//! A pull reader for JSON, on the path of every review.
//!
//! serde_json spends more on a review than the TLS and HTTP around it, mostly on starting and ending short strings.
//! This reader accepts the same texts (a property test and a fuzzer compare the two), and leaves the hard parts to
//! it: numbers, and strings with escapes.

use std::borrow::Cow;

/// Levels of lists and objects. The deepest real review has 27, in its `managedFields`.
pub const MAX_DEPTH: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} at byte {offset}")]
pub struct Error {
    pub offset: usize,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("it ends too early")]
    Truncated,
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("a string is malformed")]
    String,
    #[error("it is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

/// What the next value is, going by its first character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Object,
    List,
    String,
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
}

impl From<&serde_json::Number> for Scalar {
    fn from(number: &serde_json::Number) -> Self {
        let float = number.as_f64().unwrap_or_default();
        match number.as_i64() {
            Some(integer) => Self::Integer(integer),
            // The API server reads `2.0` as the integer 2.
            None if float.fract() == 0.0 && float.abs() < i64::MAX as f64 => Self::Integer(float as i64),
            None => Self::Float(float),
        }
    }
}

pub struct Reader<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, depth: 0 }
    }

    /// The bytes that are yet to be read.
    pub fn remaining(&self) -> usize {
        self.text.len() - self.at
    }

    #[inline]
    pub fn peek(&mut self) -> Token {
        match self.peek_byte() {
            b'"' => Token::String,
            b'{' => Token::Object,
            b'[' => Token::List,
            _ => Token::Scalar,
        }
    }

    /// Reads an object. `member` is given each key, and must read its value.
    #[inline]
    pub fn object(
        &mut self,
        mut member: impl FnMut(&mut Self, Cow<'a, str>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.sequence(Token::Object, |reader| {
            let key = reader.string()?;
            reader.expect(b':', "a colon")?;
            member(reader, key)
        })
    }

    /// Reads a list. `item` must read one value each time.
    #[inline]
    pub fn list(&mut self, item: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.sequence(Token::List, item)
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<Cow<'a, str>, Error> {
        self.expect(b'"', "a string")?;
        let start = self.at;
        if self.pass_plain_text() == b'"' {
            self.at += 1;
            return Ok(Cow::Borrowed(&self.text[start..self.at - 1]));
        }
        self.pass_rest_of_string()?;
        serde_json::from_str(&self.text[start - 1..self.at]).map(Cow::Owned).map_err(|_| self.error(Problem::String))
    }

    /// Reads anything but an object, a list or a string.
    pub fn scalar(&mut self) -> Result<Scalar, Error> {
        self.peek_byte();
        let rest = &self.text[self.at..];
        let length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        let scalar = match &rest[..length] {
            "null" => Some(Scalar::Null),
            "true" => Some(Scalar::Bool(true)),
            "false" => Some(Scalar::Bool(false)),
            word => word.parse::<serde_json::Number>().ok().as_ref().map(Scalar::from),
        };
        scalar.inspect(|_| self.at += length).ok_or_else(|| self.error(Problem::Expected("a value")))
    }

    /// Reads `null`, if that is what comes next.
    pub fn null(&mut self) -> Result<bool, Error> {
        if self.peek_byte() == b'n' { self.scalar().map(|_| true) } else { Ok(false) }
    }

    /// Checks one value and keeps nothing of it.
    pub fn skip(&mut self) -> Result<(), Error> {
        match self.peek() {
            Token::Object => self.sequence(Token::Object, |reader| {
                reader.skip_string()?;
                reader.expect(b':', "a colon")?;
                // Half of a review is `managedFields`, and most of that is empty objects.
                if reader.text.as_bytes()[reader.at..].starts_with(b"{}") && reader.depth < MAX_DEPTH {
                    reader.at += 2;
                    return Ok(());
                }
                reader.skip()
            }),
            Token::List => self.list(Self::skip),
            Token::String => self.skip_string(),
            Token::Scalar => self.scalar().map(drop),
        }
    }

    /// Checks that nothing but white space is left.
    pub fn finish(mut self) -> Result<(), Error> {
        self.peek_byte();
        if self.remaining() == 0 { Ok(()) } else { Err(self.error(Problem::Expected("the end"))) }
    }

    #[cold]
    pub fn error(&self, problem: Problem) -> Error {
        Error { offset: self.at, problem: if self.remaining() == 0 { Problem::Truncated } else { problem } }
    }

    #[inline(always)]
    fn sequence(&mut self, kind: Token, mut each: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let (open, close, name) =
            if kind == Token::Object { (b'{', b'}', "an object") } else { (b'[', b']', "a list") };
        self.expect(open, name)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.error(Problem::TooDeep));
        }
        if !self.eat(close) {
            loop {
                each(self)?;
                if !self.eat(b',') {
                    break self.expect(close, "a comma or a closing bracket")?;
                }
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// The byte here, or NUL at the end, which is valid nowhere.
    #[inline(always)]
    fn byte(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn peek_byte(&mut self) -> u8 {
        loop {
            match self.byte() {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return byte,
            }
        }
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        // The API server sends no white space, so the first test nearly always decides.
        let is_next = self.byte() == byte || (self.byte() <= b' ' && self.peek_byte() == byte);
        if is_next {
            self.at += 1;
        }
        is_next
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, what: &'static str) -> Result<(), Error> {
        if self.eat(byte) { Ok(()) } else { Err(self.error(Problem::Expected(what))) }
    }

    #[inline(always)]
    fn skip_string(&mut self) -> Result<(), Error> {
        self.expect(b'"', "a string")?;
        self.pass_rest_of_string()
    }

    #[inline(always)]
    fn pass_rest_of_string(&mut self) -> Result<(), Error> {
        while self.pass_plain_text() != b'"' {
            self.at += match self.text.as_bytes()[self.at..] {
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => 6,
                _ => return Err(self.error(Problem::String)),
            };
        }
        self.at += 1;
        Ok(())
    }

    /// Moves to the next quote, backslash or control character, and returns it.
    #[inline(always)]
    fn pass_plain_text(&mut self) -> u8 {
        const ONES: u64 = u64::MAX / 255;
        // Eight bytes at a time: a byte's top bit is set where subtracting borrows. Only the lowest hit is exact.
        let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound) & !word & (ONES * 0x80);
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        while let Some(chunk) = bytes[at..].first_chunk() {
            let word = u64::from_le_bytes(*chunk);
            // Flipping bit 1 turns a quote (0x22) into 0x20, right above the control characters, and a space into 0x22.
            let hits = below(word ^ (ONES * 0x02), 0x21) | below(word ^ (ONES * u64::from(b'\\')), 1);
            if hits != 0 {
                let skipped = hits.trailing_zeros() / 8;
                self.at = at + skipped as usize;
                return (word >> (skipped * 8)) as u8;
            }
            at += 8;
        }
        self.at = at + bytes[at..].iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)).count();
        self.byte()
    }
}
