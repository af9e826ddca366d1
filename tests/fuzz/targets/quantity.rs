//! Two quantities and a count: each prints as text that parses to itself, and arithmetic keeps their order.
#![no_main]

use anteroom::model::Quantity;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut words = input.split(' ');
    let Some(Ok(first)) = words.next().map(str::parse::<Quantity>) else { return };
    let second: Quantity = words.next().and_then(|word| word.parse().ok()).unwrap_or_default();
    let count: i64 = words.next().and_then(|word| word.parse().ok()).unwrap_or(2);

    // Binary suffixes stop at the largest 64-bit integer, and exponents at the largest 32-bit one.
    if first.units().unsigned_abs() <= i64::MAX as u128 {
        assert_eq!(first.to_string().parse(), Ok(first));
        assert_eq!(first.in_bytes().to_string().parse(), Ok(first));
        assert_eq!(first.rounded_to_millis().millis(), first.millis());
    }
    if !first.is_negative() && !second.is_negative() {
        assert!(first + second >= first && (count < 1 || first * count >= first));
    }
    for result in [first + second, first * count, (first * count + second * count).rounded_to_millis()] {
        let _ = (
            result.is_whole(),
            result.is_multiple_of(second),
            second.is_multiple_of(result),
            result.in_bytes().to_string(),
        );
    }
});
