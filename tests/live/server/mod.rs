//! `anteroom serve` as a process, over real sockets and real TLS.

mod adoption;
mod bad_input;
mod certificates;
mod command_line;
mod configuration;
mod drain;
mod http2;
mod key_forms;
mod limits;
mod observability;
mod overload;
mod readiness;
mod samples;
mod soak;
mod through_the_api_server;
mod traffic;
