//! Finds the mistakes in an expression when the file is read: unknown fields, and types that do not go together.
//!
//! It refuses only what could never work, so a term of unknown type passes everywhere.

use std::collections::BTreeSet;

use super::cursor::Each;
use super::functions::{Arithmetic, Function};
use super::patterns::Patterns;
use super::syntax::{Element, Junction, Loop, LoopBody, Syntax, Term};
use super::types::{Type, describe_operands};
use super::value::Value;
use crate::model::values::duration;
use crate::model::wording::{pick_one, quoted};
use crate::model::{Kind, Quantity};
use crate::policy::resource::check_resource_name;
use crate::policy::unjudged::Unjudged;

/// Type-checks `requirement`. Fails unless it can be evaluated at the level `each` for at least one of `kinds`.
pub fn check(requirement: &Term, each: Each, kinds: impl IntoIterator<Item = Kind>) -> Result<(), String> {
    let object = Type::any_of(kinds.into_iter().map(|kind| Type::of_schema(kind.schema())));
    Checker { each, object, locals: Vec::new() }.condition(requirement)
}

struct Checker {
    each: Each,
    object: Type,
    /// The types of the enclosing loops' variables.
    locals: Vec<Type>,
}

impl Checker {
    fn condition(&mut self, term: &Term) -> Result<(), String> {
        match self.type_of(term)? {
            Type::Bool | Type::Dyn => Ok(()),
            other => {
                let advice = if matches!(other, Type::Optional(_)) { "; add .orValue(false)" } else { "" };
                Err(format!("{term} is {}, which is neither true nor false{advice}", other.with_article()))
            }
        }
    }

    fn type_of(&mut self, term: &Term) -> Result<Type, String> {
        Ok(match &term.syntax {
            Syntax::Literal(literal) => Type::of_value(&Value::of_literal(literal)),
            Syntax::TypeName(_) => Type::Meta,
            Syntax::Variable(needed) if *needed > self.each => {
                return Err(format!("require uses {needed}, which needs \"each: {needed}\""));
            }
            Syntax::Variable(each) => Type::Record(each.variable(), each.fields()),
            Syntax::Object => self.object.clone(),
            Syntax::Local { level, .. } => self.locals[*level].clone(),
            Syntax::Select { of, field, is_optional } => {
                self.step(of, *is_optional, |of_it| field_type(of, of_it, field))?
            }
            Syntax::Has { of, field } => {
                self.step(of, false, |of_it| field_type(of, of_it, field))?;
                Type::Bool
            }
            Syntax::Index { of, key, is_optional } => {
                self.type_of(key)?;
                self.step(of, *is_optional, |of_it| item_type(of, of_it, key))?
            }
            Syntax::List(items) => Type::list(self.elements(items)?),
            Syntax::Map(entries) => {
                for (key, _) in entries {
                    self.type_of(key)?;
                }
                Type::map(self.elements(entries.iter().map(|(_, value)| value))?)
            }
            Syntax::Logic(Junction::Or, _) => self.why_never_true(term)?.map_or(Ok(Type::Bool), Err)?,
            Syntax::Not(_) | Syntax::Logic(Junction::And, _) => {
                for operand in term.operands() {
                    self.condition(operand)?;
                }
                Type::Bool
            }
            Syntax::Conditional(operands) => {
                let [condition, then, otherwise] = &**operands;
                self.condition(condition)?;
                self.type_of(then)?.or(self.type_of(otherwise)?)
            }
            Syntax::Loop(each) => self.loop_type(each)?,
            Syntax::Call(function, operands) => call_type(function, operands, &self.types_of(operands)?)?,
        })
    }

    fn types_of(&mut self, terms: &[Term]) -> Result<Vec<Type>, String> {
        terms.iter().map(|term| self.type_of(term)).collect()
    }

    /// `None` if some alternative of `term` can be true. The others may then be tests that are always false.
    fn why_never_true(&mut self, term: &Term) -> Result<Option<String>, String> {
        match &term.syntax {
            Syntax::Logic(Junction::Or, operands) => {
                let first = self.why_never_true(&operands[0])?;
                let second = self.why_never_true(&operands[1])?;
                Ok(second.and(first))
            }
            Syntax::Call(function @ (Function::Equals | Function::In), operands) => {
                let types = self.types_of(operands)?;
                let Err(reason) = call_type(function, operands, &types) else { return Ok(None) };
                match (function, types.as_slice()) {
                    (Function::In, [_, Type::List(_) | Type::Amounts]) => Ok(Some(reason)),
                    (Function::Equals, [left, right]) if !left.may_equal(right) => Ok(Some(reason)),
                    _ => Err(reason),
                }
            }
            _ => self.condition(term).map(|()| None),
        }
    }

