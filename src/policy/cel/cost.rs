//! What each part of an evaluation takes from the review's budget. Every charge comes before the work that it pays for.

use crate::model::budget;
use crate::policy::unjudged::Unjudged;

/// The size of a value, with the room that a growing list keeps spare.
const BYTES_PER_ITEM: usize = 64;

pub fn charge(steps: usize, bytes: usize) -> Result<(), Unjudged> {
    let fits = budget::spend(steps) && (bytes == 0 || budget::spend_bytes(bytes));
    if fits { Ok(()) } else { Err(Unjudged::TooCostly) }
}

/// Charges for evaluating one term, not counting its operands.
pub fn term() -> Result<(), Unjudged> {
    charge(6, 0)
}

/// Charges for looking through the items of a list or the keys of an object.
pub fn scan(items: usize) -> Result<(), Unjudged> {
    charge(items, 0)
}

/// Charges for comparing, searching or hashing a string. One step covers several bytes.
pub fn read_text(length: usize) -> Result<(), Unjudged> {
    charge(length / 4, 0)
}

pub fn new_text(length: usize) -> Result<(), Unjudged> {
    charge(length / 4, length)
}

pub fn new_item() -> Result<(), Unjudged> {
    new_items(1)
}

pub fn new_items(count: usize) -> Result<(), Unjudged> {
    charge(4 * count, BYTES_PER_ITEM * count)
}

pub fn new_entry() -> Result<(), Unjudged> {
    charge(30, BYTES_PER_ITEM + BYTES_PER_ITEM / 2)
}
