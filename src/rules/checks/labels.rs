//! Labels, annotations and label selectors.

use super::{named, required_one_of};
use crate::model::kinds::LabelSelector;
use crate::rules::prelude::*;

const MAX_ANNOTATION_BYTES: usize = 256 * 1024;

pub fn labels(labels: Map<Text>, outcome: &str, report: &mut Report) {
    for (key, value) in labels.iter() {
        label(key, value, outcome, report);
    }
}

#[inline]
pub fn label(key: &str, value: Text, outcome: &str, report: &mut Report) {
    label_key(key, value, outcome, report);
    report.require_format(value, "the label value", value.as_str(), Format::LabelValue, outcome);
}

/// Checks only the key of a label, for use where the value will be overwritten.
#[inline]
pub fn label_key(key: &str, value: Text, outcome: &str, report: &mut Report) {
    report.require_format(value, "the label key", key, Format::QualifiedName, outcome);
}

pub fn annotations(annotations: Map<Text>, outcome: &str, report: &mut Report) {
    let mut bytes = 0;
    for (key, value) in annotations.iter() {
        bytes += key.len() + value.as_str().len();
        annotation_key(key, value, outcome, report);
    }
    if bytes > MAX_ANNOTATION_BYTES {
        report.problem(
            annotations,
            format_args!("the annotations total {bytes} bytes but the limit is {MAX_ANNOTATION_BYTES}, so {outcome}"),
            "move large values to a ConfigMap",
        );
    }
}

/// Checks the key of an annotation. Unlike a label key, it may have capital letters in its domain prefix.
#[inline]
pub fn annotation_key(key: &str, field: Text, outcome: &str, report: &mut Report) {
    if !Format::QualifiedName.accepts(key) && !Format::QualifiedName.accepts(&key.to_lowercase()) {
        report.require_format(field, "the annotation key", key, Format::QualifiedName, outcome);
    }
}

pub fn selector(selector: LabelSelector, outcome: &str, report: &mut Report) {
    labels(selector.match_labels(), outcome, report);
    for requirement in selector.match_expressions() {
        let operators = ["In", "NotIn", "Exists", "DoesNotExist"];
        let values = requirement.values();
        named(requirement.key(), "the label key", Format::QualifiedName, outcome, report);
        if expression(requirement.operator(), &operators, values, outcome, report) {
            for value in values {
                report.require_format(value, "the label value", value.as_str(), Format::LabelValue, outcome);
            }
        }
    }
}

/// The operator is one of `operators`, and has as many values as it takes.
pub fn expression(operator: Text, operators: &[&str], values: List<Text>, outcome: &str, report: &mut Report) -> bool {
    if !required_one_of(operator, operators, outcome, report) {
        return false;
    }
    let (problem, hint) = match (operator.as_str(), values.len()) {
        ("In", 0) => ("needs at least one value", "list the values, or use Exists to match any"),
        ("NotIn", 0) => ("needs at least one value", "list the values, or use DoesNotExist"),
        ("Exists", 1..) => ("takes no values", "remove them, or use In to match them"),
        ("DoesNotExist", 1..) => ("takes no values", "remove them, or use NotIn to avoid them"),
        ("Gt" | "Lt", 0 | 2..) => ("takes exactly one value", "give one whole number, in quotes"),
        _ => return true,
    };
    report.problem(values, format_args!("the operator {} {problem}, so {outcome}", operator.as_str()), hint);
    false
}
