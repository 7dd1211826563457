//! Arrays from linear algebra over a finite field.
//!
//! Give each column a vector of length t, and let the rows be the dot products with all vectors. Columns whose vectors
//! are independent then hold every combination once. One such *layer* is an orthogonal array; several, with each set
//! of columns independent in at least one, are a [family](super::family).

use fewest_logic::Level;
use fewest_model::Row;
use itertools::{Itertools, iproduct};

use super::field::Field;

/// A vector for each column.
pub type Layer = Vec<Vec<Level>>;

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

/// Two layers for triples of up to q² + q + 1 columns: the points of a projective plane in the order of a Singer cycle,
/// and backwards. The inverses of a line's points lie on a conic, so no three are in line in both (Raaphorst, Moura and
/// Stevens, 2014).
pub fn plane_and_inverse(field: &Field, columns: usize) -> Option<[Layer; 2]> {
    let count = field.order * (field.order + 1) + 1;
    if columns > count {
        return None;
    }
    // Tries each polynomial as the value of x³, until the powers of x reach every point.
    let elements = || 0..field.order as Level;
    let cycle = iproduct!(elements(), elements(), elements().skip(1)).find_map(|(square, linear, constant)| {
        let times_x = |point: &Vec<Level>| {
            let terms = [0, point[0], point[1]].into_iter().zip([constant, linear, square]);
            let next = terms.map(|(shifted, term)| field.add(shifted, field.multiply(point[2], term))).collect_vec();
            (next[1..] != [0, 0]).then(|| field.scaled_to_lead_with_one(next))
        };
        Some(std::iter::successors(Some(vec![1, 0, 0]), times_x).collect_vec()).filter(|cycle| cycle.len() == count)
    })?;
    // Turned so that the points that start with 0 in either layer, which come last, are the fewest.
    let both = (0..count).map(|power| [&cycle[power], &cycle[(count + 3 - power) % count]]);
    let both = both.sorted_by_key(|points| points.iter().any(|point| point[0] == 0)).take(columns).collect_vec();
    Some([0, 1].map(|layer| both.iter().map(|points| points[layer].clone()).collect()))
}

/// The fewest rows that so many layers have.
pub fn family_rows(strength: usize, order: usize, layers: usize) -> usize {
    (order.saturating_pow(strength as u32) - order).saturating_mul(layers).saturating_add(order)
}

/// The layers in which every vector starts with 1 share their constant rows.
pub fn rows_of(field: &Field, strength: usize, layers: &[Layer]) -> Vec<Row> {
    let (mut rows, mut constant) = (Vec::new(), Vec::new());
    for layer in layers {
        for factors in std::iter::repeat_n(0..field.order as Level, strength).multi_cartesian_product() {
            let row: Row = layer.iter().map(|vector| field.dot(vector, &factors)).collect();
            if row.iter().all_equal() {
                if constant.contains(&row[0]) {
                    continue;
                }
                constant.push(row[0]);
            }
            rows.push(row);
        }
    }
    rows
}
