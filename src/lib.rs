//! Internals of the `anteroom` binary.
