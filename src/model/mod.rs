//! What workloads are made of: their types, quantities, name formats and field paths. No I/O, and no judgement.

pub mod cron;
pub mod document;
pub mod duration;
pub mod equality;
pub mod facts;
pub mod field;
pub mod format;
pub mod kind;
pub mod kinds;
mod object;
pub mod path;
pub mod pattern;
pub mod quantity;
pub mod ray_version;
pub mod schema;
pub mod target;
pub mod wording;
pub mod yaml;

pub use document::{Document, Node};
pub use facts::Facts;
pub use field::{Amount, Field, Flag, Int, IntOrText, List, Long, Map, Opaque, Text};
pub use format::Format;
pub use kind::Kind;
pub use path::FieldPath;
pub use quantity::Quantity;
pub use target::{Gate, Operator, Target, Version};
