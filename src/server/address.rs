//! Listen addresses, written as in Go: `host:port`, or `:port` for every interface.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs as _};
use std::str::FromStr;
use std::{fmt, io};

use socket2::{Domain, Socket, Type};

use super::limits::MAX_UNREAD;

/// The length of the listen queue. The kernel caps it at `net.core.somaxconn`.
const BACKLOG: i32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindAddress {
    EveryInterface { port: u16 },
    Exact(SocketAddr),
}

#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address} for {purpose}: {cause}")]
pub struct BindError {
    address: BindAddress,
    purpose: &'static str,
    cause: io::Error,
}

impl BindAddress {
    /// The same port on loopback, unless the address names another interface.
    pub fn on_loopback(self) -> Option<Self> {
        match self {
            Self::EveryInterface { port } => Some(Self::Exact((Ipv4Addr::LOCALHOST, port).into())),
            Self::Exact(address) => address.ip().is_loopback().then_some(self),
        }
    }

    pub(super) fn bind(self, purpose: &'static str) -> Result<TcpListener, BindError> {
        match self {
            Self::Exact(address) => listen(address),
            // One socket serves both families, unless the host has no IPv6.
            Self::EveryInterface { port } => listen((Ipv6Addr::UNSPECIFIED, port).into()).or_else(|error| {
                if error.kind() == io::ErrorKind::AddrInUse {
                    Err(error)
                } else {
                    listen((Ipv4Addr::UNSPECIFIED, port).into())
                }
            }),
        }
        .map_err(|cause| BindError { address: self, purpose, cause })
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    // Fix the buffer's size. Otherwise the kernel grows it to megabytes, which cgroup v2 charges to the container.
    socket.set_recv_buffer_size(MAX_UNREAD as usize)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

impl FromStr for BindAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (host, port) = text.rsplit_once(':').ok_or("expected HOST:PORT, or :PORT for every interface")?;
        let port = port.parse().map_err(|_| format!("{port:?} is not a port from 0 to 65535"))?;
        if host.is_empty() {
            return Ok(Self::EveryInterface { port });
        }
        let addresses = text.to_socket_addrs().map_err(|error| format!("cannot resolve {host:?}: {error}"))?;
        addresses.min_by_key(SocketAddr::is_ipv6).map(Self::Exact).ok_or_else(|| format!("{host:?} has no address"))
    }
}

impl fmt::Display for BindAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EveryInterface { port } => write!(formatter, ":{port}"),
            Self::Exact(address) => address.fmt(formatter),
        }
    }
}
