//! Equality as an operator sees it after decoding, which is looser than equality of JSON.
//!
//! Go clients add empty objects, drop zero values and rewrite quantities whenever they write an object back. None of
//! that is a change, and neither is anything in an unknown field.

use std::collections::HashMap;

use super::field::{Amount, Field};
use super::schema::{Property, Schema};
use crate::model::document::{Node, Value};

pub fn same<'a, 'b>(old: impl Field<'a>, new: impl Field<'b>) -> bool {
    differences(old, new, |_| false).is_empty()
}

/// The outermost places in `new` that differ from `old`. Fields of `new` that `exempt` picks are not compared.
pub fn differences<'a, 'b, New: Field<'b>>(
    old: impl Field<'a>,
    new: New,
    exempt: impl Fn(Node<'b>) -> bool,
) -> Vec<Node<'b>> {
    differences_as(New::SCHEMA, old.node(), new.node(), exempt)
}

/// The [`differences`] of values whose type is known only at run time.
pub fn differences_as<'b>(
    schema: &Schema,
    old: Node<'_>,
    new: Node<'b>,
    exempt: impl Fn(Node<'b>) -> bool,
) -> Vec<Node<'b>> {
    let mut comparison = Comparison { exempt: &exempt, found: Vec::new() };
    comparison.values(schema, old, new);
    comparison.found
}

struct Comparison<'e, 'b> {
    exempt: &'e dyn Fn(Node<'b>) -> bool,
    found: Vec<Node<'b>>,
}

impl<'b> Comparison<'_, 'b> {
    /// Compares `old` with `new`. An absent value counts as its type's zero value.
    fn values(&mut self, schema: &Schema, old: Node<'_>, new: Node<'b>) {
        let equal = match schema {
            Schema::Opaque => true,
            Schema::Object(properties) => {
                return properties.iter().for_each(|property| self.property(property, old, new));
            }
            Schema::List(item) if old.children().len() == new.children().len() => {
                return old.children().zip(new.children()).for_each(|(old, new)| self.values(item, old, new));
            }
            Schema::List(_) => false,
            Schema::Map(item) => return self.entries(item, old, new),
            Schema::Amount if old.value() != new.value() => {
                let quantity = |node| Amount::view(node).parse().unwrap_or(Ok(0.into())).ok();
                quantity(old).is_some() && quantity(old) == Amount::view(new).parse().unwrap_or(Ok(0.into())).ok()
            }
            _ => old.value() == new.value() || (is_zero(old) && is_zero(new)),
        };
        if !equal {
            self.found.push(new);
        }
    }

    fn property(&mut self, property: &Property, old: Node<'_>, new: Node<'b>) {
        let (old, new) = (old.child(property.key), new.child(property.key));
        let (was_set, is_set) = (old.value() != &Value::Null, new.value() != &Value::Null);
        if !(was_set || is_set) || (self.exempt)(new) {
            return;
        }
        if was_set == is_set || property.zero_is_absent {
            self.values(property.schema, old, new);
        } else {
            self.found.push(new);
        }
    }

    fn entries(&mut self, item: &Schema, old: Node<'_>, new: Node<'b>) {
        let same_keys = old.children().map(Node::key).eq(new.children().map(Node::key));
        if same_keys {
            return old.children().zip(new.children()).for_each(|(old, new)| self.values(item, old, new));
        }
        let mut before: HashMap<&str, Node<'_>> = old.children().map(|entry| (entry.key(), entry)).collect();
        for entry in new.children() {
            match before.remove(entry.key()) {
                Some(old) => self.values(item, old, entry),
                None => self.found.push(entry),
            }
        }
        if !before.is_empty() {
            self.found.push(new);
        }
    }
}

fn is_zero(node: Node<'_>) -> bool {
    match node.value() {
        Value::Null | Value::Bool(false) | Value::Integer(0) => true,
        Value::String(text) => text.is_empty(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Document;
    use crate::model::kinds::PodSpec;

    fn equal(old: serde_json::Value, new: serde_json::Value) -> bool {
        let (old, new) = (Document::from_value(&old), Document::from_value(&new));
        let (old, new) = (PodSpec::view(old.root()), PodSpec::view(new.root()));
        assert_eq!(same(old, new), same(new, old), "equality is symmetric");
        same(old, new)
    }

    #[test]
    fn what_a_go_client_rewrites_is_no_change() {
        assert!(equal(json!({}), json!({"hostNetwork": false, "hostname": "", "volumes": [], "nodeSelector": {}})));
        assert!(equal(json!({}), json!({"affinity": null, "fromTheFuture": 1})));
        assert!(equal(json!({"containers": [{}]}), json!({"containers": [{"resources": {}}]})));
        assert!(equal(
            json!({"overhead": {"cpu": 1, "memory": "1Gi"}}),
            json!({"overhead": {"memory": "1024Mi", "cpu": "1000m"}})
        ));
    }

    #[test]
    fn a_pointer_to_a_zero_value_is_a_change() {
        for new in [json!({"securityContext": {}}), json!({"hostUsers": false}), json!({"runtimeClassName": ""})] {
            assert!(!equal(json!({}), new));
        }
    }

    #[test]
    fn order_types_and_empty_map_entries_count() {
        assert!(!equal(json!({}), json!({"nodeSelector": {"pool": ""}})));
        assert!(!equal(
            json!({"volumes": [{"name": "a"}, {"name": "b"}]}),
            json!({"volumes": [{"name": "b"}, {"name": "a"}]})
        ));
        let probing = |port| json!({"containers": [{"livenessProbe": {"tcpSocket": {"port": port}}}]});
        assert!(!equal(probing(json!(80)), probing(json!("80"))));
    }
}
