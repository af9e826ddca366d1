//! Any text as a Go duration: its length reads back the same when written in nanoseconds, and a minus negates it.
#![no_main]

use anteroom::model::values::duration::nanoseconds;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(length) = nanoseconds(text) else { return };
    assert_eq!(nanoseconds(&format!("{length}ns")), Ok(length));
    if !text.starts_with(['+', '-']) {
        assert_eq!(nanoseconds(&format!("-{text}")), Ok(-length));
    }
});
