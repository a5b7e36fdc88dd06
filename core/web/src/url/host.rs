//! The [host parser](https://url.spec.whatwg.org/#host-parsing). It gives a host's text.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use core::net::{Ipv4Addr, Ipv6Addr};

use idna::AsciiDenyList;
use percent_encoding::{CONTROLS, percent_decode_str};

use super::record::escape;

pub(super) fn parse_host(text: &str, is_special: bool) -> Option<String> {
    if let Some(address) = text.strip_prefix('[') {
        return Some(show_ipv6(address.strip_suffix(']')?.parse().ok()?));
    } else if !is_special {
        return (!text.contains(is_forbidden)).then(|| escape(text, CONTROLS));
    }
    let domain = to_ascii(&Cow::from(percent_decode_str(text))).filter(|domain| !domain.is_empty())?;
    let numbers = domain.strip_suffix('.').unwrap_or(&domain);
    let last = numbers.rsplit('.').next()?;
    let is_decimal = !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit());
    if is_decimal || ipv4_number(last).is_some() {
        Some(parse_ipv4(numbers)?.to_string())
    } else {
        Some(domain)
    }
}

fn is_forbidden(character: char) -> bool {
    "\0\t\n\r #/:<>?@[\\]^|".contains(character)
}

/// A domain that is ASCII already is only put in lower case, even if it is not valid Punycode.
fn to_ascii(domain: &[u8]) -> Option<String> {
    let Some(ascii) = str::from_utf8(domain).ok().filter(|domain| domain.is_ascii()) else {
        return idna::domain_to_ascii_cow(domain, AsciiDenyList::URL).ok().map(Cow::into_owned);
    };
    let is_valid = !ascii.contains(|it: char| is_forbidden(it) || it.is_ascii_control() || it == '%');
    is_valid.then(|| ascii.to_ascii_lowercase())
}

/// One that is too large for an address is `u64::MAX`.
fn ipv4_number(text: &str) -> Option<u64> {
    let (digits, radix) = match (text.strip_prefix("0x"), text.strip_prefix('0')) {
        _ if text.is_empty() => return None,
        (Some(digits), _) => (digits, 16),
        (None, Some(digits)) => (digits, 8),
        (None, None) => (text, 10),
    };
    let push = |number: u64, digit: char| {
        Some(number.saturating_mul(radix.into()).saturating_add(digit.to_digit(radix)?.into()))
    };
    digits.chars().try_fold(0, push)
}

/// The last of up to four numbers fills all the bytes that are left.
fn parse_ipv4(text: &str) -> Option<Ipv4Addr> {
    let (mut numbers, mut address, mut bits_left) = (text.split('.').peekable(), 0, 32);
    while let Some(number) = numbers.next() {
        let bits = if numbers.peek().is_some() { 8 } else { bits_left };
        let number = ipv4_number(number).filter(|number| bits_left > 0 && number >> bits == 0)?;
        bits_left -= bits;
        address |= number << bits_left;
    }
    Some(Ipv4Addr::from_bits(address as u32))
}

fn show_ipv6(address: Ipv6Addr) -> String {
    match address.segments() {
        // `Display` would show the last two pieces as an IPv4 address.
        [0, 0, 0, 0, 0, 0xFFFF, high, low] => format!("[::ffff:{high:x}:{low:x}]"),
        _ => format!("[{address}]"),
    }
}
