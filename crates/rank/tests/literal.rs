//! The engine gives just the order of Algorithm 1, for the built-in techniques and for random ones.

mod oracle;

use fewest_model::Source;
use fewest_rank::{Evidence, Matrix, Technique, order};
use itertools::Itertools;
use oracle::{Framework, Inputs, Vector};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// The same inputs, for the engine and for the oracle.
struct Case {
    evidence: Evidence,
    inputs: Inputs,
    random: Random,
}

impl Case {
    /// Has equal rows, equal columns, empty ones, and many ties.
    fn new(seed: u64, tests: usize, columns: usize) -> Case {
        let mut case =
            Case { evidence: Evidence::new(tests), inputs: Inputs::new(), random: Random::seed_from_u64(seed) };
        let covered = case.add_matrix("covered", columns);
        case.add_matrix("faults", columns / 3);

        let is_plain = case.random.random_bool(0.4);
        let mut draw = |count: usize, from: &[f64]| -> Vec<f64> {
            let from = if is_plain { &from[..2] } else { from };
            let common = *from.choose(&mut case.random).unwrap();
            (0..count)
                .map(|_| if case.random.random_bool(0.7) { common } else { *from.choose(&mut case.random).unwrap() })
                .collect()
        };
        let column = |at: usize| covered.iter().map(|row| row[at]).collect_vec();
        let all = (0..columns).map(column).collect_vec();
        let derived = [
            ("twins", all.iter().map(|own| all.iter().filter(|other| *other == own).count() as f64).collect_vec()),
            ("holders", all.iter().map(|own| own.iter().sum()).collect()),
        ];
        let blocks = (0..columns).filter(|&at| !all[..at].contains(&all[at])).count();
        let per_column = [
            ("changed", draw(columns, &[0.0, 1.0, 0.0, 3.0])),
            ("fault_index", draw(columns, &[0.1, 0.7, 0.0, 12.5, 1e7])),
            ("criticality", draw(columns, &[1.0, 1.0, 2.0, 0.3])),
            ("beside_change", draw(columns, &[0.0, 0.0, 1.0])),
            ("in_changed_file", draw(columns, &[0.0, 1.0])),
        ];
        let per_test = [
            ("cost", draw(tests, &[1.0, 0.1, 2.5, 30.0])),
            ("failures", draw(tests, &[0.0, 0.0, 0.2, 0.36])),
            ("risk", draw(tests, &[0.01, 0.01, 0.3])),
            ("random", draw(tests, &[0.1, 0.9, 0.4, 0.0, -2.0])),
        ];
        let fep =
            covered.iter().map(|row| row.iter().zip(draw(columns, &[0.5, 0.5, 1.0, 0.0, 0.13])).map(|(x, y)| x * y));
        let fep = fep.map(Itertools::collect_vec).collect_vec();

        let cells = fep.iter().flatten().zip(covered.iter().flatten()).filter(|(_, covered)| **covered == 1.0);
        case.evidence.set_per_cell("fep", "covered", cells.map(|(fep, _)| *fep).collect());
        case.tell_oracle("fep", Some("covered"), fep);
        per_column.iter().for_each(|(name, values)| case.evidence.set_per_column(name, "covered", values.clone()));
        for (name, values) in per_column.into_iter().chain(derived) {
            case.tell_oracle(name, Some("covered"), vec![values; tests]);
        }
        for (name, values) in per_test {
            case.tell_oracle(name, None, values.iter().map(|&value| vec![value]).collect());
            case.evidence.set_per_test(name, values);
        }
        for (name, value) in [("elements", columns), ("blocks", blocks), ("tests", tests)] {
            case.tell_oracle(name, None, vec![vec![value as f64]; tests]);
        }
        case
    }

