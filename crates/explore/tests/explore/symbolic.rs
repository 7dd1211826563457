//! Symbolic exploration against trying every input.

use std::collections::BTreeSet;

use fewest::{Choices, Explorer, Limit, Report};
use serde_json::{Value, json};

use crate::{assert_misuse, failure, statuses};

#[fewest::mcdc]
#[allow(clippy::all)]
mod subjects {
    pub fn wrapping(a: i8, b: u8) -> u8 {
        let mixed = a.wrapping_mul(3).wrapping_sub(b as i8) ^ 0x15;
        let rest = (a as i16 - b as i16) % 7 / 2;
        if mixed == -128 && rest < 0 {
            1
        } else if !mixed >> 5 == 2 || (b << (a & 3)) & 0xf0 == 0x90 {
            2
        } else {
            3
        }
    }

    pub fn library(a: i8, b: u8) -> u8 {
        let Some(sum) = a.checked_add(100) else { return 0 };
        let near = (i32::from(a).abs().max(9).clamp(0, 90) - std::cmp::min(b as i32, 77)).signum();
        if (20..=29).contains(&sum) && b.saturating_sub(250) == 3 || a.abs_diff(-3) == b && near.is_negative() {
            1
        } else {
            2
        }
    }

    pub fn patterns(a: i8, b: u8) -> u8 {
        let sign = match a {
            i8::MIN..0 => None,
            0 | 100 => Some(b),
            other => Some(other as u8 / 2),
        };
        match (sign, b) {
            (Some(7), 200..) => 1,
            (Some(own), _) if own > b && matches!(own, 30..=33) => 2,
            (None, b'x') => 3,
            _ => 4,
        }
    }

    #[derive(Default)]
    struct Tank {
        level: i32,
        spills: [u8; 2],
    }

    impl Tank {
        fn fill(&mut self, amount: i32) -> Result<i32, ()> {
            self.level += amount;
            if self.level > 300 { Err(()) } else { Ok(300 - self.level) }
        }
    }

    fn double(value: &mut i32) {
        *value *= 2;
    }

    fn twice(tank: &mut Tank, a: i8, b: u8) -> Result<i32, ()> {
        let mut room = tank.fill(b.into())?;
        double(&mut room);
        Ok(tank.fill(a as i32)? + room)
    }

    pub fn state(a: i8, b: u8) -> u8 {
        let mut tank = Tank { level: 10, spills: [0, b] };
        tank.spills[(a & 1) as usize] = 5;
        let mut other = Tank::default();
        let _ = other.fill(a as i32);
        match twice(&mut tank, a, b) {
            Ok(room) if room == 333 && tank.level > 150 => 1,
            _ if tank.spills[1] == 77 && other.level < -120 => 2,
            _ => 3,
        }
    }

    pub fn loops(a: i8, b: u8) -> u8 {
        let (mut rest, mut count) = (b, 0);
        while rest > 0 {
            rest /= 6;
            count += 1;
        }
        for step in 0..a % 3 {
            count += step as u8;
        }
        if [3, 9, 4, 1][b as usize % 4] == count { 1 } else { 2 }
    }
}

/// What a complete exploration says of each condition.
fn evaluations(report: &Report) -> Vec<String> {
    statuses(report.assert_complete())
}

macro_rules! agree {
    ($($name:ident),*) => {$(
        #[test]
        #[fewest::symbolic]
        fn $name() {
            let (mut by_path, mut by_value) = (BTreeSet::new(), BTreeSet::new());
            let paths = fewest::explore("paths", |c| {
                let result = subjects::$name(c.symbolic_int("a", ..), c.symbolic_int("b", ..));
                by_path.insert(result);
            });
            let values = fewest::explore("values", |c| _ = by_value.insert(subjects::$name(c.int("a", ..), c.int("b", ..))));
            assert_eq!((evaluations(&paths), by_path), (evaluations(&values), by_value));
            assert!(paths.runs < 200, "{}", paths.runs);
        }
    )*};
}
agree!(wrapping, library, patterns, state, loops);

#[fewest::mcdc]
fn risky(kind: u8, a: i32, b: i32) -> i32 {
    match kind {
        0 => a / (b - 1000).abs(),
        1 if b != 0 => a % b,
        2 => -a,
        3 => a << b,
        4 => [1, 2, 3][b as usize],
        5 => a.abs(),
        _ => 0,
    }
}

