//! Anteroom in a real cluster, installed as users install it. docs/testing.md says how to run this.
#![allow(clippy::unwrap_used)]

mod bases;
mod cluster;
mod configuration;
mod doctor;
mod faults;
mod lifecycle;
mod manual;
mod rollouts;
mod traffic;
mod why;
