//! The tree of an expression, with every name resolved.

use std::fmt::{self, Display};

use cel::common::ast::LiteralValue;

use super::cursor::Each;
use super::functions::Function;
use crate::model::wording::quoted;

#[derive(Debug)]
pub struct Term {
    /// Unique within the expression.
    pub id: u64,
    pub syntax: Syntax,
}

#[derive(Debug)]
pub enum Syntax {
    Literal(LiteralValue),
    TypeName(&'static str),
    /// `workload`, `group` or `container`.
    Variable(Each),
    Object,
    /// The variable of an enclosing loop. The outermost loop has level 0.
    Local {
        name: String,
        level: usize,
    },
    /// `of.field` or `of.?field`
    Select {
        of: Box<Term>,
        field: String,
        is_optional: bool,
    },
    /// `has(of.field)`
    Has {
        of: Box<Term>,
        field: String,
    },
    /// `of[key]` or `of[?key]`
    Index {
        of: Box<Term>,
        key: Box<Term>,
        is_optional: bool,
    },
    List(Vec<Element>),
    Map(Vec<(Term, Element)>),
    Not(Box<Term>),
    Logic(Junction, Box<[Term; 2]>),
    /// The condition, then the two branches.
    Conditional(Box<[Term; 3]>),
    Loop(Box<Loop>),
    /// A call of a function or an operator. The target of a method is the first operand.
    Call(Function, Vec<Term>),
}

/// An item of a list or a value of a map. If it is written with `?`, it is left out when it is empty.
#[derive(Debug)]
pub struct Element {
    pub term: Term,
    pub is_optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Junction {
    /// `&&` and `all`
    And,
    /// `||` and `exists`
    Or,
}

#[derive(Debug)]
pub struct Loop {
    pub range: Term,
    pub body: LoopBody,
}

#[derive(Debug)]
pub enum LoopBody {
    /// `all` and `exists`
    Quantifier(Junction, Term),
    ExistsOne(Term),
    /// `filter` and `map`
    Collect {
        condition: Option<Term>,
        transform: Option<Term>,
    },
    /// `optMap`, and `optFlatMap`, whose transform gives an optional itself.
    MapOptional {
        transform: Term,
        is_flat: bool,
    },
}

impl Junction {
    /// The value of one operand that settles the result, whatever the others are.
    pub fn deciding_value(self) -> bool {
        self == Self::Or
    }
}

impl Term {
    pub fn as_text(&self) -> Option<&str> {
        match &self.syntax {
            Syntax::Literal(LiteralValue::String(text)) => Some(text.inner()),
            _ => None,
        }
    }

    /// This term and all that it contains.
    pub fn descendants(&self) -> Vec<&Self> {
        let mut all = vec![self];
        for operand in self.operands() {
            all.extend(operand.descendants());
        }
        all
    }

    pub fn operands(&self) -> Vec<&Self> {
        match &self.syntax {
            Syntax::Literal(_) | Syntax::TypeName(_) | Syntax::Variable(_) | Syntax::Object | Syntax::Local { .. } => {
                Vec::new()
            }
            Syntax::Select { of, .. } | Syntax::Has { of, .. } | Syntax::Not(of) => vec![of],
            Syntax::Index { of, key, .. } => vec![of, key],
            Syntax::List(items) => items.iter().map(|item| &item.term).collect(),
            Syntax::Map(entries) => entries.iter().flat_map(|(key, value)| [key, &value.term]).collect(),
            Syntax::Logic(_, operands) => operands.iter().collect(),
            Syntax::Conditional(operands) => operands.iter().collect(),
            Syntax::Call(_, operands) => operands.iter().collect(),
            Syntax::Loop(each) => match &each.body {
                LoopBody::Quantifier(_, body)
                | LoopBody::ExistsOne(body)
                | LoopBody::MapOptional { transform: body, .. } => vec![&each.range, body],
                LoopBody::Collect { condition, transform } => {
                    [&each.range].into_iter().chain(condition).chain(transform).collect()
                }
            },
        }
    }
}

/// Names the term in a message. Only literals and the paths of fields are spelt out.
impl Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = |is_optional: &bool| if *is_optional { "?" } else { "" };
        match &self.syntax {
            Syntax::Literal(LiteralValue::String(text)) => quoted(text.inner()).fmt(formatter),
            Syntax::Literal(LiteralValue::Int(number)) => number.inner().fmt(formatter),
            Syntax::Literal(LiteralValue::Double(number)) => write!(formatter, "{:?}", number.inner()),
            Syntax::Literal(LiteralValue::Boolean(flag)) => flag.inner().fmt(formatter),
            Syntax::Literal(_) => formatter.write_str("the constant"),
            Syntax::TypeName(name) => formatter.write_str(name),
            Syntax::Variable(each) => each.fmt(formatter),
            Syntax::Object => formatter.write_str("object"),
            Syntax::Local { name, .. } => formatter.write_str(name),
            Syntax::Select { of, field, is_optional } => write!(formatter, "{of}.{}{field}", mark(is_optional)),
            Syntax::Index { of, key, is_optional } => write!(formatter, "{of}[{}{key}]", mark(is_optional)),
            Syntax::Call(function, operands) => match (function.name(), operands.as_slice()) {
                (symbol @ ("+" | "-" | "*" | "/" | "%"), [left, right]) => write!(formatter, "{left} {symbol} {right}"),
                (name, [operand]) => write!(formatter, "{name}({operand})"),
                (name, [target, ..]) if name.starts_with(char::is_alphabetic) => {
                    write!(formatter, "{target}.{name}(...)")
                }
                _ => formatter.write_str("(...)"),
            },
            Syntax::List(_) => formatter.write_str("[...]"),
            Syntax::Map(_) => formatter.write_str("{...}"),
            Syntax::Loop(each) => write!(formatter, "{}(...)", each.range),
            Syntax::Has { .. } | Syntax::Not(_) | Syntax::Logic(..) | Syntax::Conditional(_) => {
                formatter.write_str("(...)")
            }
        }
    }
}
