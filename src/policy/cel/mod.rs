//! The `require` form: a CEL expression that must hold of the workload, of each group or of each container.
//!
//! When the file is read, the CEL library parses the expression, `resolver` looks up its names, `check` its types, and
//! `patterns` compiles its regular expressions. In a review, `evaluation` runs it on the `fields` of the workload.

mod check;
mod cost;
mod cursor;
mod evaluation;
mod fields;
mod functions;
mod inputs;
mod library;
mod patterns;
mod reads;
mod resolver;
mod sources;
mod syntax;
mod types;
mod value;

use std::fmt::{self, Display};
use std::sync::Arc;
use std::thread;

use serde::Deserialize;

pub use self::cursor::{Added, Each};
use self::cursor::{Context, Position};
use self::evaluation::Evaluator;
pub use self::fields::field_reference;
use self::inputs::Input;
use self::patterns::Patterns;
use self::syntax::{Syntax, Term};
use self::value::Value;
use super::resource::Resource;
use super::subject::Subject;
use super::unjudged::Unjudged;
use super::violation::Violation;
use crate::model::wording::{one_line, quoted};
use crate::model::{Field as _, Kind, Node, Opaque};

const MAX_LENGTH: usize = 2_000;
/// The stack size of the parser's thread. The parser uses large frames, and can recurse once per character before any
/// depth limit applies.
const PARSER_STACK: usize = 64 << 20;
/// The fields whose values a message shows. Others, such as `env`, may hold secrets.
const SHOWN: [&str; 8] = ["image", "minPods", "pods", "maxPods", "cpus", "memory", "gpus", "deadline"];
/// The budget that it costs to format and store one violation.
const STEPS_PER_VIOLATION: usize = 300;
const BYTES_PER_VIOLATION: usize = 700;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Expression {
    source: String,
    requirement: Arc<Term>,
    patterns: Arc<Patterns>,
}

impl Expression {
    fn compile(source: String) -> Result<Self, String> {
        let requirement = resolver::parse(&source)?;
        // Errors that hold for every kind and every `each` are found here, so they get the expression's line number.
        check::check(&requirement, Each::Container, Kind::ALL)?;
        let patterns = Patterns::of(&requirement)?;
        Ok(Self { source, requirement: Arc::new(requirement), patterns: Arc::new(patterns) })
    }

    /// Fails if the expression could never be evaluated at the level `each` for any of `kinds`.
    pub fn check_for(&self, each: Each, kinds: impl IntoIterator<Item = Kind>) -> Result<(), String> {
        check::check(&self.requirement, each, kinds)
    }

