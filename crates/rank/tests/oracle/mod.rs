//! Algorithm 1 of Malishevsky's paper, taken literally: every element has a value for every test, and all are updated
//! after every pick. It reads technique files itself, and shares no code with the engine.

mod formula;

use std::collections::BTreeMap;

use formula::{Formula, Reference};
use toml::{Table, Value};

/// A vector of elements, each with a value for every test. A free element is a vector of one, over no matrix.
#[derive(Clone)]
pub struct Vector {
    pub over: Option<String>,
    /// By test, then by element.
    pub values: Vec<Vec<f64>>,
}

pub type Inputs = BTreeMap<String, Vector>;

struct Group {
    combine: Formula,
    condense: String,
    length: usize,
}

struct State {
    vector: usize,
    start: Formula,
    /// The group combination function of the update structure, and `f_update`.
    update: Option<(Formula, Formula)>,
}

/// The argument that the paper calls alpha.
#[derive(Clone, Copy)]
struct Alpha {
    selected: Option<usize>,
    test: usize,
    element: usize,
}

pub struct Framework {
    vectors: Vec<Vector>,
    states: Vec<State>,
    award_groups: Vec<Group>,
    update_groups: Vec<Group>,
    award: Vec<Formula>,
    nil: Formula,
    wants_lowest: bool,
    restarts: bool,
}

