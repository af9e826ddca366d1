//! Checks of the pieces that Pods share with other objects.
//!
//! Their findings belong to the caller's rule. `outcome` says what the fault leads to: "no Job can be created".

mod amounts;
mod claim;
mod labels;
mod values;

pub use amounts::{well_formed, written};
pub(super) use claim::data_sources_agree;
pub use claim::{access_modes, claim_spec};
pub(super) use labels::expression;
pub use labels::{annotations, label, label_key, labels, selector};
pub use values::*;

pub use super::env::value_from;
