//! The regular expressions of `matches()`. Literal patterns are compiled once, when the configuration is read.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder, bytes};
use regex_syntax::hir::{Hir, HirKind};

use super::cost;
use super::functions::Function;
use super::syntax::{Syntax, Term};
use crate::model::wording::quoted;
use crate::policy::unjudged::Unjudged;

/// The size limit for a compiled literal pattern, which is the regex library's default.
const MAX_WRITTEN_BYTES: usize = 10 << 20;
/// The size limit for a pattern that is computed during a review. It is lower, since the pattern may come from the
/// user.
const MAX_COMPUTED_BYTES: usize = 1 << 20;

/// The written patterns of one expression, by their text.
#[derive(Debug, Default)]
pub struct Patterns(BTreeMap<String, CompiledPattern>);

#[derive(Debug)]
struct CompiledPattern {
    source: String,
    max_bytes: usize,
    /// A smaller regex for ASCII input, if the pattern allows one. A Unicode class such as `\w` takes far more memory.
    for_ascii: Option<bytes::Regex>,
    /// The regex for any input, compiled on first use. Holds `None` if it would exceed `max_bytes`.
    for_unicode: OnceLock<Option<Regex>>,
    /// The most places in the pattern that a search may have to track for one byte of text.
    places: usize,
}

/// Matches texts during one evaluation.
pub struct Matcher<'a> {
    written: &'a Patterns,
    last_computed: RefCell<Option<CompiledPattern>>,
}

impl Patterns {
    pub fn of(expression: &Term) -> Result<Self, String> {
        let terms = expression.descendants();
        let mut patterns = BTreeMap::new();
        let mut has_variable_pattern = false;
        for term in &terms {
            let Syntax::Call(Function::Matches, operands) = &term.syntax else { continue };
            match operands.last().and_then(Term::as_text) {
                Some(text) => {
                    let compiled = CompiledPattern::new(text, MAX_WRITTEN_BYTES)
                        .map_err(|flaw| format!("the regular expression {} {flaw}", quoted(text)))?;
                    patterns.insert(text.to_owned(), compiled);
                }
                None => has_variable_pattern = true,
            }
        }
        // In `['^a', '^b'].exists(pattern, name.matches(pattern))`, the patterns are the items of a list.
        if has_variable_pattern {
            let lists = terms.iter().filter(|term| matches!(term.syntax, Syntax::List(_)));
            for text in lists.flat_map(|list| list.operands()).filter_map(Term::as_text) {
                if let Ok(compiled) = CompiledPattern::new(text, MAX_WRITTEN_BYTES) {
                    patterns.insert(text.to_owned(), compiled);
                }
            }
        }
        Ok(Self(patterns))
    }

    pub fn matcher(&self) -> Matcher<'_> {
        Matcher { written: self, last_computed: RefCell::new(None) }
    }
}

impl Matcher<'_> {
    pub fn matches(&self, text: &str, pattern: &str) -> Result<bool, Unjudged> {
        cost::read_text(pattern.len())?;
        if let Some(written) = self.written.0.get(pattern) {
            return written.matches(text);
        }
        let mut last = self.last_computed.borrow_mut();
        if last.as_ref().is_none_or(|last| last.source != pattern) {
            cost::charge(steps_to_compile(pattern), 0)?;
            *last = CompiledPattern::new(pattern, MAX_COMPUTED_BYTES).ok();
        }
        last.as_ref().ok_or(Unjudged::Failed)?.matches(text)
    }
}

impl CompiledPattern {
    /// Compiles `pattern`. The error is worded to follow "the regular expression" in a message.
    fn new(pattern: &str, max_bytes: usize) -> Result<Self, &'static str> {
        let parsed = regex_syntax::parse(pattern).map_err(|_| "is not valid")?;
        let for_ascii = if pattern.is_ascii() {
            bytes::RegexBuilder::new(pattern).unicode(false).size_limit(max_bytes).build().ok()
        } else {
            None
        };
        let places = compiled_size(&parsed);
        let compiled = Self { source: pattern.to_owned(), max_bytes, for_ascii, for_unicode: OnceLock::new(), places };
        if compiled.for_ascii.is_none() && compiled.for_unicode().is_none() {
            Err("is too large")
        } else {
            Ok(compiled)
        }
    }

    fn for_unicode(&self) -> Option<&Regex> {
        self.for_unicode
            .get_or_init(|| RegexBuilder::new(&self.source).size_limit(self.max_bytes).build().ok())
            .as_ref()
    }

    /// Whether the pattern matches `text`. Nearly every search takes one step per byte, but the charge is closer to the
    /// worst case, which tracks every place in the pattern.
    fn matches(&self, text: &str) -> Result<bool, Unjudged> {
        cost::charge(text.len().saturating_mul(1 + self.places / 4).saturating_add(20), 0)?;
        match &self.for_ascii {
            Some(regex) if text.is_ascii() => Ok(regex.is_match(text.as_bytes())),
            _ => Ok(self.for_unicode().ok_or(Unjudged::Failed)?.is_match(text)),
        }
    }
}

/// Counts the literal bytes, classes and assertions in `pattern`. A repetition such as `a{3}` counts as `aaa`.
fn compiled_size(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(capture) => compiled_size(&capture.sub),
        HirKind::Repetition(repetition) => {
            let copies = repetition.max.unwrap_or(repetition.min).max(1);
            compiled_size(&repetition.sub).saturating_mul(copies as usize)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(compiled_size).fold(0, usize::saturating_add)
        }
    }
}

/// Estimates the cost of compiling `pattern`. Each class, escape or counted repetition can expand to thousands of
/// Unicode ranges.
fn steps_to_compile(pattern: &str) -> usize {
    let expanding = pattern.matches(['[', '\\', '{']).count();
    10_000 + 200 * pattern.len() + 250_000 * expanding
}