    fn add_matrix(&mut self, name: &str, columns: usize) -> Vec<Vec<f64>> {
        let random = &mut self.random;
        let (density, copying) = (*[0.03, 0.15, 0.5].choose(random).unwrap(), *[0.0, 0.6].choose(random).unwrap());
        let originals =
            (0..columns).map(|at| if random.random_bool(copying) { random.random_range(0..=at) } else { at });
        let originals = originals.collect_vec();
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for _ in 0..self.evidence.tests() {
            let mut row = (0..columns).map(|_| f64::from(random.random_bool(density))).collect_vec();
            (0..columns).for_each(|at| row[at] = row[originals[at]]);
            rows.push(rows.choose(random).filter(|_| random.random_bool(0.25)).cloned().unwrap_or(row));
        }
        let mut matrix = Matrix::new(0, columns);
        rows.iter().for_each(|row| matrix.push(row.iter().positions(|&x| x == 1.0).map(|at| at as u32..at as u32 + 1)));
        self.evidence.set_matrix(name, matrix);
        self.tell_oracle(name, Some(name), rows.clone());
        rows
    }

    fn tell_oracle(&mut self, name: &str, over: Option<&str>, values: Vec<Vec<f64>>) {
        self.inputs.insert(name.to_owned(), Vector { over: over.map(str::to_owned), values });
    }

    #[track_caller]
    fn check(&self, file: &str, seed: u64) {
        let technique = Technique::parse(&Source::new("t.toml", file)).unwrap_or_else(|error| panic!("{error}"));
        let tests = self.evidence.tests();
        let own = order(&technique, &self.evidence).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(own, Framework::new(file, &self.inputs, tests).order(tests), "seed {seed}\n{file}");
    }
}

/// Writes random techniques: half of their formulas are of the kinds that people write, and half are noise.
struct Author(Random);

impl Author {
    fn one_of(&mut self, choices: &[&str]) -> String {
        (*choices.choose(&mut self.0).unwrap()).to_owned()
    }

    fn noise(&mut self, names: &[&str], depth: usize) -> String {
        if depth == 0 || self.0.random_bool(0.2) {
            let is_name = self.0.random_bool(0.75);
            return self.one_of(if is_name { names } else { &["0", "1", "1", "2", "0.5", "0.3"] });
        }
        let [x, y, z] = std::array::from_fn(|_| self.noise(names, depth - 1));
        match self.0.random_range(0..12) {
            0..7 => format!("({x} {} {y})", self.one_of(&["+", "-", "*", "*", "/"])),
            7 => format!("({x} {} {y})", self.one_of(&["<", "<=", ">", ">=", "==", "!=", "and", "or"])),
            8 => format!("({}({x}))", self.one_of(&["abs", "sqrt", "log", "exp", "-", "not"])),
            9 => format!("{}({x}, {y})", self.one_of(&["min", "max"])),
            10 => format!("({x}^{})", self.one_of(&["2", "0.5", "3", "(-(1))", &y])),
            _ => format!("if({x}, {y}, {z})"),
        }
    }

    fn formula(&mut self, usual: &[&str], names: &[&str], noisiness: f64) -> String {
        if self.0.random_bool(noisiness) { self.noise(names, 2) } else { self.one_of(usual) }
    }

    fn group(&mut self, name: &str, usual: &[&str], vectors: &[&str], names: &[&str], noisiness: f64) -> String {
        let mut combine = self.one_of(usual);
        if self.0.random_bool(noisiness) {
            combine =
                format!("{} {} {}", self.one_of(vectors), self.one_of(&["*", "*", "*", "+"]), self.noise(names, 2));
        }
        let condense = self.one_of(&["sum", "sum", "sum", "sum", "sum", "mean", "min", "max"]);
        format!("groups.{name} = {{ combine = \"{combine}\", condense = \"{condense}\" }}\n")
    }

