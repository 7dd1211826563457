//! An exploration that says it is complete has seen every result that any input gives.

use std::collections::BTreeSet;
use std::panic::catch_unwind;

use fewest::Explorer;
use itertools::Itertools;

#[fewest::mcdc]
#[allow(clippy::all, non_snake_case)]
mod subjects {
    use std::cell::Cell;

    struct Meter {
        sum: i32,
    }

    impl Meter {
        fn reset(&mut self) -> i32 {
            self.sum = 0;
            0
        }

        fn double(&mut self) -> i32 {
            self.sum *= 2;
            1
        }

        fn read_out(&mut self) -> (i32, i32) {
            (self.sum, self.reset())
        }
    }

    #[derive(Clone, Copy)]
    struct Point(i32);

    impl Point {
        fn plus(self, step: i32) -> i32 {
            self.0 + step
        }
    }

    fn first(one: i32, _: i32) -> i32 {
        one
    }

    fn clear(point: &mut Point) -> i32 {
        point.0 = 0;
        0
    }

    fn is(value: i32, wanted: i32) -> u8 {
        if value == wanted { 1 } else { 0 }
    }

    pub fn field_before_a_write(a: i8, _: u8) -> u8 {
        is(Meter { sum: a.into() }.read_out().0, 77)
    }

    pub fn argument_before_a_write(a: i8, _: u8) -> u8 {
        let mut meter = Meter { sum: a.into() };
        is(first(meter.sum, meter.reset()), 77)
    }

    pub fn receiver_before_a_write(a: i8, b: u8) -> u8 {
        let (mut point, mut meter) = (Point(a.into()), Meter { sum: b.into() });
        is(point.plus(clear(&mut point)), 77) + 2 * is(meter.sum.max(meter.reset()), 99)
    }

    pub fn sum_after_a_write(a: i8, _: u8) -> u8 {
        let mut meter = Meter { sum: a.into() };
        meter.sum += meter.double();
        is(meter.sum, 201)
    }

    pub fn let_chain(a: i8, b: u8) -> u8 {
        if let Some(sum) = a.checked_add(100)
            && sum > 120
            && let 7..=9 = b
        {
            1
        } else if let (Some(3), None) = (b.checked_sub(200), a.checked_mul(2)) {
            2
        } else {
            let 50..60 = b else { return 3 };
            4
        }
    }

    pub fn filled_array(a: i8, b: u8) -> u8 {
        let mut items = [0; 3];
        items[usize::from(b % 3)] = i32::from(a);
        is(items[2], 77)
    }

    fn Limited(a: i8) -> Option<u8> {
        if a == 77 { None } else { Some(1) }
    }

    pub fn capitalised_function(a: i8, _: u8) -> u8 {
        match Limited(a) {
            None => 1,
            Some(_) => 2,
        }
    }

    fn ALIM(a: i8, out: &Cell<u8>) {
        out.set(is(a.into(), 77));
    }

    pub fn upper_case_function(a: i8, _: u8) -> u8 {
        let out = Cell::new(0);
        ALIM(a, &out);
        out.get()
    }

    pub fn local_macro(a: i8, _: u8) -> u8 {
        macro_rules! is_special {
            () => {
                a == 77
            };
        }
        if is_special!() { 1 } else { 0 }
    }

    pub fn format_width(_: i8, b: u8) -> u8 {
        let width = usize::from(b);
        is(format!("{:width$}", "").len() as i32, 77)
    }

    pub fn byte_string(a: i8, b: u8) -> u8 {
        match &[a as u8, b] {
            b"ok" => 1,
            _ => 0,
        }
    }

    impl std::ops::Deref for Point {
        type Target = i32;

        fn deref(&self) -> &i32 {
            &self.0
        }
    }

    pub fn own_deref(a: i8, _: u8) -> u8 {
        let point = Point(a.into());
        match *point {
            77 => 1,
            _ => 0,
        }
    }

    fn fill(place: &mut i32, a: i8) -> bool {
        *place = a.into();
        true
    }

    pub fn escape_after_a_write(a: i8, _: u8) -> u8 {
        let mut x = 0;
        if fill(&mut x, a) && (|| x == 77)() { 1 } else { 0 }
    }

    pub fn escape_beside_a_write(a: i8, _: u8) -> u8 {
        let mut x = 0;
        let both = (fill(&mut x, a), vec![x]);
        is(both.1[0], 77)
    }

