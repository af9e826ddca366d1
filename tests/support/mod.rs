//! What the test binaries share. Each uses only a part of it.
#![allow(dead_code)]

pub mod apiserver;
pub mod case;
pub mod chart;
pub mod check;
pub mod https;
pub mod objects;
pub mod scene;
pub mod server;
pub mod sized;
pub mod tools;
pub mod variants;