fn text(value: &Value) -> String {
    let value = value.get("value").unwrap_or(value);
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Framework {
    pub fn new(file: &str, inputs: &Inputs, tests: usize) -> Framework {
        let file = Value::Table(file.parse::<Table>().unwrap());
        let at = |path: &[&str]| path.iter().try_fold(&file, |value, key| value.get(key));
        let table = |path: &[&str]| at(path).map_or_else(Table::new, |table| table.as_table().unwrap().clone());
        let is = |path: &[&str], word: &str| at(path).is_some_and(|value| text(value) == word);

        let mut named = inputs.clone();
        let filled = |over: Option<String>, value: f64| {
            let length = over.as_ref().map_or(1, |over| inputs[over].values.first().map_or(0, Vec::len));
            Vector { over, values: vec![vec![value; length]; tests] }
        };
        for (name, value) in table(&["optional"]) {
            named.entry(name).or_insert(filled(None, text(&value).parse().unwrap()));
        }
        for (name, entry) in table(&["vectors"]) {
            named.insert(name, filled(Some(entry.get("over").map_or("covered".to_owned(), text)), 0.0));
        }
        named.extend(table(&["elements"]).into_iter().map(|(name, _)| (name, filled(None, 0.0))));

        let place = |name: &str| named.keys().position(|own| own == name).unwrap_or_else(|| panic!("no `{name}`"));
        let read = |formula: &str, groups: &Table| {
            Formula::parse(formula, &|name| match (name, name.strip_prefix("picked.")) {
                ("picked", _) => Reference::HasSelected,
                ("old", _) => Reference::Old,
                ("new", _) => Reference::New,
                (_, Some(name)) => Reference::Selected(place(name)),
                _ => groups
                    .keys()
                    .position(|own| own == name)
                    .map_or_else(|| Reference::Own(place(name)), Reference::Group),
            })
        };
        let vectors: Vec<Vector> = named.values().cloned().collect();
        let (of_award, of_update) = (table(&["award", "groups"]), table(&["update", "groups"]));
        let group = |entry: &Value| {
            let combine = read(&text(&entry["combine"]), &Table::new());
            let member = combine.vectors().into_iter().map(|at| &vectors[at]).find(|vector| vector.over.is_some());
            let length = member.unwrap().values.first().map_or(0, Vec::len);
            Group { combine, condense: entry.get("condense").map_or("sum".to_owned(), text), length }
        };
        let state = |(name, entry): (String, Value)| State {
            vector: place(&name),
            start: read(&text(&entry["start"]), &Table::new()),
            update: entry.get("update").map(|update| {
                let apply = entry.get("apply").map_or("new".to_owned(), text);
                (read(&text(update), &of_update), read(&apply, &of_update))
            }),
        };
        let award = at(&["award", "combine"]).unwrap();
        let parts = award.as_array().map_or(std::slice::from_ref(award), |parts| parts);
        Framework {
            states: table(&["vectors"]).into_iter().chain(table(&["elements"])).map(state).collect(),
            award_groups: of_award.values().map(group).collect(),
            update_groups: of_update.values().map(group).collect(),
            award: parts.iter().map(|part| read(&text(part), &of_award)).collect(),
            nil: read(&at(&["award", "nil"]).map_or("0".to_owned(), text), &of_award),
            wants_lowest: is(&["award", "best"], "lowest"),
            restarts: is(&["at_halt"], "restart"),
            vectors,
        }
    }

    /// Runs the algorithm, and again on what it leaves if the technique restarts. The rest keep their order.
    pub fn order(&mut self, tests: usize) -> Vec<usize> {
        let (mut order, mut left): (Vec<usize>, Vec<usize>) = (Vec::new(), (0..tests).collect());
        loop {
            let list = self.algorithm_1(&left);
            left.retain(|test| !list.contains(test));
            order.extend(&list);
            if list.is_empty() || !self.restarts {
                return [order, left].concat();
            }
        }
    }

    fn algorithm_1(&mut self, suite: &[usize]) -> Vec<usize> {
        self.set_all(suite, None, |state| Some((&state.start, None)), false);
        let mut list = Vec::new();
        self.update(suite, None);
        loop {
            let awards = suite.iter().filter_map(|&test| Some((test, self.award_of(test, &list)?)));
            let is_better = |a: &Vec<f64>, b: &Vec<f64>| if self.wants_lowest { a < b } else { a > b };
            let best = awards.reduce(|best, next| if is_better(&next.1, &best.1) { next } else { best });
            let Some((selected, _)) = best else { return list };
            list.push(selected);
            self.update(suite, Some(selected));
        }
    }

    fn award_of(&self, test: usize, list: &[usize]) -> Option<Vec<f64>> {
        let alpha = Alpha { selected: None, test, element: 0 };
        let groups = self.condensed(&self.award_groups, alpha);
        let is_nil = list.contains(&test) || self.value(&self.nil, alpha, &groups, [0.0; 2]) != 0.0;
        (!is_nil).then(|| self.award.iter().map(|part| self.value(part, alpha, &groups, [0.0; 2])).collect())
    }

    fn update(&mut self, suite: &[usize], selected: Option<usize>) {
        self.set_all(suite, selected, |state| state.update.as_ref().map(|(new, apply)| (new, Some(apply))), true);
    }

    /// Computes a new value of every element for every test, and only then stores them.
    fn set_all(
        &mut self,
        suite: &[usize],
        selected: Option<usize>,
        rule: impl Fn(&State) -> Option<(&Formula, Option<&Formula>)>,
        has_groups: bool,
    ) {
        let mut news = Vec::new();
        for &test in suite {
            let alpha = Alpha { selected, test, element: 0 };
            let groups = if has_groups { self.condensed(&self.update_groups, alpha) } else { Vec::new() };
            for state in &self.states {
                let Some((combine, apply)) = rule(state) else { continue };
                let updated = |(element, &old): (usize, &f64)| {
                    let alpha = Alpha { element, ..alpha };
                    let new = self.value(combine, alpha, &groups, [old, 0.0]);
                    apply.map_or(new, |apply| self.value(apply, alpha, &groups, [old, new]))
                };
                let row: Vec<f64> = self.vectors[state.vector].values[test].iter().enumerate().map(updated).collect();
                news.push((state.vector, test, row));
            }
        }
        news.into_iter().for_each(|(vector, test, row)| self.vectors[vector].values[test] = row);
    }

    fn condensed(&self, groups: &[Group], alpha: Alpha) -> Vec<f64> {
        const UNIT: f64 = (1_u64 << 40) as f64;
        const MOST: f64 = (1_u64 << 54) as f64;
        let condensed = |group: &Group| {
            let terms =
                (0..group.length).map(|element| self.value(&group.combine, Alpha { element, ..alpha }, &[], [0.0; 2]));
            let exact = |term: f64| if term == 0.0 { 0 } else { (term.clamp(-MOST, MOST) * UNIT) as i128 };
            let sum = || terms.clone().map(exact).sum::<i128>() as f64 / UNIT;
            match group.condense.as_str() {
                _ if group.length == 0 => 0.0,
                "sum" => sum(),
                "mean" => sum() / group.length as f64,
                "min" => terms.fold(f64::MAX, f64::min),
                "max" => terms.fold(f64::MIN, f64::max),
                other => panic!("no `{other}`"),
            }
        };
        groups.iter().map(condensed).collect()
    }

    fn value(&self, formula: &Formula, alpha: Alpha, groups: &[f64], [old, new]: [f64; 2]) -> f64 {
        let of = |vector: usize, test: usize| {
            let vector = &self.vectors[vector];
            vector.values[test][if vector.over.is_some() { alpha.element } else { 0 }]
        };
        formula.value(&|reference| match reference {
            Reference::Own(vector) => of(vector, alpha.test),
            Reference::Selected(vector) => alpha.selected.map_or(0.0, |selected| of(vector, selected)),
            Reference::HasSelected => f64::from(alpha.selected.is_some()),
            Reference::Group(group) => groups[group],
            Reference::Old => old,
            Reference::New => new,
        })
    }
}
