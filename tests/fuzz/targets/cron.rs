//! Any text as a schedule or a time zone: a refusal has a message and advice, and a suggested zone exists.
#![no_main]

use anteroom::model::values::cron;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (zone, schedule) = cron::split_zone(text).unwrap_or(("UTC", text));
    if let Err(error) = cron::check(schedule) {
        assert!(!error.to_string().is_empty() && !error.advice().is_empty());
    }
    if !cron::is_time_zone(zone) {
        assert!(cron::nearest_time_zone(zone).is_none_or(|nearest| cron::is_time_zone(&nearest)));
    }
});
