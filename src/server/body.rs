//! The layer that holds a request's body to the limits on size, time and memory.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody as _};
use axum::extract::{Request, State};
use axum::http::Version;
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use http_body_util::BodyExt as _;
use tokio::time::timeout;

use super::budget::{Lease, MemoryBudget};
use super::limits::MAX_BODY;
use super::refusal::Refusal;

/// The bytes charged for a request before its body arrives. This bounds the number of stalled HTTP/2 streams.
const REQUEST_OVERHEAD: usize = 4096;
/// Memory for the whole `Content-Length` is reserved only after this many bytes of the body have arrived, so that
/// headers alone cannot reserve that memory.
const DEPOSIT: usize = 4096;

#[derive(Clone)]
pub struct BodyLimits {
    pub budget: Arc<MemoryBudget>,
    pub read_timeout: Duration,
}

/// Passes a request on once its whole body is in memory, and counts the reply against the budget too.
pub async fn limit(limits: State<BodyLimits>, request: Request, next: Next) -> Result<Response, Refusal> {
    let (head, mut body) = request.into_parts();
    let reading = timeout(limits.read_timeout, read(&mut body, limits.budget.lease()));
    let bytes = reading.await.map_err(|_| Refusal::SlowBody(limits.read_timeout))?.inspect_err(|_| {
        if head.version != Version::HTTP_2 {
            tokio::spawn(discard(body, limits.read_timeout));
        }
    })?;
    let (head, reply) = next.run(Request::from_parts(head, bytes.into())).await.into_parts();
    let reply = reply.collect().await.map_err(|_| Refusal::Internal)?.to_bytes();
    Ok(Response::from_parts(head, limits.budget.charge(reply.into()).into()))
}

/// Reads a body into memory. It reserves all the memory at once or fails early, so that no work is spent on a body that
/// cannot be finished.
async fn read(body: &mut Body, mut lease: Lease) -> Result<Bytes, Refusal> {
    let announced = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    let largest = announced.unwrap_or(MAX_BODY);
    if largest > MAX_BODY {
        return Err(Refusal::TooLarge);
    }
    lease.grow(REQUEST_OVERHEAD, announced.unwrap_or(0))?;

    let mut buffer = Vec::new();
    while let Some(frame) = body.frame().await {
        let Ok(chunk) = frame.map_err(Refusal::BrokenBody)?.into_data() else { continue };
        let length = buffer.len() + chunk.len();
        if length > largest {
            return Err(Refusal::TooLarge);
        }
        if length > buffer.capacity() {
            let capacity = announced.filter(|_| length >= DEPOSIT).unwrap_or(largest.min(length * 2));
            lease.grow(capacity - buffer.capacity(), announced.unwrap_or(length))?;
            buffer.reserve_exact(capacity - buffer.len());
        }
        buffer.extend_from_slice(&chunk);
    }
    Ok(lease.attach(buffer))
}

/// Reads and drops the rest of a refused body. Closing a socket with unread bytes resets it, and a client that is still
/// writing would never see the refusal.
async fn discard(mut body: Body, patience: Duration) {
    while let Ok(Some(Ok(_))) = timeout(patience, body.frame()).await {}
}
