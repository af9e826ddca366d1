//! What kubectl and the API server enforce before they call a validating webhook. Only `anteroom check` runs these.
//!
//! Unlike the other families, this one meets values of any type, and objects that still lack their CRD defaults.

mod cel;
mod fields;
mod header;
mod misplaced;
mod types;
mod values;

pub use fields::{DUPLICATE_KEY, UNKNOWN_FIELD, UnknownFields};
pub use types::WRONG_TYPE;

use crate::model::document::Value;
use crate::model::kinds::AnyObject;
use crate::model::view::schema::{Property, Schema, Served};
use crate::rules::Rule;
use crate::rules::prelude::*;

/// A value, and what the CRD says about it.
struct Slot<'a> {
    node: Node<'a>,
    schema: &'static Schema,
    /// The CRD's declaration of the field. `None` for the root, a list item or a map value.
    property: Option<&'static Property>,
    kind: Kind,
    version: Served,
    unknown_fields: UnknownFields,
}

/// An object with declared fields.
struct Record<'a>(Slot<'a>);

subject!(Slot, Record);

pub fn check(workload: &Workload<'_>, unknown_fields: UnknownFields, report: &mut Report<'_>) {
    let object: AnyObject<'_> = workload.object();
    let version = Served::of(object.api_version().as_str());
    report.examine(&header::Header(workload));
    walk(
        Slot {
            node: object.node(),
            schema: workload.kind.schema(),
            property: None,
            kind: workload.kind,
            version,
            unknown_fields,
        },
        report,
    );
    cel::check(workload, report);
}

/// Whether `rule` is of this family.
pub fn includes(rule: &Rule) -> bool {
    rule.family() == "schema"
}

/// Whether the API server applies `rule` to the object as it was sent, rather than after defaults and patches.
pub fn judges_as_written(rule: &Rule) -> bool {
    [&UNKNOWN_FIELD, &WRONG_TYPE].contains(&rule)
}

fn walk(slot: Slot<'_>, report: &mut Report<'_>) {
    report.under(&WRONG_TYPE, |report| types::check(&slot, report));
    report.under(&UNKNOWN_FIELD, |report| fields::newer(&slot, report));
    report.examine(&slot);
    match (slot.schema, slot.node.value()) {
        (Schema::List(schema), Value::List { .. }) => {
            slot.node.children().for_each(|node| walk(Slot { node, schema, property: None, ..slot }, report));
        }
        (Schema::Map(schema), Value::Object { .. }) => {
            let entries = slot.node.children().filter(|node| is_set(*node));
            entries.for_each(|node| walk(Slot { node, schema, property: None, ..slot }, report));
        }
        (Schema::Object(_), Value::Object { .. }) => {
            let is_root = slot.node.parent().is_none();
            for node in slot.node.children() {
                match slot.schema.property(node.key()).filter(|property| property.exists_in(slot.version)) {
                    // A write to the object never sets its status.
                    Some(_) if !is_set(node) || (is_root && node.key() == "status") => {}
                    Some(property) => {
                        walk(Slot { node, schema: property.schema, property: Some(property), ..slot }, report)
                    }
                    None => report.under(&UNKNOWN_FIELD, |report| fields::unknown(&slot, node, report)),
                }
            }
            report.examine(&Record(slot));
        }
        _ => {}
    }
}

impl<'a> Slot<'a> {
    fn field(&self) -> Opaque<'a> {
        Opaque::view(self.node)
    }
}

fn is_set(node: Node<'_>) -> bool {
    Opaque::view(node).is_set()
}