#[test]
#[fewest::symbolic]
fn overflow_and_division_fail_as_they_do_in_rust() {
    let (min, any) = (i32::MIN, i32::MIN..=i32::MAX);
    for (kind, a, b, range) in [
        (0, 0, 1000, 0..=5000),
        (1, min, -1, any),
        (2, min, 0, 0..=9),
        (3, 0, 32, 0..=99),
        (4, 0, 3, 0..=99),
        (5, min, 0, 0..=9),
    ] {
        let outcome = Explorer::new("risky")
            .try_run(|c| _ = risky(kind, c.symbolic_int("a", ..), c.symbolic_int("b", range.clone())));
        if cfg!(debug_assertions) || [0, 1, 4].contains(&kind) {
            let found = failure(outcome);
            assert_eq!(Value::Object(found.case), json!({"a": a, "b": b}));
            let line = found.place.rsplit(':').nth(1).unwrap().parse::<usize>().unwrap();
            assert!(
                kind == 5
                    || include_str!("symbolic.rs").lines().nth(line - 1).unwrap().trim().starts_with(&kind.to_string())
            );
        }
    }
}

#[test]
#[fewest::symbolic]
fn an_assertion_is_searched_for_a_failure() {
    let found = failure(Explorer::new("needle").try_run(|c| {
        let (x, y) = (c.symbolic_int::<u64>("x", ..), c.symbolic_int::<u64>("y", 0..1000));
        assert_ne!(x / 3, y + 123_456_789_012);
    }));
    assert_eq!(Value::Object(found.case), json!({"x": 370_370_367_036_u64, "y": 0}));
}

#[fewest::symbolic]
fn lazy(c: &mut Choices) {
    crate::decisions::alarm(c.symbolic_bool("armed"), c.symbolic_bool("door"), c.symbolic_int("level", ..));
    for _ in 0..c.int("count", 0..5) {
        if c.symbolic_int("item", 0..100) * 3 > 200 {}
    }
}

#[test]
fn paths_are_counted_alike_on_threads_and_in_shards() {
    let report = fewest::explore("lazy", lazy);
    assert_eq!((report.runs, report.assert_complete().assert_mcdc().suite.tests.len()), (4 * 31, 4));
    assert_eq!(Explorer::new("lazy").run_on(3, lazy), report);
    assert_eq!((1..=3).map(|number| Explorer::new("lazy").shard(number, 3).run(lazy).runs).sum::<u64>(), report.runs);
    assert_eq!(Explorer::new("lazy").given("armed", true).within("level", ..=40).run(lazy).runs, 2 * 31);
}

fn scramble(x: u32) -> u32 {
    x.count_ones()
}

mod outer {
    pub fn check(x: u32) -> bool {
        x < 5 && super::inner::check(x)
    }
}

#[fewest::mcdc]
mod inner {
    pub fn check(x: u32) -> bool {
        x == 9
    }

    pub fn hidden(x: u32, way: u8) -> bool {
        let seen = match way {
            0 => super::scramble(x),
            1 => vec![x][0],
            2 => (x as f64).sqrt() as u32,
            3 => (|| x)(),
            4 => format!("{x}").len() as u32,
            5 => *Box::new(x),
            6 => [x].iter().sum(),
            7 => super::outer::check(x) as u32,
            _ => {
                let mut cell = 0;
                let alias = &mut cell;
                *alias = x;
                cell
            }
        };
        x == 77 || seen == 123_456_789
    }
}

#[test]
#[fewest::symbolic]
fn code_that_is_not_lifted_is_reported_and_nothing_is_proved() {
    for way in 0..9 {
        let report = fewest::explore("hidden", |c| _ = inner::hidden(c.symbolic_int("x", ..), way));
        assert!(
            matches!(&report.limits[..], [Limit::Concrete(own), ..] if own.file.ends_with("symbolic.rs")),
            "{way}: {report}"
        );
        assert!(
            way > 0 || matches!(&report.limits[0], Limit::Concrete(own) if own.call == Some("scramble")),
            "{report}"
        );
        assert!(
            report.mcdc().impossible.is_empty() && statuses(&report).contains(&"x == 77: Covered".to_owned()),
            "{way}: {report}"
        );
    }
}

#[test]
fn a_symbolic_choice_needs_the_attribute() {
    assert_misuse(
        Explorer::new("a").try_run(|c| _ = c.symbolic_int("level", 0..9)),
        &["`level`", "#[fewest::symbolic]"],
    );
}

#[test]
#[fewest::symbolic]
fn a_loop_without_bound_is_never_complete() {
    let report = Explorer::new("countdown").budget(60).run(|c| {
        let mut rest = c.symbolic_int::<u8>("start", ..);
        while rest > 0 {
            rest -= 1;
        }
    });
    assert_eq!(report.limits, [Limit::Budget(60)]);
}
