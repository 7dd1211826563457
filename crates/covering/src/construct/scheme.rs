//! The symmetries that an array may be given, to make the search for it smaller.

use std::iter::{once, successors};

use itertools::{Itertools, iproduct};

/// A symmetry, and how many starters to use with it.
#[derive(Clone, Copy, Debug)]
pub struct Scheme {
    pub strength: usize,
    pub size: usize,
    pub columns: usize,
    /// How many columns, the first, rotate.
    pub ring: usize,
    /// How many levels rotate.
    pub turning: usize,
    /// What those levels are also multiplied by, and how many different powers it has.
    pub factor: usize,
    pub powers: usize,
    pub starters: usize,
    /// How many rows that every rotation leaves alone, or turns into each other, are added.
    pub constants: usize,
    /// How many levels of each staying column go round with the ring, in cycles of its length.
    pub twisting: usize,
}

impl Scheme {
    /// All schemes with about so many columns that could work, by counting, and give fewer than `limit` rows.
    pub fn all(strength: usize, columns: usize, size: usize, limit: usize) -> impl Iterator<Item = Scheme> {
        let turnings = (1..=size).filter(move |&turning| turning == 1 || 2 * turning > size);
        // Arrays of pairs gain nothing by a factor.
        let factors = move |turning| factors(turning).take(if strength > 2 { usize::MAX } else { 1 });
        let turnings = turnings.flat_map(move |turning| factors(turning).map(move |factor| (turning, factor)));
        iproduct!(columns..columns + 4, 0..2, turnings, 1..5, [false, true])
            .map(move |(columns, staying, (turning, (factor, powers)), starters, has_constants)| Scheme {
                strength,
                size,
                columns,
                ring: columns - staying,
                turning,
                factor,
                powers,
                starters,
                constants: if has_constants { turning } else { 0 },
                twisting: 0,
            })
            .filter(|scheme| scheme.ring == scheme.columns || scheme.starters > scheme.size - scheme.turning)
            .chain(Scheme::twisted(strength, columns, size))
            .filter(move |scheme| {
                let needed = size.pow(strength as u32) - scheme.resting().pow(strength as u32);
                (needed..limit).contains(&scheme.rows())
            })
    }

    /// The schemes with a twist, which give the best small arrays of pairs where there is no field.
    fn twisted(strength: usize, columns: usize, size: usize) -> impl Iterator<Item = Scheme> {
        let fits = move |&ring: &usize| {
            strength == 2
                && size.is_multiple_of(2)
                && !size.is_power_of_two()
                && (ring + 1..2 * ring).contains(&columns)
        };
        iproduct!([size - 1, size / 2].into_iter().filter(fits), 0..2).map(move |(ring, spare)| Scheme {
            strength,
            size,
            columns,
            ring,
            turning: 1,
            factor: 1,
            powers: 1,
            starters: (size * size).div_ceil(ring) + spare,
            constants: 2 * (size % ring),
            twisting: size / ring * ring,
        })
    }

    /// How many levels, the highest, have their combinations with each other left to another array.
    pub fn resting(&self) -> usize {
        if self.turning == 1 { 0 } else { self.size - self.turning }
    }

    /// How many rows the starters and constants give.
    pub fn rows(&self) -> usize {
        self.starters * self.ring * self.renamings() + self.constants
    }

    /// About how many steps it takes to prepare a search.
    pub fn setup_work(&self) -> u64 {
        let sets = (self.columns as u64).saturating_pow(self.strength as u32 - 1);
        sets.saturating_mul(500 + 15 * self.size.pow(self.strength as u32) as u64 + 100 * self.columns as u64)
            / (self.strength as u64).pow(2)
    }

    /// A level of one of the constant rows.
    pub fn constant(&self, row: usize, column: usize) -> usize {
        if column < self.ring || self.twisting == 0 { row } else { self.size - 1 }
    }

    /// Where rotating the ring takes a column and its level.
    pub fn cell_after(&self, (column, level): (usize, usize), turns: usize) -> (usize, usize) {
        let is_twisted = column >= self.ring && level < self.twisting;
        let twisted = level - level % self.ring + (level + turns) % self.ring;
        (self.column_after(column, turns), if is_twisted { twisted } else { level })
    }

    pub fn column_after(&self, column: usize, turns: usize) -> usize {
        if column < self.ring { (column + turns) % self.ring } else { column }
    }

    /// In how many ways the levels of a row are renamed.
    pub fn renamings(&self) -> usize {
        self.turning * self.powers
    }

    pub fn level_after(&self, level: usize, renaming: usize) -> usize {
        let multiplied = (0..renaming / self.turning).fold(level, |level, _| level * self.factor % self.turning);
        if level < self.turning { (multiplied + renaming) % self.turning } else { level }
    }
}

/// For each number of different powers that a unit modulo `modulus` can have, one such unit and that number.
fn factors(modulus: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    let with_powers = move |factor: usize| {
        let powers = successors(Some(factor), |power| Some(power * factor % modulus));
        Some((factor, 1 + powers.take(modulus).position(|power| power == 1)?))
    };
    once((1, 1)).chain((2..modulus).filter_map(with_powers).unique_by(|own| own.1))
}
