//! IP addresses and ranges, read as leniently as any supported API server reads them.

use std::net::{IpAddr, Ipv4Addr};

use crate::rules::prelude::*;

/// Unlike Rust's own parser, this takes leading zeros in an IPv4 address.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    if let Ok(address) = text.parse() {
        return Some(address);
    }
    let octets: Vec<u8> = text.splitn(4, '.').map(decimal).collect::<Option<_>>()?;
    let octets: [u8; 4] = octets.try_into().ok()?;
    Some(Ipv4Addr::from(octets).into())
}

fn decimal(digits: &str) -> Option<u8> {
    if digits.starts_with('+') { None } else { digits.parse().ok() }
}

pub fn require_ip(field: Text, outcome: &str, report: &mut Report) -> Option<IpAddr> {
    let address = parse_ip(field.as_str());
    if address.is_none() {
        report.problem(
            field,
            format_args!("{field} is not a valid IP address, so {outcome}"),
            "write an address such as 192.0.2.10",
        );
    }
    address
}

#[derive(Clone, Copy)]
pub struct Cidr {
    /// The bits of the address, aligned to the left so that IPv4 and IPv6 ranges are compared in the same way.
    bits: u128,
    is_v4: bool,
    prefix: u8,
}

impl Cidr {
    pub fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        let (bits, is_v4) = match parse_ip(address)? {
            IpAddr::V4(address) => (u128::from(address.to_bits()) << 96, true),
            IpAddr::V6(address) => (address.to_bits(), false),
        };
        let longest_prefix = if is_v4 { 32 } else { 128 };
        let prefix = decimal(prefix).filter(|prefix| *prefix <= longest_prefix)?;
        Some(Self { bits, is_v4, prefix })
    }

    /// Parses `text` as a CIDR range. If it is not one, reports a problem at `field`, which holds the text.
    pub fn require(field: Text, text: &str, outcome: &str, report: &mut Report) -> Option<Self> {
        let range = Self::parse(text);
        if range.is_none() {
            let hint = match parse_ip(text) {
                Some(address) => {
                    let range = format!("{address}/{}", if address.is_ipv4() { 32 } else { 128 });
                    let edit = (field == text).then(|| Edit::set(&*range));
                    format!("write \"{range}\" for one address").unsafe_fix(edit)
                }
                None => "write a range such as 10.0.0.0/8".no_fix(),
            };
            report.problem(field, format_args!("{field} is not a valid CIDR range, so {outcome}"), hint);
        }
        range
    }

    pub fn strictly_contains(self, other: Self) -> bool {
        let shared = (self.bits ^ other.bits).leading_zeros();
        self.is_v4 == other.is_v4 && other.prefix > self.prefix && shared >= self.prefix.into()
    }
}
