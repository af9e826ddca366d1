//! What workloads are made of: their types, quantities, name formats and field paths. No I/O, and no judgement.

pub mod budget;
pub mod document;
pub mod kinds;
pub mod placeholder;
pub mod release;
pub mod secrets;
pub mod values;
pub mod view;
pub mod wording;

pub use document::{Document, Node};
pub use kinds::Kind;
pub use release::{Behaviour, Operator, Version};
pub use values::format::Format;
pub use values::quantity::Quantity;
pub use view::equality;
pub use view::field::{Amount, Field, Flag, Int, IntOrText, List, Long, Map, Opaque, Text};
pub use view::path::FieldPath;
