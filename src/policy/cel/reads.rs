//! The values that decided an evaluation, for comparing it with the same evaluation of the stored object.
//!
//! Each read is kept as a hash of the term, of its value, and of the names of the list items that the enclosing loops
//! were at. So moving an item within its list changes nothing, and no value of the user's is kept.

use super::cost;
use super::syntax::Term;
use super::value::{Outcome, Value};
use crate::policy::unjudged::Unjudged;
use crate::policy::violation::{Extent, fingerprint};

#[derive(Default)]
pub struct Reads(Vec<Read>);

struct Read {
    hash: u64,
    /// How much the read counts when violations are compared. It grows with the number of Pods that have the value.
    weight: i128,
}

impl Reads {
    /// The index of the next read.
    pub fn position(&self) -> usize {
        self.0.len()
    }

    /// Records what `term` gave. The contents of a list or a map are recorded only as they are read.
    pub fn record(&mut self, term: &Term, outcome: &Outcome<'_>) -> Result<(), Unjudged> {
        let value = match outcome {
            Ok(value) => shallow_hash(value)?,
            Err(cause) => fingerprint(cause),
        };
        self.push(fingerprint((term.id, value)))
    }

    /// Records all that `value` contains.
    pub fn record_whole(&mut self, term: &Term, value: &Value<'_>) -> Result<(), Unjudged> {
        self.push(fingerprint((term.id, deep_hash(value)?)))
    }

    /// Records all that `term` gave, or the error that it ended in.
    pub fn record_outcome(&mut self, term: &Term, outcome: Outcome<'_>) -> Result<(), Unjudged> {
        self.push(fingerprint((term.id, outcome_hash(outcome)?)))
    }

    fn push(&mut self, hash: u64) -> Result<(), Unjudged> {
        // Most reads are soon forgotten, so memory is charged only when the list has to grow.
        let is_full = self.0.len() == self.0.capacity();
        cost::charge(10, if is_full { self.0.len() * size_of::<Read>() } else { 0 })?;
        self.0.push(Read { hash, weight: 1 });
        Ok(())
    }

    /// Forgets reads that had no bearing on the result.
    pub fn forget(&mut self, positions: std::ops::Range<usize>) {
        self.0.drain(positions);
    }

    /// Marks the reads from `start` on as those of one `item` of a loop.
    pub fn attribute_to(&mut self, item: &Value<'_>, start: usize) -> Result<(), Unjudged> {
        let reads = &mut self.0[start..];
        cost::scan(10 * reads.len())?;
        let Some(name) = item.item_name() else {
            // An item with no name is known only by all of its values together.
            let hashes: Vec<_> = self.0.drain(start..).map(|read| read.hash).collect();
            return self.push(fingerprint((shallow_hash(item)?, hashes)));
        };
        cost::read_text(name.len())?;
        let name = fingerprint(&*name);
        let pods = if let Value::Record(_, cursor) = item { cursor.pods_of_whole_group() } else { None };
        for read in reads {
            read.hash = fingerprint((name, read.hash));
            read.weight = read.weight.saturating_mul(weight_of(pods));
        }
        Ok(())
    }

    /// Converts the reads into the extent of a violation. If the evaluation was for one group, `pods` is its Pod count.
    pub fn into_extent(self, pods: Option<i64>) -> Extent {
        let mut extent = Extent::default();
        for read in self.0 {
            extent.add(read.hash, read.weight.saturating_mul(weight_of(pods)));
        }
        extent
    }
}

/// The weight of a read in a group of `pods` Pods. More Pods make a violation larger, and the added 1 keeps a group
/// without Pods from counting for nothing.
fn weight_of(pods: Option<i64>) -> i128 {
    1 + i128::from(pods.unwrap_or(0))
}

fn shallow_hash(value: &Value<'_>) -> Result<u64, Unjudged> {
    let content = match value {
        Value::Bool(flag) => fingerprint(flag),
        Value::Int(number) => fingerprint(number),
        Value::UInt(number) => fingerprint(number),
        Value::Double(number) => fingerprint(number.to_bits()),
        Value::Duration(duration) => fingerprint(duration),
        Value::String(text) => cost::read_text(text.len()).map(|()| fingerprint(&**text))?,
        Value::Bytes(bytes) => cost::read_text(bytes.len()).map(|()| fingerprint(bytes))?,
        Value::Type(name) => fingerprint(name),
        Value::Optional(Some(value)) => shallow_hash(value)?,
        Value::Null | Value::Optional(None) => 0,
        Value::List(_) | Value::JsonList(_) | Value::Map(_) | Value::JsonObject(_) | Value::Record(..) => 0,
    };
    Ok(fingerprint((value.type_name(), content)))
}

/// A hash of all that a value contains, or of an error.
pub fn outcome_hash(outcome: Outcome<'_>) -> Result<u64, Unjudged> {
    match outcome {
        Ok(value) => deep_hash(&value),
        Err(Unjudged::TooCostly) => Err(Unjudged::TooCostly),
        Err(cause) => Ok(fingerprint(cause)),
    }
}

fn deep_hash(value: &Value<'_>) -> Result<u64, Unjudged> {
    cost::scan(20)?;
    let mut combined = shallow_hash(value)?;
    if let Value::Optional(Some(value)) = value {
        return deep_hash(value);
    } else if value.is_list() {
        for item in value.items()? {
            combined = fingerprint((combined, deep_hash(&item)?));
        }
    } else if value.is_map() {
        // The hashes of the entries are summed, so that the order of the keys does not matter.
        for key in value.items()? {
            let entry = value.get(&key).map(|entry| entry.unwrap_or(Value::Null));
            combined = combined.wrapping_add(fingerprint((shallow_hash(&key)?, outcome_hash(entry)?)));
        }
    }
    Ok(combined)
}
