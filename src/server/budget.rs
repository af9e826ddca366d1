//! The memory that the bodies of requests and replies may hold together.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use prometheus_client::metrics::gauge::Gauge;

use super::limits::MAX_INLINE_BODY;

/// Most reviews are smaller than this.
const USUAL_BODY: usize = 32 * 1024;

/// The bytes that are taken, kept in the metric itself.
pub type Usage = Gauge<u64, AtomicU64>;

pub struct Budget {
    total: usize,
    used: Usage,
}

/// One request's share of the budget, returned on drop.
pub struct Lease<'a> {
    budget: &'a Budget,
    held: u64,
}

/// A reply that counts against the budget until it has been written.
struct Unsent {
    reply: Vec<u8>,
    used: Usage,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Exhausted;

impl Budget {
    pub fn new(total: usize, used: Usage) -> Self {
        Self { total, used }
    }

    pub fn lease(&self) -> Lease<'_> {
        Lease { budget: self, held: 0 }
    }

    /// A reply is never refused, but those that a client leaves unread keep further requests out.
    pub fn charge(&self, reply: Vec<u8>) -> Bytes {
        self.used.inc_by(reply.capacity() as u64);
        Bytes::from_owner(Unsent { reply, used: self.used.clone() })
    }

    /// Larger bodies are refused sooner, so they can never crowd out smaller ones.
    fn ceiling(&self, body_size: usize) -> usize {
        if body_size <= USUAL_BODY {
            self.total
        } else if body_size <= MAX_INLINE_BODY {
            self.total / 8 * 7
        } else {
            self.total / 8 * 5
        }
    }
}

impl Lease<'_> {
    /// Takes `bytes` more for a body that is expected to reach `body_size`.
    pub fn grow(&mut self, bytes: usize, body_size: usize) -> Result<(), Exhausted> {
        let (bytes, ceiling) = (bytes as u64, self.budget.ceiling(body_size) as u64);
        let fitting = |used: u64| Some(used + bytes).filter(|&used| used <= ceiling);
        self.budget.used.inner().try_update(Relaxed, Relaxed, fitting).map_err(|_| Exhausted)?;
        self.held += bytes;
        Ok(())
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.budget.used.dec_by(self.held);
    }
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.reply
    }
}

impl Drop for Unsent {
    fn drop(&mut self) {
        self.used.dec_by(self.reply.capacity() as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn large_bodies_leave_room_for_small_ones_and_give_back_what_they_took() {
        let budget = Budget::new(8 * MIB, Usage::default());
        let mut large = budget.lease();
        assert_eq!(large.grow(5 * MIB, 5 * MIB), Ok(()));
        assert_eq!(budget.lease().grow(1, MIB), Err(Exhausted));
        assert_eq!(budget.lease().grow(USUAL_BODY, USUAL_BODY), Ok(()));
        drop(large);
        assert_eq!(budget.lease().grow(5 * MIB, 5 * MIB), Ok(()));
    }

    #[test]
    fn a_reply_counts_until_it_is_dropped() {
        let budget = Budget::new(MIB, Usage::default());
        let reply = budget.charge(vec![0; MIB]);
        assert_eq!(budget.lease().grow(1, 1), Err(Exhausted));
        drop(reply);
        assert_eq!(budget.lease().grow(1, 1), Ok(()));
    }
}
