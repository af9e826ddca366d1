//! Evaluates a [`Term`].
//!
//! The CEL library's own evaluator is not used. It needs every value copied in beforehand, has no limit on its cost, and
//! cannot tell which values it read.

use super::cost;
use super::cursor::Cursor;
use super::functions::Function;
use super::inputs::inputs_of;
use super::patterns::Matcher;
use super::reads::Reads;
use super::syntax::{Element, Junction, Loop, LoopBody, Syntax, Term};
use super::types::{Type, describe_operands};
use super::value::{Key, Outcome, Value};
use crate::policy::unjudged::Unjudged;

const STEPS_PER_MESSAGE: usize = 1_000;

pub struct Evaluator<'m, 'a> {
    cursor: Cursor<'a>,
    matcher: &'m Matcher<'m>,
    /// The current items of the enclosing loops.
    locals: Vec<Value<'a>>,
    /// How many of the enclosing loops are `map()` calls.
    collecting_loops: usize,
    /// Set while the reads are being recorded.
    reads: Option<Reads>,
    /// Whether an operand of `&&`, `||`, `all` or `exists` ended in an error, which another operand may outweigh.
    has_failed_operand: bool,
}

/// The result that a term must have for the requirement to hold. `None` if that depends on other terms.
type Wanted = Option<bool>;

/// The result so far of `&&`, `||`, `all` or `exists`.
struct Tally {
    junction: Junction,
    /// The result of the operands so far. An operand with the deciding value overrides an error in another operand.
    result: Result<bool, Unjudged>,
    /// The position in the recorded reads at which the reads of the first operand begin.
    start: usize,
}

impl Tally {
    fn is_decided(&self) -> bool {
        matches!(self.result, Ok(value) if value == self.junction.deciding_value())
    }

    /// Whether every operand so far had the value that leaves the result open.
    fn is_open(&self) -> bool {
        matches!(self.result, Ok(value) if value != self.junction.deciding_value())
    }
}

impl<'m, 'a> Evaluator<'m, 'a> {
    pub fn new(cursor: Cursor<'a>, matcher: &'m Matcher<'m>) -> Self {
        Self { cursor, matcher, locals: Vec::new(), collecting_loops: 0, reads: None, has_failed_operand: false }
    }

    pub fn move_to(&mut self, cursor: Cursor<'a>) {
        self.cursor = cursor;
    }

    pub fn holds(&mut self, requirement: &'a Term) -> Result<bool, Unjudged> {
        self.evaluate(requirement, Some(true))?.as_bool().map_err(|_| Unjudged::NotBoolean)
    }

    /// The values that make `requirement` fail.
    ///
    /// Evaluation continues past the first failure in `&&` or `all`. Otherwise an old violation would hide every new
    /// one after it.
    /// An error hides what would have been read after it, so then every value that `requirement` names counts.
    pub fn reads_behind_failure(&mut self, requirement: &'a Term) -> Result<Reads, Unjudged> {
        self.reads = Some(Reads::default());
        self.has_failed_operand = false;
        let result = self.holds(requirement);
        let mut reads = self.reads.take().unwrap_or_default();
        if result.is_err() || self.has_failed_operand {
            for input in inputs_of(requirement) {
                reads.record_outcome(input.term, self.value(input.term))?;
            }
        }
        Ok(reads)
    }

