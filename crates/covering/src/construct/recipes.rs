//! Chooses the constructions that suit a strength, a number of columns and a number of levels.

use fewest_logic::Level;
use fewest_model::Row;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::family::{self, FamilySearch};
use super::field::{Field, orders_from};
use super::scheme::Scheme;
use super::starters::StarterSearch;
use super::{compose, linear, orthogonal};
use crate::allowance::Allowance;
use crate::job::Job;
use crate::random::Random;
use crate::search::race;
use crate::shape::Cell;
use crate::task::Task;

/// The small arrays that were built as parts of larger ones, by strength and sizes of columns.
#[derive(Default)]
pub struct Catalogue {
    ingredients: FxHashMap<(usize, Vec<usize>), Vec<Row>>,
}

/// One request for arrays whose columns all have `size` levels.
struct Kitchen<'a, 'b> {
    catalogue: &'a mut Catalogue,
    allowance: &'a mut Allowance<'b>,
    random: &'a mut Random,
    strength: usize,
    columns: usize,
    size: usize,
    /// Only arrays with fewer rows are of use.
    limit: usize,
    arrays: Vec<Vec<Row>>,
}

/// An array that is known to be as small as any.
fn optimal(strength: usize, columns: usize, size: usize) -> Option<Vec<Row>> {
    if columns <= strength + 1 || size == 1 {
        Some(compose::zero_sum(strength, &vec![size; columns]))
    } else if (strength, size) == (2, 2) {
        Some(compose::binary_pairs(columns))
    } else if strength == 2 && orthogonal::most_columns(size) >= Some(columns) {
        orthogonal::widest(size).map(|array| orthogonal::stacked(&array, columns))
    } else if strength <= size && columns <= linear::most_orthogonal_columns(strength, size) {
        Field::new(size).map(|field| linear::orthogonal(&field, strength, columns))
    } else {
        None
    }
}

fn without_filler(rows: Vec<Row>) -> Vec<Row> {
    rows.into_iter().map(|row| row[1..].to_vec()).collect()
}

impl Catalogue {
    /// The best few arrays with fewer than `limit` rows, smallest first.
    pub(super) fn arrays(
        &mut self,
        strength: usize,
        columns: usize,
        size: usize,
        limit: usize,
        allowance: &mut Allowance,
        random: &mut Random,
    ) -> Vec<Vec<Row>> {
        if size.saturating_pow(strength as u32) >= limit {
            return Vec::new();
        }
        if let Some(array) = optimal(strength, columns, size) {
            return vec![array];
        }
        let mut kitchen =
            Kitchen { catalogue: self, allowance, random, strength, columns, size, limit, arrays: Vec::new() };
        match Field::new(size) {
            Some(field) => kitchen.hash_family(&field),
            None => kitchen.pair_levels(),
        }
        kitchen.fuse();
        match strength {
            2 => {
                kitchen.project();
                kitchen.multiply();
            }
            3 => kitchen.double(),
            _ => {}
        }
        kitchen.square();
        // Multiplying leaves so few choices that a short search finds what there is.
        kitchen.turn_starters(|scheme| scheme.powers > 1, 0.25);
        kitchen.turn_starters(|scheme| scheme.powers == 1, 1.0);
        let Kitchen { arrays, limit, .. } = kitchen;
        arrays.into_iter().filter(|array| array.len() < limit).sorted_by_key(Vec::len).take(2).collect()
    }

    /// The smallest array that the whole engine finds within the allowance.
    pub(super) fn ingredient(
        &mut self,
        strength: usize,
        sizes: &[usize],
        allowance: &mut Allowance,
        random: &mut Random,
    ) -> Option<Vec<Row>> {
        let key = (strength, sizes.to_vec());
        let closed_form = || optimal(strength, sizes.len(), *sizes.iter().all_equal_value().ok()?);
        if let Some(known) = self.ingredients.get(&key).cloned().or_else(closed_form) {
            return Some(known);
        }
        let (task, first) =
            Task::new(Job::unconstrained(strength, sizes), &[], None, random, &|_| !allowance.is_interrupted())?;
        allowance.spent += task.building_work;
        let rows = without_filler(race::shrink(&task, first, self, allowance, random).rows);
        self.ingredients.insert(key, rows.clone());
        Some(rows)
    }
}