    /// The type after one field access or index on `of`. Once a step of a path is optional, all later steps are too.
    fn step(
        &mut self,
        of: &Term,
        is_optional: bool,
        next: impl FnOnce(Type) -> Result<Type, String>,
    ) -> Result<Type, String> {
        match self.type_of(of)? {
            Type::Optional(inner) => next(*inner).map(Type::optional),
            outer if is_optional => next(outer).map(Type::optional),
            outer => next(outer),
        }
    }

    fn elements<'e>(&mut self, elements: impl IntoIterator<Item = &'e Element>) -> Result<Type, String> {
        let mut types = Vec::new();
        for element in elements {
            types.push(match self.type_of(&element.term)? {
                Type::Optional(inner) if element.is_optional => *inner,
                other => other,
            });
        }
        Ok(Type::any_of(types))
    }

    fn loop_type(&mut self, each: &Loop) -> Result<Type, String> {
        let maps_optional = matches!(each.body, LoopBody::MapOptional { .. });
        let item = match (self.type_of(&each.range)?, maps_optional) {
            // A map that is not a field may be a literal, and only a literal can have keys other than strings.
            (Type::Map(_), false) if !matches!(each.range.syntax, Syntax::Select { .. }) => Type::Dyn,
            (Type::Dyn, _) => Type::Dyn,
            (Type::Optional(item), true) | (Type::List(item), false) => *item,
            (Type::Map(_) | Type::Amounts | Type::Record(..) | Type::Object(_), false) => Type::String,
            (other, true) => return Err(format!("{} is {}, not an optional", each.range, other.with_article())),
            (other, false) => {
                let advice = if matches!(other, Type::Optional(_)) { "; add .orValue([])" } else { "" };
                return Err(format!("{} is {}, not a list or a map{advice}", each.range, other.with_article()));
            }
        };
        self.locals.push(item.clone());
        let result = match &each.body {
            LoopBody::Quantifier(_, condition) | LoopBody::ExistsOne(condition) => {
                self.condition(condition)?;
                Type::Bool
            }
            LoopBody::Collect { condition, transform } => {
                if let Some(condition) = condition {
                    self.condition(condition)?;
                }
                Type::list(transform.as_ref().map_or(Ok(item), |transform| self.type_of(transform))?)
            }
            LoopBody::MapOptional { transform, is_flat: true } => self.type_of(transform)?,
            LoopBody::MapOptional { transform, is_flat: false } => Type::optional(self.type_of(transform)?),
        };
        self.locals.pop();
        Ok(result)
    }
}

fn field_type(term: &Term, of: Type, name: &str) -> Result<Type, String> {
    let unknown = |known: BTreeSet<&str>| {
        format!("{term} has no field {}; {}", quoted(name), pick_one(name, known.iter().copied()))
    };
    match of {
        Type::Dyn => Ok(Type::Dyn),
        Type::Map(value) => Ok(*value),
        Type::Amounts => check_resource_name(name).map(|()| Type::Double),
        Type::Record(_, fields) => match fields.iter().find(|field| field.name == name) {
            Some(field) => Ok((field.type_of)()),
            None => Err(unknown(fields.iter().map(|field| field.name).collect())),
        },
        Type::Object(schemas) => {
            let properties = schemas.iter().filter_map(|schema| schema.property(name));
            let types = properties.map(|property| Type::of_schema(property.schema));
            let known = schemas.iter().flat_map(|schema| schema.properties()).map(|property| property.key);
            types.reduce(Type::or).ok_or_else(|| unknown(known.collect()))
        }
        other => Err(format!("{term} has no field {}, since it is {}", quoted(name), other.with_article())),
    }
}

fn item_type(term: &Term, of: Type, key: &Term) -> Result<Type, String> {
    match (of, key.as_text()) {
        (of, Some(name)) => field_type(term, of, name),
        (Type::List(item) | Type::Map(item), None) => Ok(*item),
        (Type::Amounts, None) => Ok(Type::Double),
        (Type::Dyn | Type::Record(..) | Type::Object(_), None) => Ok(Type::Dyn),
        (other, None) => Err(format!("{term} is {}, not a list or a map", other.with_article())),
    }
}

fn call_type(function: &Function, operands: &[Term], types: &[Type]) -> Result<Type, String> {
    check_constants(function, operands, types)?;
    result_type(function, operands, types).ok_or_else(|| mismatch(function, operands, types))
}

