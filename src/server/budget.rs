//! The memory that request bodies may hold together.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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

#[derive(Debug, PartialEq, Eq)]
pub struct Exhausted;

impl Budget {
    pub fn new(total: usize, used: Usage) -> Self {
        Self { total, used }
    }

    pub fn lease(&self) -> Lease<'_> {
        Lease { budget: self, held: 0 }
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
}