impl Kitchen<'_, '_> {
    fn serve(&mut self, array: Vec<Row>) {
        self.allowance.spent += (4 * array.len() * self.columns) as u64;
        // A slightly larger array may still win, by having more cells open.
        self.limit = self.limit.min(array.len() + array.len() / 8 + 1);
        self.arrays.push(array);
    }

    /// The fewest rows that any array of this strength has.
    fn least(&self, strength: usize) -> usize {
        self.size.pow(strength as u32)
    }

    fn ingredient(&mut self, strength: usize, columns: usize, size: usize, share: f64) -> Option<Vec<Row>> {
        let mut part = self.allowance.part(share);
        let rows = self.catalogue.ingredient(strength, &vec![size; columns], &mut part, self.random);
        self.allowance.spent += part.spent;
        rows
    }

    fn hash_family(&mut self, field: &Field) {
        if self.strength < 3 || self.size < 3 {
            return;
        }
        if self.strength == 3
            && let Some(layers) = linear::plane_and_inverse(field, self.columns)
        {
            return self.serve(linear::rows_of(field, 3, &layers));
        }
        let likely = family::likely_layers(self.strength, self.columns, self.size);
        for layers in (2..likely + 2).rev() {
            if linear::family_rows(self.strength, self.size, layers) < self.limit {
                let mut search = FamilySearch::new(field, self.strength, layers);
                let family = search
                    .run(self.columns, self.allowance.left() / 3, self.random, &|| !self.allowance.is_interrupted());
                self.allowance.spent += search.work;
                let Some(family) = family else { break };
                let rows = linear::rows_of(field, self.strength, &family.layers);
                if family.is_perfect {
                    self.serve(rows);
                } else {
                    return self.complete_and_serve(&rows);
                }
            }
        }
    }

    fn complete_and_serve(&mut self, rows: &[Row]) {
        let cells = rows.iter().map(|row| (1..).zip(row).map(|(column, &level)| Cell::new(column, level)).collect());
        let job = Job::unconstrained(self.strength, &vec![self.size; self.columns]);
        if let Some((task, rows)) =
            Task::new(job, &cells.collect_vec(), None, self.random, &|_| !self.allowance.is_interrupted())
        {
            self.allowance.spent += task.building_work;
            self.serve(without_filler(rows));
        }
    }

    /// From the smallest field that has levels enough to spare.
    fn project(&mut self) {
        let order = orders_from((self.size + 1).max((self.columns + self.size) / 2)).next();
        let order = order.filter(|order| self.columns > order + 1 && order * order < self.limit + order);
        if let Some(field) = order.and_then(Field::new) {
            self.serve(orthogonal::projected(&field, self.size, self.columns));
        }
    }

    fn pair_levels(&mut self) {
        let low_sizes = (2..=self.size.isqrt()).filter(|&low| self.size.is_multiple_of(low));
        let part = |size| optimal(self.strength, self.columns, size);
        if let Some(array) =
            low_sizes.into_iter().find_map(|low| Some(compose::pair_levels(&part(self.size / low)?, &part(low)?, low)))
        {
            self.serve(array);
        }
    }

    /// From the next larger field, and from the first whose orthogonal array is wide enough.
    fn fuse(&mut self) {
        let next = orders_from(self.size).next().filter(|&order| order > self.size);
        let wide = orders_from(self.size + 1)
            .find(|&order| linear::most_orthogonal_columns(self.strength, order) >= self.columns);
        for order in next.into_iter().chain(wide).dedup() {
            let mut part = self.allowance.part(0.3);
            let arrays =
                self.catalogue.arrays(self.strength, self.columns, order, self.limit + order, &mut part, self.random);
            self.allowance.spent += part.spent;
            if let Some(array) = arrays.into_iter().next() {
                self.serve(compose::fuse(array, self.strength, order, self.size));
            }
        }
    }

