//! Every field of every kind, declared once. See [`objects!`] for what a declaration gives.

mod claim;
mod container;
mod former;
mod job;
mod jobset;
mod kind;
mod meta;
mod pod;
mod ray_cluster;
mod ray_job;
mod ray_service;
mod scheduling;
mod security;
mod service;
mod train_job;
mod training_runtime;
mod volume;

pub use claim::*;
pub use container::*;
pub use former::FormerField;
pub use job::*;
pub use jobset::*;
pub use kind::Kind;
pub use meta::*;
pub use pod::*;
pub use ray_cluster::*;
pub use ray_job::*;
pub use ray_service::*;
pub use scheduling::*;
pub use security::*;
pub use service::*;
pub use train_job::*;
pub use training_runtime::*;
pub use volume::*;

use super::release::Behaviour;
use super::view::field::{Amount, Decimal, Flag, Int, IntOrText, List, Long, Map, Opaque, Text};
use super::view::objects;
