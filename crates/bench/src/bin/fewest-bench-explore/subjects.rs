//! The functions that are explored. crosshair_times.py has the same ones in Python.

use fewest::Choices;

#[fewest::mcdc]
mod measured {
    pub fn triangle(a: i32, b: i32, c: i32) -> u8 {
        if a <= 0 || b <= 0 || c <= 0 || a + b <= c || a + c <= b || b + c <= a {
            0
        } else if a == b && b == c {
            1
        } else if a == b || b == c || a == c {
            2
        } else {
            3
        }
    }

    pub fn is_date(year: i32, month: i32, day: i32) -> bool {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = if month == 2 {
            if is_leap { 29 } else { 28 }
        } else if month == 4 || month == 6 || month == 9 || month == 11 {
            30
        } else {
            31
        };
        month >= 1 && month <= 12 && day >= 1 && day <= days
    }

    /// Sorts the first `count` by insertion, and returns the number of swaps.
    pub fn sort(mut items: [i32; 8], count: usize) -> u32 {
        let mut swaps = 0;
        for end in 1..count {
            let mut at = end;
            while at > 0 && items[at - 1] > items[at] {
                let moved = items[at];
                items[at] = items[at - 1];
                items[at - 1] = moved;
                at -= 1;
                swaps += 1;
            }
        }
        swaps
    }
}

#[fewest::symbolic]
fn small(c: &mut Choices, tag: &str) -> i32 {
    c.symbolic_int(tag, -10_000..=10_000)
}

#[fewest::symbolic]
pub fn triangle(c: &mut Choices) {
    measured::triangle(small(c, "a"), small(c, "b"), small(c, "c"));
}

#[fewest::symbolic]
pub fn date(c: &mut Choices) {
    measured::is_date(c.symbolic_int("year", 0..=10_000), small(c, "month"), small(c, "day"));
}

#[fewest::symbolic]
pub fn sort<const COUNT: usize>(c: &mut Choices) {
    let mut items = [0, 0, 0, 0, 0, 0, 0, 0];
    for at in 0..COUNT {
        items[at] = small(c, "item");
    }
    measured::sort(items, COUNT);
}

#[fewest::symbolic]
pub fn collision(c: &mut Choices) {
    collision::any_encounter(c).advise();
}
