//! The work that one review may spend on hints and on searches that are not linear in the object.
//!
//! What finds the budget spent gives up in silence: a hint names no near miss, and a search finds nothing.

use std::cell::Cell;

/// A step takes a few nanoseconds, such as one cell of an edit distance.
const STEPS: usize = 500_000;

thread_local! {
    // A review runs on one thread from start to end, and hints are worded far from anything that could carry this.
    static LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Runs `review` on a full budget. Outside of one, work is not counted.
pub fn for_one_review<T>(review: impl FnOnce() -> T) -> T {
    within(STEPS, review)
}

/// Runs `work` on a budget of its own.
pub fn within<T>(steps: usize, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<usize>);

    impl Drop for Restore {
        fn drop(&mut self) {
            LEFT.set(self.0);
        }
    }

    let _outer = Restore(LEFT.replace(Some(steps)));
    work()
}

/// Takes `steps` from the budget, if that many are left.
pub fn spend(steps: usize) -> bool {
    let Some(left) = LEFT.get() else { return true };
    left.checked_sub(steps).inspect(|left| LEFT.set(Some(*left))).is_some()
}
