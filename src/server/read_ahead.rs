//! Fewer system calls under rustls, which asks the socket for 4 KiB at a time.

use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

const CAPACITY: usize = 32 * 1024;

/// Like a `BufReader`, except that a connection that waits for input holds no buffer.
pub struct ReadAhead {
    socket: TcpStream,
    buffer: Vec<u8>,
    consumed: usize,
}

impl ReadAhead {
    pub fn new(socket: TcpStream) -> Self {
        Self { socket, buffer: Vec::new(), consumed: 0 }
    }

    fn poll_fill(&mut self, context: &mut Context<'_>) -> Poll<io::Result<usize>> {
        std::task::ready!(self.socket.poll_read_ready(context))?;
        let mut buffer = Vec::with_capacity(CAPACITY);
        let length = std::task::ready!(pin!(self.socket.read_buf(&mut buffer)).poll(context))?;
        (self.buffer, self.consumed) = (buffer, 0);
        Poll::Ready(Ok(length))
    }
}

impl AsyncRead for ReadAhead {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, out: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.buffer.is_empty() {
            std::task::ready!(self.poll_fill(context))?;
        }
        let unread = &self.buffer[self.consumed..];
        let length = unread.len().min(out.remaining());
        out.put_slice(&unread[..length]);
        self.consumed += length;
        if self.consumed == self.buffer.len() {
            self.buffer = Vec::new();
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for ReadAhead {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
