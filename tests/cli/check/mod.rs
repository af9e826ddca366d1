//! `anteroom check`, run as a user runs it.

mod cluster_from;
mod config_schema;
mod crds;
mod footprint;
mod inputs;
mod messages;
mod outputs;
mod positions;
mod project;
mod render;
mod repository;
mod schema;
mod secrets;
mod templates;
mod updates;
mod variants;
mod wrappers;