    fn technique(&mut self) -> String {
        let noisiness = *[0.0, 0.1, 0.3, 0.8].choose(&mut self.0).unwrap();
        let free = ["cost", "random", "e", "picked", "picked.cost", "picked.e", "u", "tests"];
        let wide =
            [&free[..], &["v", "v", "w", "covered", "picked.covered", "picked.covered", "picked.fep", "picked.v"]]
                .concat();
        let mut file = format!("at_halt = \"{}\"\n[vectors]\n", self.one_of(&["stop", "restart"]));
        for name in ["v", "w"] {
            let start =
                self.formula(&["1", "1", "changed", "fault_index", "covered"], &["fep", "twins", "cost"], noisiness);
            let usual = [
                "old",
                "old * (1 - picked.covered)",
                "old * (1 - picked.covered)",
                "if(picked.covered, 0, old)",
                "old * (1 - picked.fep)",
                "old * (1 - picked.v)",
                "old * (1 - 0.7 * picked.covered)",
                "old + picked.covered",
                "min(old + picked.covered, 3)",
                "old * 0.9 + picked.covered",
                "max(old, picked.fep)",
            ];
            let update = self.formula(&usual, &wide, noisiness);
            let apply = self.formula(&["new"], &["old", "new", "new"], noisiness / 2.0);
            file += &format!("{name} = {{ start = \"{start}\", update = \"{update}\", apply = \"{apply}\" }}\n");
        }
        let usual = ["old", "old", "old", "old", "old + picked.cost", "max(old, u)", "old + u", "1 - old"];
        let (start, update) = (self.one_of(&["0", "1", "cost"]), self.formula(&usual, &free, noisiness));
        file += &format!("[elements]\ne = {{ start = \"{start}\", update = \"{update}\" }}\n[update]\n");
        let usual = ["covered * picked.covered", "v * picked.covered", "abs(covered - picked.covered)", "w"];
        file +=
            &self.group("u", &usual, &["covered", "picked.covered", "v"], &["v", "fep", "picked.fep", "e"], noisiness);
        file += "[award]\n";
        for name in ["g", "h"] {
            let usual =
                ["covered * v", "covered * w", "covered * v * w", "fep * v", "covered / (1 + v)", "covered", "faults"];
            let usual = if self.0.random_bool(0.1) { &["v", "(1 - covered) * w"][..] } else { &usual[..] };
            file += &self.group(
                name,
                usual,
                &["covered", "covered", "fep"],
                &["v", "w", "e", "cost", "holders"],
                noisiness,
            );
        }
        let (names, places) = (["g", "h", "g", "cost", "e", "random"], self.0.random_range(1..4));
        let usual = ["g", "g", "h", "g / cost", "g + h", "g - e", "cost", "g > 2", "h / (1 + g)"];
        let award = (0..places).map(|_| format!("\"{}\"", self.formula(&usual, &names, noisiness))).join(", ");
        let nil =
            self.formula(&["0", "g == 0", "g == 0", "g < 2", "e > 20", "g == 0 and h == 0"], &names, noisiness / 3.0);
        file + &format!(
            "combine = [{award}]\nnil = \"{nil}\"\nbest = \"{}\"\n",
            self.one_of(&["highest", "highest", "lowest"])
        )
    }
}

fn check_built_in(seed: u64, tests: usize, columns: usize) {
    let case = Case::new(seed, tests, columns);
    let of_the_framework = Technique::built_in_names().filter(|&name| name != "fuzzy");
    of_the_framework.for_each(|name| case.check(Technique::built_in_file(name).unwrap(), seed));
}

fn check_random(seed: u64, tests: usize, columns: usize) {
    Case::new(seed, tests, columns).check(&Author(Random::seed_from_u64(!seed)).technique(), seed);
}

#[test]
fn built_in_techniques_follow_algorithm_1() {
    (0..40).for_each(|seed| check_built_in(seed, seed as usize % 20, seed as usize * 7 % 80));
}

#[test]
fn random_techniques_follow_algorithm_1() {
    (0..5000).for_each(|seed| check_random(seed, 1 + seed as usize % 13, seed as usize % 17));
}

#[test]
#[ignore = "the literal algorithm takes seconds"]
fn built_in_techniques_follow_algorithm_1_on_200_by_500() {
    check_built_in(100, 200, 500);
}

#[test]
#[ignore = "the literal algorithm takes seconds"]
fn random_techniques_follow_algorithm_1_on_up_to_200_by_500() {
    (0..60).for_each(|seed| check_random(10_000 + seed, 40, 130));
    (0..4).for_each(|seed| check_random(20_000 + seed, 200, 500));
}
