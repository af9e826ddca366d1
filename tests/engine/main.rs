//! The engine and its rules, with no server.

mod registry;
