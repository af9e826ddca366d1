//! `why` on built snapshots.

mod crashes;
mod kinds;
mod pods;
mod queue;
