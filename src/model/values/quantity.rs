//! Resource quantities, exact and rounded as Kubernetes rounds them.

use std::cmp::Ordering;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Mul};
use std::str::FromStr;

pub const MEBIBYTE: i64 = 1 << 20;

const UNIT: i128 = 1_000_000_000;
const MILLI: i128 = UNIT / 1000;
/// The decimal digits that always fit in an `i128`.
const PRECISION: usize = 38;

/// An amount such as `500m` or `8Gi`. Magnitudes round up to the next billionth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Quantity {
    billionths: i128,
    /// A power of ten that scales `billionths`. It is 0 unless `billionths` is full, so each value has one form.
    excess: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidQuantity {
    #[error("it does not start with a number")]
    Number,
    #[error("it does not end in a unit such as m, M, G, Mi or Gi")]
    Suffix,
}

impl Quantity {
    pub const ZERO: Self = Self::exact(0);

    const fn exact(billionths: i128) -> Self {
        Self { billionths, excess: 0 }
    }

    pub const fn from_millis(millis: i64) -> Self {
        Self::exact(millis as i128 * MILLI)
    }

    pub fn is_negative(self) -> bool {
        self.billionths < 0
    }

    pub fn is_positive(self) -> bool {
        self.billionths > 0
    }

    pub fn is_whole(self) -> bool {
        self.is_multiple_of(1.into())
    }

    pub fn is_multiple_of(self, other: Self) -> bool {
        self.excess > other.excess || self.billionths.checked_rem(other.billionths) == Some(0)
    }

    /// Rounded away from zero to a thousandth, as requests and limits are before any check.
    pub fn rounded_to_millis(self) -> Self {
        // A 64-bit remainder is several times quicker, and nearly every amount is a whole number of thousandths.
        if self.excess > 0 || i64::try_from(self.billionths).is_ok_and(|small| small % MILLI as i64 == 0) {
            return self;
        }
        Self::exact(self.in_steps_of(MILLI).saturating_mul(MILLI))
    }

    /// Subtracts `other`, stopping at zero. Exact below 10^29.
    pub fn saturating_sub(self, other: Self) -> Self {
        match self.excess {
            _ if other >= self => Self::ZERO,
            0 => Self::exact(self.billionths.saturating_sub(other.billionths)),
            _ => self,
        }
    }

    /// In whole units, rounded away from zero.
    pub fn units(self) -> i128 {
        self.in_steps_of(UNIT)
    }

    /// In thousandths, rounded away from zero.
    pub fn millis(self) -> i128 {
        self.in_steps_of(MILLI)
    }

    fn in_steps_of(self, step: i128) -> i128 {
        self.billionths / step + (self.billionths % step).signum()
    }

    /// Displays with the largest binary suffix that is exact, as suits memory: `1536Mi`.
    pub fn in_bytes(self) -> impl fmt::Display {
        fmt::from_fn(move |formatter| {
            let binary = (1..=6).rev().zip(["Ei", "Pi", "Ti", "Gi", "Mi", "Ki"]);
            let decimal = (1..=6).rev().zip(["E", "P", "T", "G", "M", "k"]);
            let shortest = (binary.map(|(power, suffix)| (UNIT << (10 * power), suffix)))
                .chain(decimal.map(|(power, suffix)| (UNIT * 1000_i128.pow(power), suffix)))
                .filter(|(step, _)| self.excess == 0 && self.billionths != 0 && self.billionths % step == 0)
                .max();
            match shortest {
                Some((step, suffix)) => write!(formatter, "{}{suffix}", self.billionths / step),
                None => write!(formatter, "{self}"),
            }
        })
    }

    /// `whole.fraction` times ten to the `exponent`.
    fn decimal(whole: &[u8], fraction: &[u8], exponent: i64) -> Self {
        let digits = whole.iter().chain(fraction).map(|digit| i128::from(digit - b'0'));
        let leading_zeros = digits.clone().take_while(|digit| *digit == 0).count();
        if leading_zeros == whole.len() + fraction.len() {
            return Self::ZERO;
        }
        let before_point = (whole.len() as i64 - leading_zeros as i64 + exponent + 9).max(0) as usize;
        let kept = before_point.min(PRECISION);
        let mut digits = digits.skip(leading_zeros);
        let (value, count) =
            digits.by_ref().take(kept).fold((0, 0), |(value, count), digit| (value * 10 + digit, count + 1));
        let round_up = kept < PRECISION && digits.any(|digit| digit != 0);
        Self {
            billionths: value * 10_i128.pow((kept - count) as u32) + i128::from(round_up),
            excess: u32::try_from(before_point - kept).unwrap_or(u32::MAX),
        }
    }

    /// `whole.fraction` times 1024 to the `power`, capped at `i64::MAX`.
    fn binary(whole: &[u8], fraction: &[u8], power: u32) -> Self {
        let scale = UNIT << (10 * power);
        let digit = |byte: &u8| i128::from(byte - b'0');
        let whole = whole.iter().fold(0_i128, |value, byte| value.saturating_mul(10).saturating_add(digit(byte)));
        // Rounding up at each digit equals rounding up once, since every divisor is whole.
        let fraction = fraction.iter().rev().fold(0, |tail, byte| (digit(byte) * scale + tail + 9) / 10);
        Self::exact(whole.saturating_mul(scale).saturating_add(fraction).min(i128::from(i64::MAX) * UNIT))
    }
}

