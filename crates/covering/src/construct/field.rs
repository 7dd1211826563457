//! Finite fields, as tables.

use fewest_logic::Level;

/// The largest order that tables are made for.
const LARGEST: usize = 1024;

/// The field with `order` elements. An element's digits in base p are the coefficients of a polynomial.
pub struct Field {
    pub order: usize,
    sums: Vec<Level>,
    products: Vec<Level>,
    negatives: Vec<Level>,
    inverses: Vec<Level>,
}

/// The prime of which `order` is a power, if there is one.
fn characteristic(order: usize) -> Option<usize> {
    let prime = (2..=order).find(|&divisor| order.is_multiple_of(divisor))?;
    (prime.pow(order.ilog(prime)) == order).then_some(prime)
}

/// The orders of fields from `least` up.
pub fn orders_from(least: usize) -> impl Iterator<Item = usize> {
    (least..=LARGEST).filter(|&order| characteristic(order).is_some())
}

impl Field {
    pub fn new(order: usize) -> Option<Field> {
        let prime = characteristic(order).filter(|_| order <= LARGEST)?;
        let places = || (0..order.ilog(prime)).map(|place| prime.pow(place));
        let add = |left: usize, right: usize| {
            places().map(|place| (left / place + right / place) % prime * place).sum::<usize>()
        };
        // Tries each polynomial as the value of x to the degree, until the powers of x reach every element but zero.
        let top = order / prime;
        let powers = (1..order).find_map(|overflow| {
            let times_x =
                |&element: &usize| Some((0..element / top).fold(element % top * prime, |sum, _| add(sum, overflow)));
            let powers: Vec<usize> = std::iter::successors(Some(1), times_x).take(order).collect();
            (powers[1..].iter().position(|&power| power == 1) == Some(order - 2)).then_some(powers)
        })?;
        let mut field = Field {
            order,
            sums: (0..order * order).map(|pair| add(pair / order, pair % order) as Level).collect(),
            products: vec![0; order * order],
            negatives: (0..order).map(|element| (1..prime).fold(0, |sum, _| add(sum, element)) as Level).collect(),
            inverses: vec![0; order],
        };
        for left in 0..order - 1 {
            field.inverses[powers[left]] = powers[order - 1 - left] as Level;
            for right in 0..order - 1 {
                field.products[powers[left] * order + powers[right]] = powers[(left + right) % (order - 1)] as Level;
            }
        }
        Some(field)
    }

    #[inline]
    pub fn add(&self, left: Level, right: Level) -> Level {
        self.sums[usize::from(left) * self.order + usize::from(right)]
    }

    #[inline]
    pub fn multiply(&self, left: Level, right: Level) -> Level {
        self.products[usize::from(left) * self.order + usize::from(right)]
    }

    #[inline]
    pub fn dot(&self, left: &[Level], right: &[Level]) -> Level {
        left.iter().zip(right).fold(0, |sum, (&left, &right)| self.add(sum, self.multiply(left, right)))
    }

    /// What `value` is multiplied by to cancel 1.
    #[inline]
    pub fn canceller(&self, value: Level) -> Level {
        self.negatives[usize::from(self.inverses[usize::from(value)])]
    }

    pub fn scaled_to_lead_with_one(&self, mut vector: Vec<Level>) -> Vec<Level> {
        let scale = vector.iter().find(|&&entry| entry != 0).map_or(0, |&lead| self.inverses[usize::from(lead)]);
        vector.iter_mut().for_each(|entry| *entry = self.multiply(*entry, scale));
        vector
    }

    /// Writes each vector modulo `pivot`, which is one entry shorter. Writes nothing if `pivot` is zero.
    #[inline]
    pub fn reduce<'a>(&self, pivot: &[Level], vectors: impl Iterator<Item = (&'a [Level], &'a mut [Level])>) {
        let Some(lead) = pivot.iter().position(|&entry| entry != 0) else { return };
        let scale = self.canceller(pivot[lead]);
        for (vector, reduced) in vectors {
            let factor = self.multiply(vector[lead], scale);
            for (place, entry) in reduced.iter_mut().enumerate() {
                let at = place + usize::from(place >= lead);
                *entry = self.add(vector[at], self.multiply(factor, pivot[at]));
            }
        }
    }

    /// Makes `normal` a vector that is orthogonal to the rows of `matrix`, which has one row fewer than columns and
    /// is overwritten. It is zero if the rows are dependent.
    pub fn normal(&self, matrix: &mut [Level], normal: &mut [Level]) {
        let width = normal.len();
        normal.fill(0);
        let (mut rank, mut free) = (0, None);
        for column in 0..width {
            let Some(pivot) = (rank..width - 1).find(|row| matrix[row * width + column] != 0) else {
                if free.replace(column).is_some() {
                    return;
                }
                continue;
            };
            let scale = self.inverses[usize::from(matrix[pivot * width + column])];
            for at in 0..width {
                matrix.swap(pivot * width + at, rank * width + at);
                matrix[rank * width + at] = self.multiply(matrix[rank * width + at], scale);
            }
            for row in (0..width - 1).filter(|&row| row != rank) {
                let factor = self.negatives[usize::from(matrix[row * width + column])];
                for at in column..width {
                    matrix[row * width + at] =
                        self.add(matrix[row * width + at], self.multiply(factor, matrix[rank * width + at]));
                }
            }
            rank += 1;
        }
        let Some(free) = free else { return };
        normal[free] = 1;
        for (row, column) in (0..width).filter(|&column| column != free).enumerate() {
            normal[column] = self.negatives[usize::from(matrix[row * width + free])];
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    #[test]
    fn fields_exist_for_prime_powers_and_obey_the_field_laws() {
        let orders: Vec<usize> = (0..28).filter(|&order| Field::new(order).is_some()).collect();
        assert_eq!(orders, [2, 3, 4, 5, 7, 8, 9, 11, 13, 16, 17, 19, 23, 25, 27]);
        for field in orders.into_iter().filter_map(Field::new) {
            let all = || 0..field.order as Level;
            for (a, b, c) in iproduct!(all(), all(), all()) {
                assert_eq!(field.multiply(a, field.add(b, c)), field.dot(&[a, a], &[b, c]));
            }
            for a in all().skip(1) {
                assert_eq!(field.multiply(a, field.inverses[usize::from(a)]), 1);
                assert_eq!(field.add(a, field.negatives[usize::from(a)]), 0);
            }
        }
    }
}
