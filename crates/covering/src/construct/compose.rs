//! Arrays in closed form, and large arrays made of small ones. Unless sizes are given, all columns have one.

use fewest_logic::Level;
use fewest_model::Row;
use itertools::{Itertools, iproduct};
use rand::seq::SliceRandom;

use crate::random::Random;

/// A cell that the array does not need.
pub const OPEN: Level = Level::MAX;

/// All combinations of the first `strength` columns, and their sum as one column more: the optimum for up to that
/// many columns, if the last is the smallest.
pub fn zero_sum(strength: usize, sizes: &[usize]) -> Vec<Row> {
    let (free, summed) = sizes.split_at(strength.min(sizes.len()));
    let with_sum = |mut row: Row| {
        let sum: usize = row.iter().map(|&level| usize::from(level)).sum();
        row.extend(summed.iter().map(|size| (sum % size) as Level));
        row
    };
    free.iter().map(|&size| 0..size as Level).multi_cartesian_product().map(with_sum).collect()
}

/// The fewest rows that hold all pairs of so many binary columns (Kleitman and Spencer; Katona, 1973).
pub fn fewest_binary_rows(columns: usize) -> usize {
    let most_columns =
        |rows: usize| (0..rows.div_ceil(2)).fold(1, |ways, taken| ways * (rows - 1 - taken) / (taken + 1));
    (4..).find(|&rows| most_columns(rows) >= columns).unwrap_or(usize::MAX)
}

/// The optimum for binary pairs: a row of zeros, and in each column ones in a different larger half of the rows.
pub fn binary_pairs(columns: usize) -> Vec<Row> {
    let count = fewest_binary_rows(columns);
    let mut rows = vec![vec![0; columns]; count];
    for (column, half) in (1..count).combinations(count.div_ceil(2)).take(columns).enumerate() {
        half.into_iter().for_each(|row| rows[row][column] = 1);
    }
    rows
}

/// Renames each column's levels so that many rows become constant, moves those to the front, and counts them.
///
/// Constant row i has level i.
pub fn make_constant_rows(rows: &mut [Row], size: usize) -> usize {
    let is_disjoint =
        |left: &Row, right: &Row| left.iter().zip(right).all(|(left, right)| left != right || *left == OPEN);
    let from = |first: usize| {
        let mut chosen = vec![first];
        for row in 0..rows.len() {
            if chosen.len() < size
                && !chosen.contains(&row)
                && chosen.iter().all(|&other| is_disjoint(&rows[row], &rows[other]))
            {
                chosen.push(row);
            }
        }
        chosen
    };
    let tries = (0..rows.len().min(100)).map(from).take_while_inclusive(|chosen| chosen.len() < size);
    let chosen = tries.max_by_key(Vec::len).unwrap_or_default();
    let count = chosen.len();
    chosen.into_iter().sorted().enumerate().for_each(|(place, row)| rows.swap(place, row));
    for column in 0..rows[0].len() {
        let mut names = vec![OPEN; size];
        for (name, row) in rows[..count].iter().enumerate().filter(|(_, row)| row[column] != OPEN) {
            names[usize::from(row[column])] = name as Level;
        }
        let mut unused = (0..size as Level).filter(|name| !names.contains(name)).collect_vec();
        names.iter_mut().filter(|name| **name == OPEN).for_each(|name| *name = unused.pop().unwrap_or(OPEN));
        for (index, row) in rows.iter_mut().enumerate() {
            row[column] =
                if index < count { index as Level } else { *names.get(usize::from(row[column])).unwrap_or(&OPEN) };
        }
    }
    count
}

/// Fusion: the levels from `to` on become open cells, and rows that then hold no combination go.
pub fn fuse(mut rows: Vec<Row>, strength: usize, from: usize, to: usize) -> Vec<Row> {
    make_constant_rows(&mut rows, from);
    // Mirrored, so that the levels of the constant rows are the first to go.
    for level in rows.iter_mut().flatten().filter(|level| **level != OPEN) {
        *level = Some((from - 1) as Level - *level).filter(|&level| usize::from(level) < to).unwrap_or(OPEN);
    }
    rows.retain(|row| row.iter().filter(|&&level| level != OPEN).count() >= strength);
    rows
}

/// Pairs for as many columns as the two arrays' widths multiplied: two columns differ in one of the two arrays, and
/// where they are one column of the first, that already gives them the equal pairs.
pub fn product(first: &[Row], mut second: Vec<Row>, columns: usize, size: usize) -> Vec<Row> {
    let (width, constant) = (first[0].len(), make_constant_rows(&mut second, size));
    let top = first.iter().map(|row| (0..columns).map(|column| row[column % width]).collect());
    top.chain(second[constant..].iter().map(|row| (0..columns).map(|column| row[column / width]).collect())).collect()
}

/// Triples for twice the columns (Roux; Chateauneuf and Kreher, 2002): each column gets a twin, which is equal in
/// the rows of `triples` and differs by each amount in one copy of `pairs`.
pub fn double(triples: &[Row], pairs: &[Row], columns: usize, size: usize) -> Vec<Row> {
    let twinned = |(shift, row): (usize, &Row)| {
        let twin = |&level: &Level| if level == OPEN { OPEN } else { ((usize::from(level) + shift) % size) as Level };
        row.iter().copied().chain(row.iter().map(twin)).take(columns).collect()
    };
    iproduct!(0..1, triples).chain(iproduct!(1..size, pairs)).map(twinned).collect()
}

/// How many copies of the base `square` needs: one more than the most pairs of columns with different levels that a
/// combination can have (Turán's number).
pub fn copies_to_square(strength: usize, size: usize) -> usize {
    1 + (0..strength).tuple_combinations().filter(|(left, right)| left % size != right % size).count()
}

/// An array for the square of the base's columns. Each of `maps` gives a new column its base column in every copy, and
/// two of them agree in at most one copy; so some copy keeps apart all columns that a combination needs apart.
pub fn square(mut base: Vec<Row>, maps: &[Row], size: usize) -> Vec<Row> {
    let constant = make_constant_rows(&mut base, size);
    let copies = (0..maps[0].len())
        .flat_map(|copy| base[if copy == 0 { 0 } else { constant }..].iter().map(move |row| (copy, row)));
    copies.map(|(copy, row)| maps.iter().map(|map| row[usize::from(map[copy])]).collect()).collect()
}

/// An array whose levels are pairs of the two arrays' levels (MacNeish, 1922).
pub fn pair_levels(high: &[Row], low: &[Row], low_size: usize) -> Vec<Row> {
    let paired =
        |(&high, &low): (&Level, &Level)| if high.max(low) == OPEN { OPEN } else { high * low_size as Level + low };
    iproduct!(high, low).map(|(high, low)| high.iter().zip(low).map(paired).collect()).collect()
}

/// A copy of `array`, whose columns have the `small` sizes, beside each combination of some `large` columns.
///
/// That holds the combinations with all of those. Each copy has its levels renamed, so together they hold most others.
pub fn beside_each(large: &[usize], array: &[Row], small: &[usize], random: &mut Random) -> Vec<Row> {
    let mut names = small.iter().map(|&size| (0..size as Level).collect_vec()).collect_vec();
    let mut rows = Vec::new();
    for start in zero_sum(large.len(), large) {
        names.iter_mut().for_each(|names| names.shuffle(random));
        for row in array {
            let renamed = row.iter().zip(&names).map(|(&level, names)| names[usize::from(level)]);
            rows.push(start.iter().copied().chain(renamed).collect());
        }
    }
    rows
}
