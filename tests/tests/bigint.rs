//! BigInt arithmetic against an independent implementation, at sizes on both sides of each change of method.

use ferrite_js::{Engine, Function};
use num_bigint::{BigInt, Sign};

/// Long runs of zeros and ones bring out the carries and the corrections of division.
fn random_integer(random: &mut fastrand::Rng, len: usize) -> BigInt {
    let (mut digits, len) = (Vec::new(), random.usize(len / 2..=len));
    while digits.len() < len {
        let run = random.usize(1..=len.div_ceil(4));
        match random.u8(..4) {
            0 => digits.extend(std::iter::repeat_n(0, run)),
            1 => digits.extend(std::iter::repeat_n(u32::MAX, run)),
            _ => digits.extend((0..run).map(|_| random.u32(..))),
        }
    }
    BigInt::from_slice(if random.bool() { Sign::Minus } else { Sign::Plus }, &digits)
}

const OPERATIONS: &str = "(left, right, count, radix) => {
    const [a, b, n] = [BigInt(left), BigInt(right), BigInt(count)];
    const results = [a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, a << n, a >> n, b ** (n % 5n),
        BigInt.asUintN(count, a), BigInt.asIntN(count, a), BigInt('0o' + (a * a).toString(8)), (a * b - 1n) / b];
    return results.map((result) => result.toString(radix));
}";

#[test]
fn every_operation_agrees_with_num_bigint() {
    let (engine, random) = (&mut Engine::builder().build().unwrap(), &mut fastrand::Rng::with_seed(1));
    let operations: Function = engine.eval(OPERATIONS).unwrap();
    let lens = [1, 4, 5, 9, 70, 140, 300, 900];
    for (left_len, right_len) in lens.into_iter().flat_map(|left| lens.map(|right| (left, right))) {
        for _ in 0..(600 / left_len.max(right_len)).clamp(2, 20) {
            let (a, b) =
                (&random_integer(random, left_len), &(random_integer(random, right_len) | BigInt::from(2)));
            let (count, radix) = (random.u32(1..40 * left_len as u32 + 130), random.u32(2..=36));
            let modulus = BigInt::from(1) << count;
            let unsigned: BigInt = a & (&modulus - 1);
            let signed =
                if unsigned.bit(u64::from(count) - 1) { &unsigned - modulus } else { unsigned.clone() };
            let expected = [
                a + b,
                a - b,
                a * b,
                a / b,
                a % b,
                a & b,
                a | b,
                a ^ b,
                a << count,
                a >> count,
                b.pow(count % 5),
                unsigned,
                signed,
                a * a,
                (a * b - 1) / b,
            ];
            let results: Vec<String> =
                operations.call(engine, (a.to_string(), b.to_string(), count, radix)).unwrap();
            assert_eq!(
                results,
                expected.map(|result| result.to_str_radix(radix)),
                "{a}, {b}, {count}, {radix}"
            );
        }
    }
}
