//! Checks a value against its schema, as one release of Ray would.

use std::fmt::Display;

use super::{Bounds, Model, Shape, Typing, Unknown};
use crate::model::values::ray_version::RayVersion;
use crate::rules::prelude::*;
use crate::rules::ray::yaml_text::{Setting, YamlText};
use crate::workload::ray_release::RayRelease;

/// The schemas were compared with real Ray from this release on. Older ones only get warnings.
const OLDEST_COMPARED: RayVersion = RayVersion::new(2, 52, 0);
/// The most unknown keys that are looked into, because searching for a near miss costs far more than reading a key.
const MAX_UNKNOWN_KEYS: usize = 50;

pub struct Reader<'r, 'a> {
    pub ray: RayRelease,
    pub typing: Typing,
    text: &'r YamlText<'r>,
    /// What follows when Ray refuses a value.
    outcome: &'static str,
    unknown_keys: usize,
    report: &'r mut Report<'a>,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(text: &'r YamlText<'r>, ray: RayRelease, outcome: &'static str, report: &'r mut Report<'a>) -> Self {
        Self { ray, typing: Typing::of_serve(ray), text, outcome, unknown_keys: 0, report }
    }

    /// Reports that Ray rejects `value`. A value that looks like a template variable only warns, since it may yet be
    /// filled in.
    pub fn refuse(&mut self, value: Setting, predicate: impl Display, hint: impl Hint) {
        let is_variable = value.as_str().is_some_and(|text| text.contains(['$', '<']) || text.contains("{{"));
        self.refuse_if(!is_variable, value, predicate, hint);
    }

    /// Reports that Ray rejects `value`. The finding is only a warning unless `certain` is true.
    pub fn refuse_if(&mut self, certain: bool, value: Setting, predicate: impl Display, hint: impl Hint) {
        let predicate = format_args!("{predicate}, so {}", self.outcome);
        let is_compared = self.ray.is_certain() && self.ray.version() >= Some(OLDEST_COMPARED);
        self.text.report(certain && is_compared, value, predicate, hint, self.report);
    }

    /// Reports a warning about `value`. No outcome is appended, so `predicate` must state the consequence itself.
    pub fn warn(&mut self, value: Setting, predicate: impl Display, hint: impl Hint) {
        self.text.report(false, value, predicate, hint, self.report);
    }