    fn multiply(&mut self) {
        if let Some(array) = orthogonal::widest(self.size) {
            self.serve(orthogonal::stacked(&array, self.columns));
        }
        let widths = match orthogonal::most_columns(self.size) {
            Some(most) if most > self.size => vec![self.size],
            Some(most) => vec![most],
            None => vec![self.columns.isqrt().max(self.size + 2).min(self.columns / 3), 4],
        };
        for width in widths.into_iter().unique() {
            if width > 2
                && width < self.columns
                && 2 * self.least(2) - self.size < self.limit
                && let Some(first) = self.ingredient(2, self.columns.div_ceil(width), self.size, 0.3)
                && let Some(second) = self.ingredient(2, width, self.size, 0.5)
            {
                let product =
                    |first: &[Row], second: &[Row]| compose::product(first, second.to_vec(), self.columns, self.size);
                self.serve(std::cmp::min_by_key(product(&first, &second), product(&second, &first), Vec::len));
            }
        }
    }

    fn double(&mut self) {
        let half = self.columns.div_ceil(2);
        if 2 * self.least(3) - self.least(2) < self.limit
            && let Some(pairs) = self.ingredient(2, half, self.size, 0.1)
            && self.least(3) + (self.size - 1) * pairs.len() < self.limit
            && let Some(triples) = self.ingredient(3, half, self.size, 0.3)
        {
            self.serve(compose::double(&triples, &pairs, self.columns, self.size));
        }
    }

    fn square(&mut self) {
        let copies = compose::copies_to_square(self.strength, self.size);
        let field = orders_from(((self.columns - 1).isqrt() + 1).max(copies - 1)).next().and_then(Field::new);
        if let Some(field) = field
            && self.strength > 2
            && 4 * field.order < self.columns
            && copies * self.least(self.strength) < self.limit
            && let Some(base) = self.ingredient(self.strength, field.order, self.size, 0.3)
        {
            self.serve(compose::square(base, &linear::orthogonal(&field, 2, copies)[..self.columns], self.size));
        }
    }

    /// Tries every promising scheme of a kind briefly, then ever fewer of them for ever longer.
    fn turn_starters(&mut self, is_of_kind: fn(&Scheme) -> bool, share: f64) {
        let limit = self.arrays.iter().map(Vec::len).fold(self.limit, usize::min);
        let mut schemes = Scheme::all(self.strength, self.columns, self.size, limit).filter(is_of_kind).collect_vec();
        let reserve = (self.allowance.left() as f64 * (1.0 - share)) as u64;
        schemes.retain(|scheme| scheme.setup_work() < self.allowance.left() / 200);
        let mut searches = Vec::new();
        for scheme in schemes {
            let rest = if scheme.resting() == 0 {
                Some(Vec::new())
            } else {
                self.ingredient(self.strength, self.columns, scheme.resting(), 0.02)
            };
            if let Some(rest) = rest.filter(|rest| scheme.rows() + rest.len() < limit)
                && !self.allowance.is_spent()
            {
                let search = StarterSearch::new(scheme, self.random);
                self.allowance.spent += search.work;
                searches.push((scheme.rows() + rest.len(), search, rest));
            }
        }
        while !searches.is_empty() && !self.allowance.is_spent() && self.allowance.left() > reserve {
            let steps = (self.allowance.steps as f64 * share) as u64 / (12 * searches.len() as u64);
            let steps = steps.clamp(1000, 20_000_000);
            let mut smallest = usize::MAX;
            for (rows, search, rest) in &mut searches {
                let before = search.work;
                // A twist has many starters, and so needs more steps.
                let steps = if search.scheme.twisting > 0 { 5 * steps } else { steps };
                if *rows < smallest && !self.allowance.is_spent() && search.advance(steps, self.random) {
                    let lifted =
                        rest.iter().map(|row| row.iter().map(|level| level + search.scheme.turning as Level).collect());
                    self.serve(search.rows(self.columns).into_iter().chain(lifted).collect());
                    smallest = *rows;
                }
                self.allowance.spent += search.work - before;
            }
            searches.retain(|(rows, ..)| *rows < smallest);
            // Twisted schemes are few, and start badly even where they succeed.
            searches.sort_by_key(|(rows, search, _)| (search.scheme.twisting == 0, search.fewest_missing, *rows));
            searches.truncate(searches.len().div_ceil(2).max(3));
        }
    }
}