    pub fn value(&mut self, term: &'a Term) -> Outcome<'a> {
        self.evaluate(term, None)
    }

    fn evaluate(&mut self, term: &'a Term, wanted: Wanted) -> Outcome<'a> {
        cost::term()?;
        let read = match &term.syntax {
            Syntax::Literal(literal) => return Ok(Value::of_literal(literal)),
            Syntax::TypeName(name) => return Ok(Value::Type(name)),
            Syntax::Variable(each) => return Ok(self.cursor.variable(*each)),
            Syntax::Object => return Ok(self.cursor.object()),
            Syntax::Local { level, .. } => return Ok(self.locals[*level].clone()),
            Syntax::List(items) => return self.list(items),
            Syntax::Map(entries) => return self.map(entries),
            Syntax::Not(operand) => return Ok(Value::Bool(!self.condition(operand, wanted.map(|wanted| !wanted))?)),
            Syntax::Logic(junction, operands) => return self.logic(*junction, operands, wanted).map(Value::Bool),
            Syntax::Conditional(operands) => {
                let [condition, then, otherwise] = &**operands;
                let branch = if self.condition(condition, None)? { then } else { otherwise };
                return self.evaluate(branch, wanted);
            }
            Syntax::Loop(each) => return self.run_loop(term, each, wanted),

            Syntax::Select { of, field, is_optional } => select(&self.value(of)?, field, *is_optional),
            Syntax::Has { of, field } => has(&self.value(of)?, field),
            Syntax::Index { of, key, is_optional } => index(&self.value(of)?, &self.value(key)?, key, *is_optional),
            Syntax::Call(function, operands) => self.call(function, operands),
        };
        self.record(term, &read)?;
        read
    }

    fn condition(&mut self, term: &'a Term, wanted: Wanted) -> Result<bool, Unjudged> {
        self.evaluate(term, wanted)?.as_bool()
    }

    fn call(&mut self, function: &Function, operands: &'a [Term]) -> Outcome<'a> {
        let matcher = self.matcher;
        let apply = |values: &[Value<'a>]| match function.call(values, matcher) {
            Err(Unjudged::WrongType) => Err(wrong_types(operands, values)),
            result => result,
        };
        // Nearly every call has two operands, so only the other calls allocate a `Vec`.
        let [left, right] = operands else {
            return apply(&operands.iter().map(|operand| self.value(operand)).collect::<Result<Vec<_>, _>>()?);
        };
        let values = [self.value(left)?, self.value(right)?];
        if let Some(reads) = &mut self.reads
            && matches!(function, Function::Equals | Function::NotEquals)
        {
            reads.record_whole(left, &values[0])?;
            reads.record_whole(right, &values[1])?;
        }
        apply(&values)
    }

    fn element(&mut self, element: &'a Element) -> Result<Option<Value<'a>>, Unjudged> {
        Ok(match self.value(&element.term)? {
            Value::Optional(value) if element.is_optional => value.as_deref().cloned(),
            value => Some(value),
        })
    }

    fn list(&mut self, elements: &'a [Element]) -> Outcome<'a> {
        self.charge_for_literal(elements.len())?;
        let mut items = Vec::with_capacity(elements.len());
        for element in elements {
            items.extend(self.element(element)?);
        }
        Ok(Value::List(items.into()))
    }

    fn map(&mut self, entries: &'a [(Term, Element)]) -> Outcome<'a> {
        self.charge_for_literal(2 * entries.len())?;
        let mut map: Vec<(Key<'a>, Value<'a>)> = Vec::with_capacity(entries.len());
        for (key, element) in entries {
            let key = self.value(key)?.as_key().ok_or(Unjudged::WrongType)?;
            cost::scan(map.len())?;
            if let Key::String(text) = &key {
                cost::read_text(text.len().saturating_mul(map.len()))?;
            }
            if map.iter().any(|(earlier, _)| *earlier == key) {
                return Err(Unjudged::Failed);
            }
            map.extend(self.element(element)?.map(|value| (key, value)));
        }
        Ok(Value::of_entries(map))
    }

    /// Charges for a list or map literal, but only inside `map()`, which keeps it. Elsewhere a literal is freed after
    /// each iteration.
    fn charge_for_literal(&self, items: usize) -> Result<(), Unjudged> {
        if self.collecting_loops > 0 { cost::new_items(1 + items) } else { Ok(()) }
    }

    fn logic(&mut self, junction: Junction, operands: &'a [Term; 2], wanted: Wanted) -> Result<bool, Unjudged> {
        let each_can_violate = self.reads.is_some() && wanted == Some(!junction.deciding_value());
        let mut tally = self.new_tally(junction);
        for operand in operands {
            let start = self.position();
            let result = self.condition(operand, wanted);
            self.count(&mut tally, result, start)?;
            if tally.is_decided() && !each_can_violate {
                break;
            }
        }
        tally.result
    }

    fn new_tally(&self, junction: Junction) -> Tally {
        Tally { junction, result: Ok(!junction.deciding_value()), start: self.position() }
    }

    /// Adds to `tally` the `result` of an operand whose reads begin at `start`. Once any operand decides the result or
    /// fails, the reads of the operands that did neither are forgotten.
    fn count(&mut self, tally: &mut Tally, result: Result<bool, Unjudged>, start: usize) -> Result<(), Unjudged> {
        if matches!(result, Err(Unjudged::TooCostly)) {
            return Err(Unjudged::TooCostly);
        }
        self.has_failed_operand |= result.is_err();
        if matches!(result, Ok(value) if value != tally.junction.deciding_value()) {
            if !tally.is_open() {
                self.forget(start..self.position());
            }
            return Ok(());
        }
        if tally.is_open() {
            self.forget(tally.start..start);
        }
        if !tally.is_decided() {
            tally.result = result;
        }
        Ok(())
    }

    fn run_loop(&mut self, term: &'a Term, each: &'a Loop, wanted: Wanted) -> Outcome<'a> {
        let range = self.value(&each.range)?;
        match &each.body {
            LoopBody::Quantifier(junction, condition) => {
                self.quantify(*junction, &range, condition, wanted).map(Value::Bool)
            }
            LoopBody::ExistsOne(condition) => {
                let count = self.collect(&range, Some(condition), None)?.len();
                self.record(term, &Ok(Value::Int(count as i64)))?;
                Ok(Value::Bool(count == 1))
            }
            LoopBody::Collect { condition, transform } => {
                self.collecting_loops += usize::from(transform.is_some());
                let items = self.collect(&range, condition.as_ref(), transform.as_ref());
                self.collecting_loops -= usize::from(transform.is_some());
                Ok(Value::List(items?.into()))
            }
            LoopBody::MapOptional { transform, is_flat } => match &range {
                Value::Optional(None) => Ok(range),
                Value::Optional(Some(value)) => {
                    let result = self.with_item(value, |evaluator| evaluator.value(transform))?;
                    Ok(if *is_flat { result } else { Value::optional(Some(result)) })
                }
                _ => Err(Unjudged::WrongType),
            },
        }
    }

    fn quantify(
        &mut self,
        junction: Junction,
        range: &Value<'a>,
        condition: &'a Term,
        wanted: Wanted,
    ) -> Result<bool, Unjudged> {
        // If one item is enough, as in a required `exists`, no particular item has to meet the condition.
        let wanted_of_each = if wanted == Some(junction.deciding_value()) { None } else { wanted };
        let mut tally = self.new_tally(junction);
        for item in range.items()? {
            let start = self.position();
            let result = self.with_item(&item, |evaluator| evaluator.condition(condition, wanted_of_each));
            self.count(&mut tally, result, start)?;
            if tally.is_decided() && self.reads.is_none() {
                break;
            }
        }
        tally.result
    }

    fn collect(
        &mut self,
        range: &Value<'a>,
        condition: Option<&'a Term>,
        transform: Option<&'a Term>,
    ) -> Result<Vec<Value<'a>>, Unjudged> {
        let mut results = Vec::new();
        for item in range.items()? {
            let start = self.position();
            let result = self.with_item(&item, |evaluator| {
                if let Some(condition) = condition
                    && !evaluator.condition(condition, None)?
                {
                    return Ok(None);
                }
                match transform {
                    Some(transform) => evaluator.value(transform).map(Some),
                    None => Ok(Some(item.clone())),
                }
            })?;
            match result {
                Some(result) => cost::new_item().map(|()| results.push(result))?,
                None => self.forget(start..self.position()),
            }
        }
        Ok(results)
    }

    fn with_item<T>(
        &mut self,
        item: &Value<'a>,
        body: impl FnOnce(&mut Self) -> Result<T, Unjudged>,
    ) -> Result<T, Unjudged> {
        let start = self.position();
        self.locals.push(item.clone());
        let result = body(self);
        self.locals.pop();
        if let Some(reads) = &mut self.reads {
            reads.attribute_to(item, start)?;
        }
        result
    }

    fn record(&mut self, term: &Term, outcome: &Outcome<'a>) -> Result<(), Unjudged> {
        self.reads.as_mut().map_or(Ok(()), |reads| reads.record(term, outcome))
    }

    fn position(&self) -> usize {
        self.reads.as_ref().map_or(0, Reads::position)
    }

    fn forget(&mut self, positions: std::ops::Range<usize>) {
        if let Some(reads) = &mut self.reads {
            reads.forget(positions);
        }
    }
}

fn wrong_types(operands: &[Term], values: &[Value<'_>]) -> Unjudged {
    match cost::charge(STEPS_PER_MESSAGE, 0) {
        Ok(()) => Unjudged::WrongTypes(describe_operands(operands, values.iter().map(Type::of_value))),
        Err(too_costly) => too_costly,
    }
}

/// Evaluates `of.field` or `of.?field`. Once a step of a path is optional, all later steps are too.
fn select<'a>(of: &Value<'a>, field: &'a str, is_optional: bool) -> Outcome<'a> {
    match of {
        Value::Optional(None) => Ok(Value::Optional(None)),
        Value::Optional(Some(of)) => select(of, field, true),
        _ if is_optional && !of.is_map() => Ok(Value::Optional(None)),
        _ if is_optional => Ok(Value::optional(of.field(field)?)),
        _ => of.field(field)?.ok_or_else(|| Unjudged::Missing(Some(field.to_owned()))),
    }
}

fn has<'a>(of: &Value<'a>, field: &'a str) -> Outcome<'a> {
    match of {
        Value::Optional(None) => Ok(Value::Bool(false)),
        Value::Optional(Some(of)) => has(of, field),
        _ => Ok(Value::Bool(of.field(field)?.is_some())),
    }
}

fn index<'a>(of: &Value<'a>, key: &Value<'a>, written_key: &Term, is_optional: bool) -> Outcome<'a> {
    match of {
        Value::Optional(None) => Ok(Value::Optional(None)),
        Value::Optional(Some(of)) => index(of, key, written_key, true),
        _ => match of.get(key) {
            Err(Unjudged::WrongType) if is_optional => Ok(Value::Optional(None)),
            found if is_optional => Ok(Value::optional(found?)),
            // The error names only a literal key. A computed key may come from the object, and may be a secret.
            found => found?.ok_or_else(|| Unjudged::Missing(written_key.as_text().map(str::to_owned))),
        },
    }
}