    /// Runs `check` with values read by `typing`.
    pub fn typed(&mut self, typing: Typing, check: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.typing, typing);
        check(self);
        self.typing = outer;
    }

    /// Whether one more unknown key is worth looking into.
    pub fn takes_unknown_key(&mut self) -> bool {
        self.unknown_keys += 1;
        self.unknown_keys <= MAX_UNKNOWN_KEYS
    }

    pub fn check(&mut self, value: Setting, shape: Shape) {
        match shape {
            Shape::Any => {}
            Shape::Text if self.typing.is_text(value) => {}
            Shape::Text if value.is_list() || value.is_mapping() => {
                self.mistyped(value, "a string", "write one string")
            }
            Shape::Text => self.mistyped(value, "a string", self.certain_fix("put it in quotes", value.quote())),
            Shape::Flag if self.typing.flag(value).is_some() => {}
            Shape::Flag => {
                let edit =
                    value.as_str().filter(|text| matches!(*text, "true" | "false")).and_then(|it| value.replace(it));
                self.mistyped(value, "a boolean", self.certain_fix("write true or false, without quotes", edit));
            }
            Shape::Integer(bounds) => self.check_number(value, self.typing.integer(value), "an integer", bounds),
            Shape::Number(bounds) => self.check_number(value, self.typing.number(value), "a number", bounds),
            Shape::OneOf(words) if value.as_str().is_some_and(|word| words.contains(&word)) => {}
            Shape::OneOf(words) => {
                let word = value.as_str().unwrap_or_default();
                let words = words.iter().copied();
                let hint = pick_with(word, words, |near| value.replace(near));
                self.refuse(value, "is not a value that Ray accepts", hint);
            }
            Shape::List(item) if value.is_list() => value.items().for_each(|each| self.check(each, *item)),
            Shape::List(_) => self.mistyped(value, "a list", "write each item on a line that starts with a dash"),
            Shape::Map(entry) if value.is_mapping() => value.entries().for_each(|each| self.check(each, *entry)),
            Shape::Model(model) if value.is_mapping() => self.check_model(value, model),
            Shape::Model(model) if self.typing.is_empty_mapping(value) => self.check_model(value, model),
            Shape::Map(_) if self.typing.is_empty_mapping(value) => {}
            // Python makes a mapping of a list of pairs.
            Shape::Map(_) | Shape::Model(_) if self.typing == Typing::Pydantic1 && value.is_list() => {
                self.refuse_if(
                    false,
                    value,
                    "is a list but must be a mapping",
                    "write \"key: value\" lines, without dashes",
                );
            }
            Shape::Map(_) | Shape::Model(_) => self.mistyped(value, "a mapping", "write \"key: value\" lines under it"),
            Shape::Refused(hint) => self.refuse(value, "is not allowed here", hint),
            Shape::Custom(check) => check(self, value),
        }
    }

    pub fn mistyped(&mut self, value: Setting, wanted: &str, hint: impl Hint) {
        if value.is_null() {
            self.refuse(value, "is empty", format_args!("give it {wanted}, or remove it"));
        } else {
            self.refuse(value, format_args!("is {} but must be {wanted}", value.kind()), hint);
        }
    }

    /// A safe fix, unless a YAML alias may share the value with a setting of another type.
    fn certain_fix(&self, hint: impl Display, edit: Option<Edit>) -> Advice {
        hint.fix_as(if self.text.may_have_aliases { Safety::Unsafe } else { Safety::Safe }, edit)
    }

    fn check_number(&mut self, value: Setting, number: Option<f64>, wanted: &str, bounds: Bounds) {
        match number {
            Some(number) if bounds.excludes(number) => {
                self.refuse(value, format_args!("is {number}"), format_args!("use {bounds}"));
            }
            Some(_) => {}
            None if self.typing.number(value).is_some() => {
                self.refuse(value, "is not an integer", "use a whole number")
            }
            None => {
                let unit = match value.key {
                    "memory" => " of bytes",
                    key if key.ends_with("_s") || key.ends_with("_seconds") => " of seconds",
                    _ => "",
                };
                let edit = plain_number(value).and_then(|number| value.replace(&number));
                let hint = self.certain_fix(format!("write a plain number{unit}, with no unit or quotes"), edit);
                self.mistyped(value, wanted, hint);
            }
        }
    }

    fn check_model(&mut self, mapping: Setting, model: &Model) {
        for entry in mapping.entries() {
            match model.key(entry.key).filter(|key| model.has(key.name, self.ray)) {
                Some(key) if key.is_nullable && entry.is_null() => {}
                Some(key) => self.check(entry, key.shape),
                None if model.unknown == Unknown::Refused && self.takes_unknown_key() => {
                    self.unknown_key(mapping, entry, model)
                }
                None => {}
            }
        }
        for key in model.keys.iter().filter(|key| key.is_required && mapping.get(key.name).is_none()) {
            self.refuse(mapping, format_args!("has no {}", key.name), format_args!("add {}", key.name));
        }
        for relation in model.relations {
            relation(self, mapping);
        }
    }

    fn unknown_key(&mut self, mapping: Setting, entry: Setting, model: &Model) {
        let ray = self.ray;
        let known = model.names().filter(move |name| model.has(name, ray));
        // The table of releases may list a key that the model lacks. It lists none for a class newer than the release.
        if known.clone().next().is_some() && !model.has(entry.key, ray) {
            self.refuse(
                entry,
                "is not an option in this release of Ray",
                pick_with(entry.key, known, |near| entry.rename(mapping, near)),
            );
        }
    }
}

/// The number that a string stands for: one in quotes, or whole bytes with a unit.
fn plain_number(value: Setting) -> Option<String> {
    let text = value.as_str()?;
    if text.parse::<serde_json::Number>().is_ok() {
        return Some(text.to_owned());
    }
    if !value.key.ends_with("memory") || text.ends_with('m') {
        return None;
    }
    let bytes = text.parse::<Quantity>().ok()?;
    Some(bytes.units().to_string())
}