    struct Guard<'a> {
        level: i8,
        out: &'a Cell<u8>,
    }

    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            self.out.set(is(self.level.into(), 77));
        }
    }

    pub fn destructor(a: i8, _: u8) -> u8 {
        let out = Cell::new(0);
        {
            let _guard = Guard { level: a, out: &out };
        }
        out.get()
    }

    enum Latch<'a> {
        Open(i8, &'a Cell<u8>),
    }

    impl Drop for Latch<'_> {
        fn drop(&mut self) {
            let Latch::Open(level, out) = self;
            out.set(is((*level).into(), 77));
        }
    }

    pub fn destructor_of_a_variant(a: i8, _: u8) -> u8 {
        let out = Cell::new(0);
        {
            let _latch = Latch::Open(a, &out);
        }
        out.get()
    }

    macro_rules! leave_with {
        ($value:expr) => {
            return $value
        };
    }

    fn halved(a: i8, b: u8) -> i32 {
        let zero = i32::from(a) * 0;
        if b > 9 { i32::from(a) } else { leave_with!(zero) }
    }

    pub fn macro_returns(a: i8, b: u8) -> u8 {
        is(halved(a, b), 77)
    }

    pub fn emptied_option(a: i8, _: u8) -> u8 {
        let mut setting = Some(1);
        setting.take();
        is(setting.unwrap_or(a.into()), 77)
    }

    enum Order {
        Move(i8, u8),
        Stop(Point),
    }

    pub fn variants(a: i8, b: u8) -> u8 {
        use Order::*;
        match if b > 9 { Move(a, b) } else { Stop(Point(a.into())) } {
            Order::Move(77, _) => 1,
            Move(_, speed) => 2 + is(speed.into(), 99),
            Stop(Point(at)) => 4 + is(at, 55),
        }
    }

    /// Branches on each bit, so that every result has a path.
    pub fn spelled(value: u8) -> u8 {
        let mut plain = 0;
        for bit in 0..8 {
            if value >> bit & 1 == 1 {
                plain += 1 << bit;
            }
        }
        plain
    }
}

type Subject = fn(i8, u8) -> u8;

fn by_value(subject: Subject, inputs: impl Iterator<Item = (i8, u8)>) -> Option<BTreeSet<u8>> {
    inputs.map(|(a, b)| catch_unwind(|| subject(a, b)).ok()).collect()
}

macro_rules! check {
    ($is_followed:literal: $($name:ident)*) => {$(
        #[test]
        #[fewest::symbolic]
        fn $name() {
            let mut by_path = BTreeSet::new();
            let report = fewest::explore("paths", |c| {
                let result = subjects::$name(c.symbolic_int("a", ..), c.symbolic_int("b", ..));
                by_path.insert(result);
            });
            assert_eq!(report.is_complete(), $is_followed, "{report}");
            let all = || by_value(subjects::$name, (i8::MIN..=i8::MAX).cartesian_product([0, 2, 8, 55, 99, 203]));
            assert!(!$is_followed || all() == Some(by_path), "{report}");
        }
    )*};
}
check!(true: field_before_a_write argument_before_a_write receiver_before_a_write sum_after_a_write);
check!(true: let_chain filled_array capitalised_function macro_returns variants);
check!(false: upper_case_function local_macro format_width byte_string own_deref destructor);
check!(false: escape_after_a_write escape_beside_a_write emptied_option destructor_of_a_variant);

/// Each expression has the same results, or panics, by path as by value.
macro_rules! expressions {
    ($a:ident $b:ident $p:ident $q:ident; $($name:ident: $expression:expr,)*) => {$(
        #[test]
        #[fewest::symbolic]
        fn $name() {
            #[allow(unused_variables, clippy::all)]
            fn subject($a: i8, $b: u8) -> u8 {
                let ($p, $q) = ($a.is_negative(), ($b as i8).is_positive());
                subjects::spelled($expression as u8)
            }
            for (low, high) in [(-128, 0), (-3, 0), (-2, 5), (120, 125), (-2, 250)] {
                let (these, those) = (low..=low + 7, high..=high + 5);
                let mut by_path = BTreeSet::new();
                let outcome = Explorer::new("paths").try_run(|c| {
                    let result = subject(c.symbolic_int("a", these.clone()), c.symbolic_int("b", those.clone()));
                    by_path.insert(result);
                });
                let by_path = outcome.ok().map(|report| _ = report.assert_complete()).map(|()| by_path);
                assert_eq!(by_path, by_value(subject, these.cartesian_product(those)), "from {low} and {high}");
            }
        }
    )*};
}

expressions! {
    a b p q;
    widened_casts: ((a as u64 >> 60) as i32 + (b as i8 as i64 as u16 >> 9) as i32),
    wide_product: ((a as i64 * 0x0101_0101_0101_0101) >> 56),
    wide_numbers: (((a as i128) << 100) >> 99),
    shifts: ((a << b) ^ (a >> b)),
    signed_amount: (b << a),
    quotient: (a / b as i8),
    remainder: (a % (b as i8 | 1)),
    negation: (-a ^ !b as i8),
    unsigned_difference: (b - a as u8),
    checked: (a.checked_div(b as i8).unwrap_or(9) ^ a.checked_rem(-1).unwrap_or(5) ^ a.checked_sub(b as i8).unwrap_or(1)),
    saturating: (a.saturating_mul(b as i8) ^ b.saturating_add(a as u8) as i8),
    wrapping_product: (a as u32).wrapping_mul(b as u32 + 70_000).wrapping_sub(9),
    distances: (a.unsigned_abs() ^ a.abs_diff(b as i8) ^ a.abs() as u8),
    clamped: a.clamp(-1, b as i8),
    truths: ((p & q) as u8 + 2 * (p | q) as u8 + 4 * (p ^ !q) as u8 + 8 * (p < q) as u8),
    methods_of_truths: (u8::from(p.clone() ^ q) + 2 * p.max(q) as u8 + 4 * !p.clone() as u8 + 8 * (p.cmp(&q) as u8 & 1)),
}
