//! Reading a request's body within the limits.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt as _;
use hyper::body::{Body as _, Incoming};
use tokio::time::timeout;

use super::budget::Lease;
use super::limits::MAX_BODY;
use super::refusal::Refusal;

/// What a request costs before its body has come. It bounds the number of stalled HTTP/2 streams.
const REQUEST_OVERHEAD: usize = 4096;
const GROWTH_FACTOR: usize = 4;

/// Memory is taken as bytes arrive, so a client cannot reserve it by announcing a length.
pub async fn read(body: &mut Incoming, lease: &mut Lease<'_>) -> Result<Bytes, Refusal> {
    let announced = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    let largest = announced.unwrap_or(MAX_BODY);
    if largest > MAX_BODY {
        return Err(Refusal::TooLarge);
    }
    lease.grow(REQUEST_OVERHEAD, announced.unwrap_or(0))?;

    let mut buffer = Vec::new();
    while let Some(frame) = body.frame().await {
        let Ok(chunk) = frame.map_err(Refusal::BrokenBody)?.into_data() else { continue };
        if announced == Some(chunk.len()) && body.is_end_stream() {
            return Ok(chunk);
        }
        let length = buffer.len() + chunk.len();
        if length > largest {
            return Err(Refusal::TooLarge);
        }
        if length > buffer.capacity() {
            let capacity = largest.min(length * GROWTH_FACTOR);
            lease.grow(capacity - buffer.capacity(), announced.unwrap_or(length))?;
            buffer.reserve_exact(capacity - buffer.len());
        }
        buffer.extend_from_slice(&chunk);
    }
    Ok(buffer.into())
}

/// Reads the rest of a refused HTTP/1.1 body, in the background and without keeping it.
///
/// Closing a socket with unread bytes resets it, and a client that is still writing would never see the refusal.
pub fn discard(mut body: Incoming, patience: Duration) {
    if !body.is_end_stream() {
        tokio::spawn(timeout(patience, async move { while let Some(Ok(_)) = body.frame().await {} }));
    }
}
