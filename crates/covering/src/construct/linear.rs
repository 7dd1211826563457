//! Arrays from linear algebra over a finite field.
//!
//! Give each column a vector of length t, and let the rows be the dot products with all vectors. Columns whose vectors
//! are independent then hold every combination once. One such *layer* is an orthogonal array; several, with each set
//! of columns independent in at least one, are a covering perfect hash family (Sherwood, Martirosyan and Colbourn, 2006).

use fewest_logic::Level;
use fewest_model::Row;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::field::Field;
use crate::random::{Random, below};

/// A vector for each column.
type Layer = Vec<Vec<Level>>;

/// How many columns `orthogonal` can give.
pub fn most_orthogonal_columns(strength: usize, order: usize) -> usize {
    if strength == 3 && order.is_multiple_of(2) { order + 2 } else { order + 1 }
}

/// Bush's orthogonal array: rows are polynomials, columns the points where they are evaluated.
///
/// Up to `order` columns, it has every constant row.
pub fn orthogonal(field: &Field, strength: usize, columns: usize) -> Vec<Row> {
    let powers =
        |point| std::iter::successors(Some(1), |&power| Some(field.multiply(power, point))).take(strength).collect();
    let coefficient = |place: usize| (0..strength).map(|at| Level::from(at + place == strength)).collect();
    let layer = (0..field.order as Level).map(powers).chain([1, 2].map(coefficient)).take(columns).collect();
    rows_of(field, strength, &[layer])
}

/// The rows of a family with so many layers.
pub fn family_rows(strength: usize, order: usize, layers: usize) -> usize {
    (order.saturating_pow(strength as u32) - order).saturating_mul(layers).saturating_add(order)
}

/// Where every vector starts with 1, all layers have the constant rows, and only the first keeps them.
fn rows_of(field: &Field, strength: usize, layers: &[Layer]) -> Vec<Row> {
    let mut rows = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        for factors in std::iter::repeat_n(0..field.order as Level, strength).multi_cartesian_product() {
            if index == 0 || factors[1..].iter().any(|&factor| factor != 0) {
                rows.push(layer.iter().map(|vector| field.dot(vector, &factors)).collect());
            }
        }
    }
    rows
}

fn sets(strength: usize, columns: usize) -> f64 {
    (0..strength).map(|taken| (columns - taken) as f64 / (taken + 1) as f64).product()
}

/// The steps that it takes to find one plane.
fn plane_work(strength: usize) -> u64 {
    (20 + 2 * strength.pow(3)) as u64
}

/// The fewest layers for which `family` has a fair chance.
pub fn likely_layers(strength: usize, columns: usize, order: usize) -> usize {
    let dependent = 1.0 - (1..strength).map(|power| 1.0 - 1.0 / order.pow(power as u32) as f64).product::<f64>();

    // The search can remove about as many bad sets as it has bits to choose.
    let bits = (columns * (strength - 1)) as f64 * f64::from((order.pow(4)).ilog2()) / 4.0;
    let bad_sets =
        std::iter::successors(Some(sets(strength, columns) * dependent * dependent), |bad| Some(bad * dependent));
    2 + bad_sets.zip(2..).take_while(|&(bad, layers)| bad > 0.6 * bits * f64::from(layers)).count()
}

/// Searches for a covering perfect hash family, taking the steps it spends off `budget`.
pub fn family(
    field: &Field,
    strength: usize,
    columns: usize,
    layers: usize,
    budget: &mut u64,
    random: &mut Random,
    go_on: &dyn Fn() -> bool,
) -> Option<Vec<Row>> {
    // Not even one pass over the columns, with a few repairs, would end.
    if (*budget as f64) < 3.0 * sets(strength, columns) * plane_work(strength) as f64 {
        return None;
    }
    let mut search = FamilySearch { field, strength, layers: vec![Vec::new(); layers], bad: Vec::new(), work: 0 };
    // Column by column, so that repairs are made while the sets are still few.
    for column in 0..columns {
        search.layers.iter_mut().for_each(|layer| layer.push(point(field, strength, random)));
        let mut next = Some((column, 0));
        while let Some((column, layer)) = next {
            if search.work > *budget || !go_on() {
                *budget = 0;
                return None;
            }
            search.replace(column, layer, random);
            next = search.bad.choose(random).map(|set| (set[below(strength, random)], below(layers, random)));
        }
    }
    *budget = budget.saturating_sub(search.work);
    Some(rows_of(field, strength, &search.layers))
}

fn point(field: &Field, strength: usize, random: &mut Random) -> Vec<Level> {
    (0..strength).map(|at| if at == 0 { 1 } else { random.random_range(0..field.order as Level) }).collect()
}

struct FamilySearch<'a> {
    field: &'a Field,
    strength: usize,
    layers: Vec<Layer>,
    /// The sets of columns that are dependent in every layer.
    bad: Vec<Vec<usize>>,
    work: u64,
}

impl FamilySearch<'_> {
    const TRIED_POINTS: usize = 150;

    /// Gives a column, in one layer, the best of some random vectors.
    fn replace(&mut self, column: usize, layer: usize, random: &mut Random) {
        let (field, strength) = (self.field, self.strength);
        let (mut matrix, mut normal) = (Vec::new(), vec![0; strength]);
        let mut normal_in = |layer: &Layer, others: &[usize], normal: &mut [Level]| {
            matrix.clear();
            others.iter().for_each(|&other| matrix.extend(&layer[other]));
            field.normal(&mut matrix, normal);
            self.work += plane_work(strength);
        };
        // The sets that no other layer serves, each with the plane that the vector has to avoid.
        let mut planes = Vec::new();
        for others in (0..self.layers[0].len()).filter(|&other| other != column).combinations(strength - 1) {
            let is_served = self.layers.iter().enumerate().filter(|&(index, _)| index != layer).any(|(_, layer)| {
                normal_in(layer, &others, &mut normal);
                field.dot(&normal, &layer[column]) != 0
            });
            if !is_served {
                normal_in(&self.layers[layer], &others, &mut normal);
                planes.push((others, normal.clone()));
            }
        }
        let (mut best, mut fewest) = (self.layers[layer][column].clone(), usize::MAX);
        for _ in 0..Self::TRIED_POINTS.min(2 * field.order.pow(strength as u32 - 1)) {
            let point = point(field, strength, random);
            let mut visits = 0;
            let hits = planes.iter().inspect(|_| visits += 1).filter(|(_, normal)| field.dot(normal, &point) == 0);
            let hits = hits.take(fewest).count();
            self.work += 40 + 2 * visits * strength as u64;
            if hits < fewest {
                (best, fewest) = (point, hits);
            }
            if fewest == 0 {
                break;
            }
        }
        self.bad.retain(|set| !set.contains(&column));
        for (mut others, _) in planes.into_iter().filter(|(_, normal)| field.dot(normal, &best) == 0) {
            others.push(column);
            self.bad.push(others);
        }
        self.layers[layer][column] = best;
    }
}
