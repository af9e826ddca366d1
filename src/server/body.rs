//! Reading a request's body within the limits.

use bytes::Bytes;
use http_body_util::BodyExt as _;
use hyper::body::{Body as _, Incoming};

use super::budget::Lease;
use super::limits::MAX_BODY;
use super::refusal::Refusal;

/// What a request costs before its body has come. It bounds the number of stalled HTTP/2 streams.
const REQUEST_OVERHEAD: usize = 4096;
/// Until this much has come, the announced length is not believed: headers alone must not reserve memory.
const DEPOSIT: usize = 4096;

/// A body gets all its memory at once or is refused early, so that no work is spent on one that cannot finish.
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
            let capacity = announced.filter(|_| length >= DEPOSIT).unwrap_or(largest.min(length * 2));
            lease.grow(capacity - buffer.capacity(), announced.unwrap_or(length))?;
            buffer.reserve_exact(capacity - buffer.len());
        }
        buffer.extend_from_slice(&chunk);
    }
    Ok(buffer.into())
}
