//! Strings that have a grammar of their own.

pub mod cron;
pub mod duration;
pub mod format;
pub mod image_reference;
pub mod pattern;
pub mod python;
pub mod quantity;
pub mod ray_version;
pub mod selector;
