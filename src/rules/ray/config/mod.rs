//! How Ray reads the settings that KubeRay hands it: schemas with types, ranges and relations, by release.

mod labels;
mod reader;
pub mod runtime_env;
mod schema;
mod typing;
mod uri;

pub use labels::{LABEL_SELECTOR, wanted_values};
pub use reader::Reader;
pub use schema::{ANY_NUMBER, Bounds, Model, NOT_NEGATIVE, POSITIVE, Shape, Unknown, key};
pub use typing::Typing;
