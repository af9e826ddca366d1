//! Reading a document by its types: views, their schemas, the paths to them, and when two are equal.

pub mod equality;
pub mod field;
mod object;
pub mod path;
pub mod schema;

pub(super) use object::objects;
