//! The `require` form: a CEL expression that must hold of the workload, of each group or of each container.

mod analysis;
mod evaluation;
mod fields;
mod reads;

use std::fmt::{self, Display};
use std::thread;

use cel::IdedExpr;
pub use evaluation::Unjudged;
use serde::Deserialize;
use serde_json::{Value, json};

use self::analysis::{Analysis, MAX_DEPTH};
pub use self::fields::Each;
use self::reads::Reads;
use super::subject::Subject;
use super::update::Violations;
use crate::facts::Target;
use crate::model::wording::{one_line, quoted};
use crate::model::{Document, Kind};
use crate::rules::example::healthy;
use crate::workload::{Origin, Workload};

const MAX_LENGTH: usize = 2_000;
/// The parser recurses as deep as a text is long, in large frames, before anything can count the levels.
const PARSER_STACK: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Expression {
    source: String,
    parsed: IdedExpr,
    /// The same without short circuits, in which a trial reaches every operand.
    for_trial: IdedExpr,
    reads: Reads,
}

impl Expression {
    fn parse(source: String) -> Result<Self, String> {
        let parser = evaluation::library().parser().max_recursion_depth(MAX_DEPTH);
        let mut parsed = parser.parse(&source).map_err(|failure| match failure.errors.first() {
            Some(error) => format!("this is no CEL, at character {}: {}", error.pos.1, one_line(&error.msg, 120)),
            None => "this is no CEL".to_owned(),
        })?;
        let (mut analysis, mut for_trial) = (Analysis::default(), parsed.clone());
        analysis.consume(&mut parsed)?;
        // An expression that asks for a type may rely on the answer.
        if !analysis.calls.iter().any(|(name, ..)| name == "type") {
            Analysis::without_short_circuits().consume(&mut for_trial)?;
        }
        if let Some((name, ..)) = analysis.calls.iter().find(|call| !evaluation::is_declared(call)) {
            return Err(format!("{} is no function here", quoted(name)));
        }
        for (name, reads) in &analysis.reads.fields {
            match name.as_str() {
                "workload" => reads.check_record(name, fields::WORKLOAD),
                "group" => reads.check_record(name, fields::GROUP),
                "container" => reads.check_record(name, fields::CONTAINER),
                _ => reads.check_object(Kind::ALL.into_iter()),
            }?;
        }
        Ok(Self { source, parsed, for_trial, reads: analysis.reads })
    }

    pub fn violations<'a>(&self, each: Each, subject: &Subject<'a>) -> Result<Violations<'a>, Unjudged> {
        evaluation::evaluate(&self.source, &self.parsed, &self.reads, each, subject).map(|(violations, _)| violations)
    }

    /// An error if it could never be evaluated for `each` of these `kinds`.
    pub fn suits(&self, each: Each, mut kinds: impl Iterator<Item = Kind> + Clone) -> Result<(), String> {
        for needed in [Each::Container, Each::Group] {
            if each < needed && self.reads.fields.contains_key(needed.variable()) {
                return Err(format!("require uses {needed}, which needs \"each: {needed}\""));
            }
        }
        self.reads.fields.get("object").map_or(Ok(()), |object| object.check_object(kinds.clone()))?;
        // The library checks types only as it evaluates, so it is given a workload of each kind.
        kinds.try_for_each(|kind| {
            let mut object = healthy(kind);
            add_gpus_and_variables(&mut object);
            let (document, target) = (Document::from_value(&object), Target::default());
            let workload = Workload::of(Origin { kind, namespace: None, object: document.root(), old: None }, &target);
            let subject = Subject::new(&workload, &target);
            let trial = |parsed| evaluation::evaluate(&self.source, parsed, &self.reads, each, &subject);
            let mut causes = [&self.parsed, &self.for_trial].into_iter().flat_map(trial).flat_map(|(_, causes)| causes);
            causes
                .find(|cause| matches!(cause, Unjudged::NoBoolean | Unjudged::Types))
                .map_or(Ok(()), |cause| Err(cause.to_string()))
        })
    }
}

/// So that a trial enters the loops and branches that are about them.
fn add_gpus_and_variables(value: &mut Value) {
    if value.get("image").is_some() {
        let added = json!({"env": [{"name": "A", "value": "1"}], "resources": {"limits": {"nvidia.com/gpu": 1}}});
        return json_patch::merge(value, &added);
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(add_gpus_and_variables),
        Value::Array(items) => items.iter_mut().for_each(add_gpus_and_variables),
        _ => {}
    }
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        if source.len() > MAX_LENGTH {
            return Err(format!("the expression is longer than {MAX_LENGTH} bytes; split it over several policies"));
        }
        let parsing = thread::Builder::new().stack_size(PARSER_STACK).spawn(move || Self::parse(source));
        let parsing = parsing.map_err(|error| format!("cannot start the CEL parser: {error}"))?;
        parsing.join().unwrap_or_else(|_| Err("this is no CEL".to_owned()))
    }
}

impl Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        one_line(self.source.trim(), MAX_LENGTH).fmt(formatter)
    }
}
