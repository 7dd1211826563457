//! Orthogonal arrays for pairs, and stacks of them.

use std::sync::LazyLock;

use fewest_logic::Level;
use fewest_model::Row;
use itertools::{Itertools, iproduct};

use super::compose::OPEN;
use super::field::Field;
use super::linear;
use crate::bits;

/// The one order without a field whose group is small enough to search whole, and has what is sought.
const DOZEN: usize = 12;
const ALL: u32 = (1 << DOZEN) - 1;

/// A map of the group Z2 × Z6 to itself.
type Map = [Level; DOZEN];

/// How many columns `widest` has.
pub fn most_columns(size: usize) -> Option<usize> {
    if size == DOZEN { Some(7) } else { Field::new(size).map(|_| size + 1) }
}

/// An orthogonal array whose rows with 0 in the last column are constant in the others.
pub fn widest(size: usize) -> Option<Vec<Row>> {
    static OF_A_DOZEN: LazyLock<Vec<Row>> = LazyLock::new(of_a_dozen);
    if size == DOZEN {
        Some(OF_A_DOZEN.clone())
    } else {
        Field::new(size).map(|field| linear::orthogonal(&field, 2, size + 1))
    }
}

/// Pairs for any number of columns, from as few copies of a `widest` array as it takes (Colbourn, Martirosyan, Mullen,
/// Shasha, Sherwood and Yucas, 2006).
///
/// A column takes one column of each copy, and the last in at most one. That lets the copies share their constant
/// rows, in which such a column is 0.
pub fn stacked(array: &[Row], columns: usize) -> Vec<Row> {
    let last = array[0].len() - 1;
    let width = |copies: u32| last.pow(copies) + copies as usize * last.pow(copies - 1);
    let copies = (1..).find(|&copies| width(copies) >= columns).unwrap_or(1) as usize;
    let choices = std::iter::repeat_n(0..=last, copies).multi_cartesian_product();
    let sources = choices.filter(|sources| sources.iter().filter(|&&source| source == last).count() <= 1);
    let sources = sources.take(columns).collect_vec();
    let (constant, varied): (Vec<_>, Vec<_>) = array.iter().partition(|row| row[last] == 0);
    let shared = |row: &Row| sources.iter().map(|own| if own.contains(&last) { 0 } else { row[0] }).collect();
    let copied = iproduct!(0..copies, varied).map(|(copy, row)| sources.iter().map(|own| row[own[copy]]).collect());
    constant.into_iter().map(shared).chain(copied).collect()
}

/// Projection (Colbourn, 2008): each level from `size` on that the orthogonal array of a field gives up pays for one more
/// column, which says where that level stood. Its pairs with that very place are left to the cells that fall open.
pub fn projected(field: &Field, size: usize, columns: usize) -> Vec<Row> {
    let (order, kept) = (field.order, |level: usize| if level < size { level as Level } else { OPEN });
    let widened = |row: Row| {
        // The row is constant if its slope, which is the last column, is 0.
        let place =
            |level| if row[order] == 0 { Some(row[0].into()) } else { row.iter().position(|&own| own == level) };
        let places = (size..order).map(|level| place(level as Level).map_or(OPEN, kept));
        row.iter().map(|&level| kept(level.into())).chain(places).take(columns).collect()
    };
    let rows = linear::orthogonal(field, 2, order + 1).into_iter();
    rows.filter(|row| row[order] != 0 || usize::from(row[0]) < size).map(widened).collect()
}

fn subtract(left: Level, right: Level) -> Level {
    (left + right) % 2 + (left / 2 + 6 - right / 2) % 6 * 2
}

/// Six maps of which any two differ by a permutation, each shifted in every way (Johnson, Dulmage and Mendelsohn, 1961).
fn of_a_dozen() -> Vec<Row> {
    let mut orthomorphisms = Vec::new();
    gather(&mut [0; DOZEN], 1, [1, 1], &mut orthomorphisms);
    let mut maps = vec![[0; DOZEN], std::array::from_fn(|at| at as Level)];
    assert!(extend(&mut maps, &orthomorphisms), "the group has four orthogonal orthomorphisms");
    let row =
        |(at, shift): (usize, Level)| maps.iter().map(|map| subtract(map[at], shift)).chain([at as Level]).collect();
    iproduct!(0..DOZEN, 0..DOZEN as Level).map(row).collect()
}

/// Collects the permutations that begin as `map` does before `at`, and differ from the identity by a permutation.
fn gather(map: &mut Map, at: usize, [images, differences]: [u32; 2], found: &mut Vec<Map>) {
    if at == DOZEN {
        return found.push(*map);
    }
    let barred = images | shifted(differences, at);
    for image in bits::in_word(0, u64::from(!barred & ALL)) {
        map[at] = image as Level;
        gather(map, at + 1, [images | 1 << image, differences | 1 << subtract(map[at], at as Level)], found);
    }
}

/// A set of the group's elements, with `by` added to each.
fn shifted(set: u32, by: usize) -> u32 {
    let swapped = if by % 2 == 1 { (set & 0x555) << 1 | (set >> 1) & 0x555 } else { set };
    (swapped << (by & !1) | swapped >> (DOZEN - (by & !1))) & ALL
}

/// Adds candidates that differ from each other by permutations, until there are six maps.
fn extend(maps: &mut Vec<Map>, candidates: &[Map]) -> bool {
    maps.len() == 6
        || candidates.iter().enumerate().any(|(index, map)| {
            let is_orthogonal = |other: &&Map| {
                let mut differences = map.iter().zip(*other).map(|(&own, &other)| 1_u16 << subtract(own, other));
                differences.try_fold(0, |seen, bit| (seen & bit == 0).then_some(seen | bit)).is_some()
            };
            maps.push(*map);
            let is_done = extend(maps, &candidates[index + 1..].iter().filter(is_orthogonal).copied().collect_vec());
            maps.truncate(maps.len() - usize::from(!is_done));
            is_done
        })
}