impl FromStr for Quantity {
    type Err = InvalidQuantity;

    fn from_str(text: &str) -> Result<Self, InvalidQuantity> {
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return Err(InvalidQuantity::Number);
        }
        let decimal = |exponent| Self::decimal(whole.as_bytes(), fraction.as_bytes(), exponent);
        let binary = |power| Self::binary(whole.as_bytes(), fraction.as_bytes(), power);
        let magnitude = match suffix {
            "" => decimal(0),
            "n" => decimal(-9),
            "u" => decimal(-6),
            "m" => decimal(-3),
            "k" => decimal(3),
            "M" => decimal(6),
            "G" => decimal(9),
            "T" => decimal(12),
            "P" => decimal(15),
            "E" => decimal(18),
            "Ki" => binary(1),
            "Mi" => binary(2),
            "Gi" => binary(3),
            "Ti" => binary(4),
            "Pi" => binary(5),
            "Ei" => binary(6),
            _ => {
                let exponent = suffix.strip_prefix(['e', 'E']).and_then(|exponent| exponent.parse::<i64>().ok());
                decimal(exponent.ok_or(InvalidQuantity::Suffix)?.clamp(i32::MIN.into(), i32::MAX.into()))
            }
        };
        Ok(if text.starts_with('-') { Self { billionths: -magnitude.billionths, ..magnitude } } else { magnitude })
    }
}

impl From<i64> for Quantity {
    fn from(units: i64) -> Self {
        Self::exact(i128::from(units) * UNIT)
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |quantity: &Self| (quantity.billionths.signum() * i128::from(quantity.excess), quantity.billionths);
        rank(self).cmp(&rank(other))
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Exact below 10^29, and saturating above.
impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self.excess, other.excess) {
            (0, 0) => Self::exact(self.billionths.saturating_add(other.billionths)),
            (mine, theirs) if mine >= theirs => self,
            _ => other,
        }
    }
}

/// Exact below 10^29, and saturating above.
impl Mul<i64> for Quantity {
    type Output = Self;

    fn mul(self, count: i64) -> Self {
        if count == 0 { Self::ZERO } else { Self { billionths: self.billionths.saturating_mul(count.into()), ..self } }
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        quantities.fold(Self::ZERO, Add::add)
    }
}

/// Displays as a whole number where it can, as suits CPUs and devices: `8`, `1500m`.
impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.billionths {
            digits if self.excess > 0 => write!(formatter, "{digits}e{}", i64::from(self.excess) - 9),
            amount if amount % UNIT == 0 => write!(formatter, "{}", amount / UNIT),
            amount if amount % MILLI == 0 => write!(formatter, "{}m", amount / MILLI),
            amount => write!(formatter, "{amount}n"),
        }
    }
}

/// The digits that `text` starts with, and the rest.
pub(super) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_amount_are_equal() {
        for spellings in [
            ["1Gi", "1024Mi", "1073741824", "0.0009765625Ti"],
            ["1", "1000m", "+1.", "0.001k"],
            [".5", "5e-1", "500000u", "0.05E1"],
            ["1n", "0.1n", "1e-99999999999", "0.0000000001"],
            ["8Ei", "9223372036854775807", "99999999999999999999999999999999999999999999Ki", "16Ei"],
            ["1e40", "10e39", "10000000000000000000000E", "0.1e41"],
            ["0", "-0", "0e999999", "0.0Gi"],
        ] {
            assert!(spellings.iter().all(|text| quantity(text) == quantity(spellings[0])), "{spellings:?}");
        }
    }

    #[test]
    fn amounts_that_floats_confuse_are_ordered() {
        let ascending = [
            "-1e41",
            "-1e40",
            "-1",
            "0",
            "1G",
            "1Gi",
            "9007199254740992",
            "9007199254740993",
            "9e28",
            "1e40",
            "2e40",
            "1e999999999",
        ];
        assert!(ascending.map(quantity).is_sorted_by(|smaller, larger| smaller < larger));
    }

    #[test]
    fn malformed_amounts_are_refused() {
        for text in ["1K", "1GB", "1gi", "1 Gi", "1e1.5", "1e", "1.2.3"] {
            assert_eq!(text.parse::<Quantity>(), Err(InvalidQuantity::Suffix), "{text}");
        }
        for text in ["", ".", "Gi", "-", "--1"] {
            assert_eq!(text.parse::<Quantity>(), Err(InvalidQuantity::Number), "{text}");
        }
    }

    #[test]
    fn rounding_is_away_from_zero() {
        assert_eq!(quantity("0.0001").rounded_to_millis(), quantity("1m"));
        assert_eq!(quantity("-1.0001").rounded_to_millis(), quantity("-1001m"));
        assert_eq!(quantity("512m").units(), 1);
    }

    #[test]
    fn sums_display_in_the_unit_that_suits_them() {
        assert_eq!((quantity("500m") * 3).to_string(), "1500m");
        assert_eq!((quantity("1Gi") + quantity("512Mi")).in_bytes().to_string(), "1536Mi");
        assert_eq!((quantity("4G") * 2).in_bytes().to_string(), "8G");
    }
}
