//! IP addresses and ranges, read as leniently as any supported API server reads them.

use std::net::{IpAddr, Ipv4Addr};

use crate::rules::prelude::*;

/// Unlike Rust's own parser, this takes leading zeros in an IPv4 address.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    let with_zeros = || {
        let mut octets = text.split('.').map(decimal);
        let address = Ipv4Addr::new(octets.next()??, octets.next()??, octets.next()??, octets.next()??);
        octets.next().is_none().then_some(address.into())
    };
    text.parse().ok().or_else(with_zeros)
}

fn decimal(digits: &str) -> Option<u8> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

pub fn require_ip(field: Text, outcome: &str, report: &mut Report) -> Option<IpAddr> {
    let address = parse_ip(field.as_str());
    if address.is_none() {
        report.problem(field, format_args!("{field} is no IP address, so {outcome}"), "write one such as 192.0.2.10");
    }
    address
}

#[derive(Clone, Copy)]
pub struct Cidr {
    /// Aligned to the left, so that both families compare alike.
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
        let prefix = decimal(prefix).filter(|prefix| *prefix <= if is_v4 { 32 } else { 128 })?;
        Some(Self { bits, is_v4, prefix })
    }

    /// Reports `field`, which holds `text`, unless that is a range.
    pub fn require(field: Text, text: &str, outcome: &str, report: &mut Report) -> Option<Self> {
        let range = Self::parse(text);
        if range.is_none() {
            let hint = match parse_ip(text) {
                Some(address) => {
                    let range = format!("{address}/{}", if address.is_ipv4() { 32 } else { 128 });
                    let edit = (field == text).then(|| Edit::set(&*range));
                    format!("write \"{range}\" for one address").unsafe_fix(edit)
                }
                None => "write one such as 10.0.0.0/8".no_fix(),
            };
            report.problem(field, format_args!("{field} is no address range in CIDR form, so {outcome}"), hint);
        }
        range
    }

    pub fn strictly_contains(self, other: Self) -> bool {
        let shared = (self.bits ^ other.bits).leading_zeros();
        self.is_v4 == other.is_v4 && other.prefix > self.prefix && shared >= self.prefix.into()
    }
}
