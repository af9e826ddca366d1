//! The steps and bytes that one review may spend on work that is not linear in the size of its object.
//!
//! Scripts, `$(NAME)` references, searches, hints and site policies all draw on the same budget. Work that is refused
//! leaves its result unknown. A built-in rule is silent about what is unknown. A site policy must deny instead, so
//! policies run first and then ask [`has_refused`].

use std::cell::Cell;

/// The steps that one review may spend. A step, such as one cell of an edit distance, takes a few nanoseconds.
const STEPS: usize = 5_000_000;
/// The bytes that one review may allocate in total. Freeing memory does not refund them.
const BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
struct Budget {
    steps: usize,
    bytes: usize,
    has_refused: bool,
}

const FULL: Budget = Budget { steps: STEPS, bytes: BYTES, has_refused: false };

thread_local! {
    // The current review's budget. It is thread-local because a review stays on one thread, and the code that words
    // hints has no context through which to receive it.
    static LEFT: Cell<Option<Budget>> = const { Cell::new(None) };
}

/// Runs `review` on a full budget. Inside another review, it shares that review's budget.
pub fn for_one_review<T>(review: impl FnOnce() -> T) -> T {
    if LEFT.get().is_some() { review() } else { on_full_budget(review) }
}

/// Runs `work` on a fresh budget, to judge the stored object of an update as it was judged when it was admitted. With
/// only the new object's leftovers, an existing finding could be missed, and the update denied for keeping it.
pub fn for_stored_object<T>(work: impl FnOnce() -> T) -> T {
    on_full_budget(work)
}

fn on_full_budget<T>(work: impl FnOnce() -> T) -> T {
    /// Puts the outer budget back, also after a panic.
    struct Restore(Option<Budget>);

    impl Drop for Restore {
        fn drop(&mut self) {
            LEFT.set(self.0);
        }
    }

    let _outer = Restore(LEFT.replace(Some(FULL)));
    work()
}

/// Takes `steps` from the budget, if that many are left. Call it before the work.
#[must_use]
pub fn spend(steps: usize) -> bool {
    take(steps, 0)
}

/// Takes `bytes` from the budget, if that many are left. Call it before allocating them.
#[must_use]
pub fn spend_bytes(bytes: usize) -> bool {
    take(0, bytes)
}

/// Whether any work of this review was refused, so that a value may be unknown for lack of budget.
pub fn has_refused() -> bool {
    LEFT.get().is_some_and(|left| left.has_refused)
}

/// Takes `steps` and `bytes` from the budget if both fit. Otherwise it takes nothing, so smaller work may still follow.
/// Outside a review, work is not counted.
fn take(steps: usize, bytes: usize) -> bool {
    let Some(mut left) = LEFT.get() else { return true };
    let fits = steps <= left.steps && bytes <= left.bytes;
    if fits {
        left.steps -= steps;
        left.bytes -= bytes;
    } else {
        left.has_refused = true;
    }
    LEFT.set(Some(left));
    fits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_takes_nothing_and_is_remembered() {
        for_one_review(|| {
            assert!(spend(STEPS - 1) && spend_bytes(BYTES) && !has_refused());
            assert!(!spend(2) && !spend_bytes(1));
            assert!(spend(1) && has_refused());
        });
        assert!(!has_refused());
    }

    #[test]
    fn only_the_stored_object_has_a_budget_of_its_own() {
        for_one_review(|| {
            assert!(for_one_review(|| spend(STEPS)));
            assert!(for_stored_object(|| spend(STEPS)));
            assert!(!for_one_review(|| spend(1)));
        });
    }
}
