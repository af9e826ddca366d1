//! The engine, its rules and the wire format, called as a library. These are the quickest tests.
#![allow(clippy::unwrap_used)]

mod support;

mod engine {
    mod applied_twice;
    mod bash;
    mod config;
    mod conformance;
    mod defaults;
    mod grading;
    mod growth;
    mod jobset;
    mod json;
    mod kueue;
    mod layers;
    mod limits;
    mod policy;
    mod properties;
    mod ray;
    mod registry;
    mod train;
    mod trainjob;
    mod updates;
    mod why;
    mod wire;
}
