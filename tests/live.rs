//! The server and the cluster commands, over real sockets and beside a real API server.
#![allow(clippy::unwrap_used)]

mod support;

mod live {
    mod apiserver;
    mod chart;
    mod differential;
    mod facts;
    mod installation;
    mod latency;
    mod monitoring;
    mod server;
    mod why;
}
