//! Decimal numbers with the precision and range that FEEL takes from IEEE 754's decimal128.

use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, One, RoundingMode, Signed, ToPrimitive, Zero};

/// An exact decimal.
pub type Number = BigDecimal;

const DIGITS: NonZeroU64 = NonZeroU64::new(34).unwrap();

/// The greatest power of ten. It also keeps `1e999999999` from taking all memory.
const MOST_EXPONENT: i64 = 6144;

/// The number that `text` spells in decimal, with or without an exponent.
pub fn parse(text: &str) -> Option<Number> {
    let is_plain = text.len() < 1000 && text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    let number: Number = text.parse().ok().filter(|_| is_plain && text.parse::<f64>().is_ok())?;
    (number.fractional_digit_count().checked_abs()? <= MOST_EXPONENT).then_some(number)
}

pub fn spelling(number: &Number) -> String {
    let text = if number.is_zero() { "0".to_owned() } else { number.to_plain_string() };
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// The result of an operation, unless it is out of range.
pub fn rounded(number: Number) -> Option<Number> {
    let is_long = number.digits() > DIGITS.get();
    let number = if is_long { number.with_precision_round(DIGITS, RoundingMode::HalfEven) } else { number };
    (number.fractional_digit_count().abs() <= MOST_EXPONENT).then_some(number)
}

/// Works out just enough digits, with a last one that tells an exact quotient from one that was cut off.
pub fn divide(dividend: &Number, divisor: &Number) -> Option<Number> {
    if divisor.is_zero() {
        return None;
    }
    let shift = DIGITS.get() + 1 + divisor.digits();
    let ((top, top_scale), (bottom, bottom_scale)) = (dividend.as_bigint_and_scale(), divisor.as_bigint_and_scale());
    let top = &*top * bigdecimal::num_bigint::BigInt::from(10).pow(shift as u32);
    let (quotient, remainder) = (&top / &*bottom, &top % &*bottom);
    let digits = quotient * 10 + remainder.signum() * bottom.signum();
    rounded(Number::new(digits, top_scale - bottom_scale + shift as i64 + 1)).map(|number| number.normalized())
}

/// The remainder with the divisor's sign.
pub fn modulo(dividend: &Number, divisor: &Number) -> Option<Number> {
    let remainder = (!divisor.is_zero()).then(|| dividend % divisor)?;
    Some(if !remainder.is_zero() && remainder.is_negative() != divisor.is_negative() {
        remainder + divisor
    } else {
        remainder
    })
}

/// A fractional exponent gives only the precision of `f64`.
pub fn power(base: &Number, exponent: &Number) -> Option<Number> {
    let Some(count) = exponent.to_i32().filter(|_| exponent.is_integer()) else {
        return of_real(libm::pow(base.to_f64()?, exponent.to_f64()?));
    };
    let mut power = Number::one();
    for bit in (0..i32::BITS - count.unsigned_abs().leading_zeros()).rev() {
        power = if count.unsigned_abs() >> bit & 1 == 1 { power.square() * base } else { power.square() };
        if power.digits() > 2 * DIGITS.get() {
            power = power.with_prec(2 * DIGITS.get());
        }
        rounded(power.clone())?;
    }
    if count < 0 { divide(&Number::one(), &power) } else { rounded(power) }
}

/// The shortest decimal that stands for `real`.
pub fn of_real(real: f64) -> Option<Number> {
    parse(&format!("{real:e}"))
}

/// Ten to this power.
pub fn ten_to(exponent: i64) -> Number {
    Number::new(1.into(), -exponent)
}

/// The decimals that a number needs.
pub fn decimals(number: &Number) -> i64 {
    if number.is_integer() { 0 } else { number.normalized().fractional_digit_count() }
}

/// The number near the middle of two others that has the fewest digits.
pub fn simplest_between(low: &Number, high: &Number) -> Number {
    let middle = (low + high).half();
    let coarsest = -(high - low).order_of_magnitude() - 1;
    let mut candidates =
        (coarsest..coarsest + 4).map(|decimals| middle.with_scale_round(decimals, RoundingMode::HalfEven));
    let simplest = candidates.find(|candidate| low < candidate && candidate < high).unwrap_or_else(|| middle.clone());
    if simplest.fractional_digit_count() < 0 { simplest.with_scale(0) } else { simplest }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_have_34_digits() {
        let [two, three, ten] = [2, 3, 10].map(Number::from);
        assert_eq!(spelling(&divide(&two, &three).unwrap()), "0.6666666666666666666666666666666667");
        assert_eq!(spelling(&divide(&-&ten, &parse("0.08").unwrap()).unwrap()), "-125");
        assert_eq!(spelling(&power(&parse("1.1").unwrap(), &ten).unwrap()), "2.5937424601");
        assert_eq!(spelling(&modulo(&-&ten, &three).unwrap()), "2");
        assert_eq!(power(&ten, &Number::from(1_000_000_000)), None);
        assert_eq!(parse("1e999999999"), None);
    }

    #[test]
    fn the_simplest_number_between_two_is_round_and_near_the_middle() {
        let between = |low, high| spelling(&simplest_between(&parse(low).unwrap(), &parse(high).unwrap()));
        assert_eq!([between("170", "260"), between("1.2", "1.3"), between("-7", "3")], ["200", "1.25", "0"]);
    }
}
