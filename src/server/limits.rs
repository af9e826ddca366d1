//! What a client may cost the server. `docs/limits.md` explains each figure.

use std::num::NonZeroUsize;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const KIB: usize = 1024;

/// Two objects of the API server's largest size, and their envelope.
pub const MAX_BODY: usize = 7 * KIB * KIB;
/// Most reviews are no larger than this.
pub const MAX_SMALL_BODY: usize = 32 * KIB;
pub const MAX_MEDIUM_BODY: usize = 256 * KIB;
/// The request line and headers. Also the most that HTTP/1.1 reads at a time.
pub const MAX_HEAD: usize = 32 * KIB;
/// What a connection may have sent that has not been read yet: in its socket, and again in its HTTP/2 window.
pub const MAX_UNREAD: u32 = 192 * 1024;
/// Concurrent requests on one HTTP/2 connection.
pub const MAX_STREAMS: u32 = 100;
/// Longer than the API server's 90 s, so that it closes first: a request that races our close is not retried.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a new connection is safe from being closed to make room: enough for a handshake and a first request.
pub const GRACE: Duration = Duration::from_millis(100);
/// The same on the health and metrics ports, where a full listen queue must clear before kubelet gives up.
pub const ADMIN_GRACE: Duration = Duration::from_millis(10);
/// Connections to the health port, and again to the metrics port.
pub const MAX_ADMIN_CONNECTIONS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub connections: NonZeroUsize,
    /// The memory that request bodies may hold together.
    pub bytes_in_flight: usize,
    /// For a handshake, and again for each body.
    pub read_timeout: Duration,
}

/// Bodies of one size compete for memory and threads with each other, and never crowd out smaller ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodySize {
    Small,
    Medium,
    Large,
}

impl BodySize {
    pub fn of(bytes: usize) -> Self {
        match bytes {
            _ if bytes <= MAX_SMALL_BODY => Self::Small,
            _ if bytes <= MAX_MEDIUM_BODY => Self::Medium,
            _ => Self::Large,
        }
    }
}

/// Lifts the soft limit on open files to the hard one, as Go programs do.
pub fn raise_descriptor_limit() {
    let limit = getrlimit(Resource::Nofile);
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }) {
        tracing::debug!(%error, "cannot raise the limit on open files");
    }
}

/// How many connections leave descriptors enough for probes, certificate files and the API server's watches.
pub fn descriptors_for_connections() -> usize {
    const RESERVE: usize = 2 * MAX_ADMIN_CONNECTIONS + 64;
    let limit = getrlimit(Resource::Nofile).current.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
    limit - RESERVE.min(limit / 4 * 3)
}
