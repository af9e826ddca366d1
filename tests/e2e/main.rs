//! Anteroom in a real cluster, installed as users install it. docs/availability.md says how to run this.
#![allow(clippy::unwrap_used)]

mod bases;
mod cluster;
mod configuration;
mod doctor;
mod faults;
mod lifecycle;
mod rollouts;
mod traffic;
mod why;