/// Fails if a string literal is one that the function never accepts, or that the compared field never has.
fn check_constants(function: &Function, operands: &[Term], types: &[Type]) -> Result<(), String> {
    let can_be = |field: &Term, values: &[&str], constant: &Term| match constant.as_text() {
        Some(text) if !values.contains(&text) => {
            Err(format!("{field} is never {}; {}", quoted(text), pick_one(text, values.iter().copied())))
        }
        _ => Ok(()),
    };
    let first_text = operands.first().and_then(Term::as_text);
    match (function, operands, types, first_text) {
        (Function::Equals | Function::NotEquals, [field, constant], [Type::OneOf(values), _], _)
        | (Function::Equals | Function::NotEquals, [constant, field], [_, Type::OneOf(values)], _) => {
            can_be(field, values, constant)
        }
        (Function::In, [field, list @ Term { syntax: Syntax::List(_), .. }], [Type::OneOf(values), _], _) => {
            let items = list.operands();
            if items.iter().any(|item| can_be(field, values, item).is_ok()) {
                return Ok(());
            }
            items.first().map_or(Ok(()), |first| can_be(field, values, first))
        }
        (Function::In, _, [_, Type::Amounts], Some(name)) => check_resource_name(name),
        (Function::Quantity, _, _, Some(text)) if text.parse::<Quantity>().is_err() => {
            Err(format!("{} is not a quantity; write one such as 500m or 8Gi", quoted(text)))
        }
        (Function::Duration, _, _, Some(text)) => match duration::nanoseconds(text) {
            Ok(_) => Ok(()),
            Err(flaw) => Err(format!("{} is not a duration, since {flaw}", quoted(text))),
        },
        _ => Ok(()),
    }
}

/// The type that `function` returns for operands of the given `types`, or `None` if it never accepts them.
fn result_type(function: &Function, operands: &[Term], types: &[Type]) -> Option<Type> {
    match (function, types) {
        (Function::Equals | Function::NotEquals, [left, right]) => left.may_equal(right).then_some(Type::Bool),
        (Function::In, [wanted, Type::List(item)]) => wanted.may_equal(item).then_some(Type::Bool),
        (Function::Dyn, _) => Some(Type::Dyn),
        (Function::Quantity, [Type::Dyn | Type::String | Type::Int | Type::Double]) => Some(Type::Number),
        (Function::Duration, [Type::Dyn | Type::String]) => Some(Type::Duration),
        (Function::OptionalOf, [value]) => Some(Type::optional(value.clone())),
        (Function::Value, [Type::Optional(value)]) => Some((**value).clone()),
        (Function::Or, [first @ Type::Optional(_), second @ Type::Optional(_)]) => {
            Some(first.clone().or(second.clone()))
        }
        // An empty list or map stands in for one of any type.
        (Function::OrValue, [Type::Optional(value), Type::List(_) | Type::Map(_)])
            if matches!(operands[1].syntax, Syntax::List(_) | Syntax::Map(_)) && operands[1].operands().is_empty() =>
        {
            Some((**value).clone())
        }
        (Function::OrValue, [Type::Optional(value), fallback]) => Some((**value).clone().or(fallback.clone())),
        (Function::Arithmetic(Arithmetic::Add), [left @ Type::List(_), right @ Type::List(_)]) => {
            Some(left.clone().or(right.clone()))
        }
        (Function::Arithmetic(_), [Type::Int | Type::UInt, Type::Double] | [Type::Double, Type::Int | Type::UInt])
        | (Function::Arithmetic(_), [Type::Int, Type::UInt] | [Type::UInt, Type::Int]) => None,
        _ => result_type_by_trial(function, types),
    }
}

/// Finds the result type by calling `function` on sample values, so that its signature need not be declared separately.
fn result_type_by_trial(function: &Function, types: &[Type]) -> Option<Type> {
    let Some(samples) = types.iter().map(Type::sample).collect::<Option<Vec<_>>>() else { return Some(Type::Dyn) };
    let has_quantity =
        matches!(function, Function::Arithmetic(_)) && types.iter().any(|operand| matches!(operand, Type::Number));
    match function.call(&samples, &Patterns::default().matcher()) {
        Ok(_) if has_quantity => Some(Type::Number),
        Ok(result) => Some(Type::of_value(&result)),
        Err(Unjudged::WrongType) => None,
        Err(_) => Some(Type::Dyn),
    }
}

fn mismatch(function: &Function, operands: &[Term], types: &[Type]) -> String {
    let has = |wanted: fn(&Type) -> bool| types.iter().any(wanted);
    let has_number = has(|operand| matches!(operand, Type::Int | Type::Double));
    let advice = match operands.iter().find_map(Term::as_text) {
        _ if has(|operand| matches!(operand, Type::Optional(_))) => "; add .orValue(...)".to_owned(),
        Some(text) if has(|operand| matches!(operand, Type::Duration)) => format!("; write duration({})", quoted(text)),
        Some(text) if has_number && text.parse::<Quantity>().is_ok() => format!("; write quantity({})", quoted(text)),
        None if matches!(types, [Type::Int, Type::Double] | [Type::Double, Type::Int]) => {
            "; convert the int with double(...)".to_owned()
        }
        _ => String::new(),
    };
    let described = describe_operands(operands, types.iter().cloned());
    format!("{} cannot take these types: {described}{advice}", quoted(function.name()))
}
