//! What a client may cost the server. `docs/limits.md` explains each figure.

use std::num::NonZeroUsize;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const KIB: usize = 1024;

/// The largest request body: two objects of the API server's maximum size, and their envelope.
pub const MAX_BODY: usize = 7 * KIB * KIB;
/// Most reviews are no larger than this.
pub const MAX_SMALL_BODY: usize = 32 * KIB;
pub const MAX_MEDIUM_BODY: usize = 256 * KIB;
/// The size limit for the request line and headers. It is also the most that HTTP/1.1 reads at a time.
pub const MAX_HEAD: usize = 32 * KIB;
/// How many unread bytes a connection may buffer. The limit applies to its socket and, separately, its HTTP/2 window.
pub const MAX_UNREAD: u32 = 192 * 1024;
/// Concurrent requests on one HTTP/2 connection.
pub const MAX_STREAMS: u32 = 100;
/// How long an idle connection stays open. It is longer than the API server's 90 s, so that the API server closes
/// first: a request that races our close is not retried.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a new connection is safe from being closed to make room: enough for a handshake and a first request.
pub const GRACE: Duration = Duration::from_millis(100);
/// Like [`GRACE`], for the health and metrics ports. A full listen queue there must clear before the kubelet gives up.
pub const ADMIN_GRACE: Duration = Duration::from_millis(10);
/// The connection limit of the health port and, separately, of the metrics port.
pub const MAX_ADMIN_CONNECTIONS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub connections: NonZeroUsize,
    /// The memory that request bodies may hold together.
    pub bytes_in_flight: usize,
    /// The timeout for a TLS handshake and, separately, for reading each body.
    pub read_timeout: Duration,
}

/// The size class of a body. Bodies compete for memory and threads within a class, and never crowd out smaller ones.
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

/// How many file descriptors connections may use. The rest are reserved for probes, certificate files and watches.
pub fn descriptors_for_connections() -> usize {
    const RESERVE: usize = 2 * MAX_ADMIN_CONNECTIONS + 64;
    let limit = getrlimit(Resource::Nofile).current.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
    limit - RESERVE.min(limit / 4 * 3)
}
