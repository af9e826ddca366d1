//! Checks that several families share: of values, labels, claims and Services.
//!
//! Their findings belong to the caller's rule. `outcome` says what the problem leads to: "no Job can be created".

pub mod address;
mod amounts;
mod claim;
mod finalizers;
mod labels;
mod ports;
pub mod service;
mod shell;
mod values;

pub use amounts::{respelt, well_formed, written};
pub use claim::data_sources_agree;
pub use claim::{access_modes, claim_spec};
pub use finalizers::{built_in_finalizers, finalizers};
pub use labels::{annotation_key, expression};
pub use labels::{annotations, label, label_key, labels, selector};
pub use ports::{PORTS, PROTOCOLS, port_reference};
pub use shell::{LostArgument, inline_script, shell_error};
pub use values::*;
