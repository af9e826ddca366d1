//! Rules for a RayJob.

mod names;