    /// The resources whose sum over the workload it names, and so may bound.
    pub fn summed_resources(&self) -> Vec<Resource<'static>> {
        inputs::summed_resources(&self.requirement)
    }

    /// Whether it still holds once that is `added` to the workload's sums.
    pub fn holds_with(&self, each: Each, subject: &Subject<'_>, added: Added<'_>) -> bool {
        let matcher = self.patterns.matcher();
        let context = Context::new(subject, added);
        let cursors = context.cursors(each);
        cursors.into_iter().all(|cursor| Evaluator::new(cursor, &matcher).holds(&self.requirement) == Ok(true))
    }

    /// Whether the labels and annotations that it names are the same in both workloads.
    pub fn sees_same_metadata(&self, new: &Subject<'_>, stored: &Subject<'_>) -> bool {
        let matcher = self.patterns.matcher();
        let hash_in = |subject: &Subject<'_>, term: &Term| {
            let context = Context::new(subject, Added::Nothing);
            reads::outcome_hash(Evaluator::new(context.top(), &matcher).value(term))
        };
        let mut from_metadata = inputs::inputs_of(&self.requirement).into_iter().filter(Input::is_from_metadata);
        from_metadata.all(|input| hash_in(new, input.term).is_ok_and(|hash| hash_in(stored, input.term) == Ok(hash)))
    }

    pub fn violations<'a>(&self, each: Each, subject: &Subject<'a>) -> Result<Vec<Violation<'a>>, Unjudged> {
        let matcher = self.patterns.matcher();
        let context = Context::new(subject, Added::Nothing);
        let mut violations = Vec::new();
        let mut evaluator = Evaluator::new(context.top(), &matcher);
        for cursor in context.cursors(each) {
            evaluator.move_to(cursor);
            let cause = match evaluator.holds(&self.requirement) {
                Ok(true) => continue,
                Ok(false) => None,
                Err(Unjudged::TooCostly) => return Err(Unjudged::TooCostly),
                Err(cause) => Some(cause),
            };
            cost::charge(STEPS_PER_VIOLATION, BYTES_PER_VIOLATION)?;
            let mut violation = self.violation_at(cursor.position, subject);
            violation.wording.detail = match &cause {
                Some(cause) => Some(format!("it cannot be checked, since {cause}")),
                None => shown_values(&self.requirement, &mut evaluator),
            };
            if let Some(hint) = cause.and_then(|cause| cause.hint()) {
                hint.clone_into(&mut violation.wording.hint);
                violation.wording.keeps_hint = true;
            }
            let pods = cursor.position.measured(subject).map(|measured| measured.count.most);
            let reads = evaluator.reads_behind_failure(&self.requirement)?;
            violations.push(violation.with_extent(reads.into_extent(pods)));
        }
        Ok(violations)
    }

    fn violation_at<'a>(&self, position: Position, subject: &Subject<'a>) -> Violation<'a> {
        let group = position.measured(subject).map(|measured| measured.group());
        let container = position.container(subject);
        let (what, field) = match (group, container) {
            (Some(group), Some(container)) => {
                let field = container.written.map_or(group.entry, |written| users_part_of(written.node()));
                (format!("container {} of {}", quoted(container.name), quoted(group.name)), field)
            }
            (Some(group), None) => (format!("the group {}", quoted(group.name)), group.entry),
            (None, _) => ("the workload".to_owned(), subject.workload.spec()),
        };
        let key = (group.map(|group| group.role), &what);
        let message =
            format_args!("{what} does not meet this site's requirement {}", one_line(self.source.trim(), 200));
        let mut violation = Violation::new(key, field, message, "change it, or ask an administrator for an exception");
        violation.wording.is_generic = true;
        violation
    }
}

/// The field at which to report a violation by `container`. A TrainJob's containers are defined in its runtime, so if
/// the TrainJob overrides part of one, the report points at the block of the TrainJob's spec that does so.
fn users_part_of(container: Node<'_>) -> Opaque<'_> {
    if container.trace().related.is_none() {
        return Opaque::view(container);
    }
    let added = container.descendants().map(Node::trace).find(|traced| traced.is_editable);
    let mut blocks = std::iter::successors(added.map(|traced| traced.field), |field| field.parent());
    let is_in_spec =
        |block: &Node<'_>| block.parent().and_then(Node::parent).is_some_and(|root| root.parent().is_none());
    Opaque::view(blocks.find(is_in_spec).unwrap_or(container))
}

/// Lists the value of each field in [`SHOWN`] that `requirement` uses, for example `group.gpus is 8`.
fn shown_values<'a>(requirement: &'a Term, evaluator: &mut Evaluator<'_, 'a>) -> Option<String> {
    let mut shown = Vec::new();
    for term in requirement.descendants().into_iter().filter(|term| is_shown(term)) {
        let text = match evaluator.value(term) {
            Ok(Value::Int(number)) => format!("{term} is {number}"),
            Ok(Value::Double(number)) => format!("{term} is {number}"),
            Ok(Value::Duration(duration)) => format!("{term} is {duration:#}"),
            Ok(Value::String(text)) => format!("{term} is {}", quoted(&text)),
            _ => continue,
        };
        if !shown.contains(&text) {
            shown.push(text);
        }
    }
    (!shown.is_empty()).then(|| shown.join(", "))
}

fn is_shown(term: &Term) -> bool {
    let Syntax::Select { of, field, .. } = &term.syntax else { return false };
    let record = match &of.syntax {
        Syntax::Select { of: group, field, .. } if field == "pod" => group,
        _ => of,
    };
    matches!(record.syntax, Syntax::Variable(_)) && SHOWN.contains(&field.as_str())
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        if source.len() > MAX_LENGTH {
            return Err(format!("the expression is longer than {MAX_LENGTH} bytes; split it over several policies"));
        }
        let compiling = thread::Builder::new().stack_size(PARSER_STACK).spawn(move || Self::compile(source));
        let compiling = compiling.map_err(|error| format!("cannot start the CEL parser: {error}"))?;
        compiling.join().unwrap_or_else(|_| Err("this is not valid CEL".to_owned()))
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        one_line(self.source.trim(), MAX_LENGTH).fmt(formatter)
    }
}
