//! Checks of the pieces that Pods share with other objects.
//!
//! Their findings belong to the caller's rule. `outcome` says what the fault leads to: "no Job can be created".

mod amounts;
mod claim;
mod finalizers;
mod labels;
mod ports;
mod values;

pub use amounts::{respelt, well_formed, written};
pub(super) use claim::data_sources_agree;
pub use claim::{access_modes, claim_spec};
pub use finalizers::{built_in_finalizers, finalizers};
pub(super) use labels::{annotation_key, expression};
pub use labels::{annotations, label, label_key, labels, selector};
pub use ports::{PORTS, PROTOCOLS, port_reference};
pub use values::*;

pub use super::env::value_from;
