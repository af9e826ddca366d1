//! The memory that the bodies of requests and replies may hold together.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use prometheus_client::metrics::gauge::Gauge;

use super::limits::BodySize;
use super::refusal::Refusal;

pub struct MemoryBudget {
    total: usize,
    used: AtomicUsize,
    gauge: Gauge,
}

/// A share of the budget, returned on drop.
pub struct Lease {
    budget: Arc<MemoryBudget>,
    held: usize,
}

struct LeasedBuffer(Vec<u8>, #[expect(dead_code, reason = "held for its drop")] Lease);

impl MemoryBudget {
    pub fn new(total: usize, gauge: Gauge) -> Arc<Self> {
        Arc::new(Self { total, used: AtomicUsize::new(0), gauge })
    }

    pub fn lease(self: &Arc<Self>) -> Lease {
        Lease { budget: Arc::clone(self), held: 0 }
    }

    /// Counts `reply` against the budget until it is dropped. This never fails, but unread replies keep new requests
    /// out.
    pub fn charge(self: &Arc<Self>, reply: Vec<u8>) -> Bytes {
        let held = reply.capacity();
        self.used.fetch_add(held, Relaxed);
        self.gauge.inc_by(held as i64);
        Lease { budget: Arc::clone(self), held }.attach(reply)
    }

    /// How much of the budget may be in use for a body of this size to be accepted. Larger bodies are refused sooner,
    /// so they can never crowd out smaller ones.
    fn ceiling(&self, body_size: usize) -> usize {
        match BodySize::of(body_size) {
            BodySize::Small => self.total,
            BodySize::Medium => self.total / 8 * 7,
            BodySize::Large => self.total / 8 * 5,
        }
    }
}

impl Lease {
    /// Takes `bytes` more for a body that is expected to reach `body_size`.
    pub fn grow(&mut self, bytes: usize, body_size: usize) -> Result<(), Refusal> {
        let fitting = |used| Some(used + bytes).filter(|&used| used <= self.budget.ceiling(body_size));
        self.budget.used.try_update(Relaxed, Relaxed, fitting).map_err(|_| Refusal::Overloaded)?;
        self.budget.gauge.inc_by(bytes as i64);
        self.held += bytes;
        Ok(())
    }

    /// Makes the lease last as long as `buffer` does.
    pub fn attach(self, buffer: Vec<u8>) -> Bytes {
        Bytes::from_owner(LeasedBuffer(buffer, self))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.held, Relaxed);
        self.budget.gauge.dec_by(self.held as i64);
    }
}

impl AsRef<[u8]> for LeasedBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::limits::MAX_SMALL_BODY;

    const MIB: usize = 1 << 20;

    #[test]
    fn large_bodies_leave_room_for_small_ones_and_give_back_what_they_took() {
        let budget = MemoryBudget::new(8 * MIB, Gauge::default());
        let mut large = budget.lease();
        assert!(large.grow(5 * MIB, 5 * MIB).is_ok());
        assert!(matches!(budget.lease().grow(1, MIB), Err(Refusal::Overloaded)));
        assert!(budget.lease().grow(MAX_SMALL_BODY, MAX_SMALL_BODY).is_ok());
        drop(large);
        assert!(budget.lease().grow(5 * MIB, 5 * MIB).is_ok());
    }

    #[test]
    fn a_reply_counts_until_it_is_dropped() {
        let budget = MemoryBudget::new(MIB, Gauge::default());
        let reply = budget.charge(vec![0; MIB]);
        assert!(matches!(budget.lease().grow(1, 1), Err(Refusal::Overloaded)));
        drop(reply);
        assert!(budget.lease().grow(1, 1).is_ok());
    }
}
