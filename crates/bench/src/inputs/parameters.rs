//! Models of parameters.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::index::sample;

use super::{escape_xml, random};

/// A parameter and one of its values.
type Setting = (usize, usize);

/// Parameters of mixed sizes, and constraints that each forbid two or three values together, as in the CASA models.
pub struct Parameters {
    /// How many values each has.
    pub sizes: Vec<usize>,
    forbidden: Vec<Vec<Setting>>,
}

impl Parameters {
    /// Each has from half of `values` to all of them. The test with every first value is valid.
    pub fn new(seed: u64, parameters: usize, values: usize, constraints: usize) -> Parameters {
        let random = &mut random(seed);
        let sizes = (0..parameters).map(|_| random.random_range((values / 2).max(2)..=values)).collect_vec();
        let forbid = |_| {
            let count = random.random_range(2..=3);
            let members = sample(random, parameters, count).into_iter().enumerate();
            members.map(|(place, at)| (at, random.random_range(usize::from(place == 0)..sizes[at]))).collect()
        };
        Parameters { forbidden: (0..constraints).map(forbid).collect(), sizes }
    }

    /// The values of all parameters, and those that the constraints name.
    pub fn mentions(&self) -> usize {
        self.sizes.iter().sum::<usize>() + self.forbidden.iter().map(Vec::len).sum::<usize>()
    }

    /// How many combinations of `strength` values there are, forbidden ones included.
    pub fn combinations(&self, strength: usize) -> usize {
        let mut counts = [vec![1], vec![0; strength]].concat();
        for size in &self.sizes {
            (1..=strength).rev().for_each(|joined| counts[joined] += counts[joined - 1] * size);
        }
        counts[strength]
    }

    /// Each parameter's line, from its name and its list of values.
    fn lines(&self, value: impl Fn(usize) -> String, line: impl Fn(String, Vec<String>) -> String) -> String {
        let sizes = self.sizes.iter().enumerate();
        sizes.map(|(at, &size)| line(format!("p{at}"), (0..size).map(&value).collect()) + "\n").collect()
    }

    /// In the syntax that TOML, sheets, ACTS, CTWedge and Python share.
    pub fn constraints(&self, quote: &str) -> impl Iterator<Item = String> {
        self.forbidden.iter().map(move |settings| {
            let premise = settings[1..].iter().map(|(at, value)| format!("p{at} == {quote}v{value}{quote}"));
            format!("{} => p{} != {quote}v{}{quote}", { premise }.join(" && "), settings[0].0, settings[0].1)
        })
    }

    /// As a PICT model.
    pub fn pict(&self) -> String {
        let constraint = |settings: &Vec<Setting>| {
            let premise = settings[1..].iter().map(|(at, value)| format!("[p{at}] = \"v{value}\"")).join(" AND ");
            format!("IF {premise} THEN [p{}] <> \"v{}\";\n", settings[0].0, settings[0].1)
        };
        self.lines(word, |name, values| format!("{name}: {}", values.join(", ")))
            + &self.forbidden.iter().map(constraint).join("")
    }

    /// As a TOML model.
    pub fn toml(&self) -> String {
        let constraints = self.constraints("\"").map(|own| format!("  '{own}',\n")).join("");
        let parameters = self.lines(word, |name, values| format!("{name} = {values:?}"));
        format!("constraints = [\n{constraints}]\n\n[parameters]\n{parameters}")
    }

    /// As ACTS text.
    pub fn acts(&self) -> String {
        let parameters = self.lines(word, |name, values| format!("{name} (enum) : {}", values.join(", ")));
        format!("[System]\nName: m\n\n[Parameter]\n{parameters}\n[Constraint]\n{}\n", self.constraints("\"").join("\n"))
    }

    /// As ACTS XML.
    pub fn acts_xml(&self) -> String {
        let parameters = self.lines(
            |value| format!("<value>v{value}</value>"),
            |name, values| {
                format!("<Parameter name='{name}' type='1'><values>{}</values></Parameter>", values.concat())
            },
        );
        let constraints = self.constraints("\"").map(|own| format!("<Constraint text='{}'/>", escape_xml(&own)));
        let constraints = { constraints }.join("\n");
        format!(
            "<System name='m'><Parameters>{parameters}</Parameters><Constraints>{constraints}</Constraints></System>"
        )
    }

    /// As a CTWedge model.
    pub fn ctwedge(&self) -> String {
        let parameters = self.lines(word, |name, values| format!("{name}: {{{}}}", values.join(", ")));
        let constraints = self.constraints("").map(|own| format!("# {own} #\n")).join("");
        format!("Model m\nParameters:\n{parameters}Constraints:\n{constraints}")
    }

    /// As a sheet, with the constraints below the values.
    pub fn csv(&self) -> String {
        let cell = |value: usize, size: usize| if value < size { word(value) } else { String::new() };
        let rows = (0..self.sizes.iter().copied().max().unwrap_or(0))
            .map(|value| self.sizes.iter().map(|&size| cell(value, size)).join(",") + "\n");
        let header = (0..self.sizes.len()).map(|at| format!("p{at}")).join(",");
        format!("{header}\n{}Constraints\n{}\n", { rows }.join(""), self.constraints("").join("\n"))
    }

    /// As CASA's model and its constraints.
    pub fn casa(&self) -> [String; 2] {
        let firsts = self.sizes.iter().scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect_vec();
        let clause = |settings: &Vec<Setting>| {
            let terms = settings.iter().map(|(at, value)| format!("- {}", firsts[*at] + value)).join(" ");
            format!("{}\n{terms}\n", settings.len())
        };
        [
            format!("2\n{}\n{}\n", self.sizes.len(), self.sizes.iter().join(" ")),
            format!("{}\n{}", self.forbidden.len(), self.forbidden.iter().map(clause).join("")),
        ]
    }

    /// As DIMACS, which needs every parameter to have two values.
    pub fn dimacs(&self) -> String {
        let literal = |&(at, value): &Setting| format!("{}{} ", ["", "-"][value], at + 1);
        let clauses = self.forbidden.iter().map(|settings| settings.iter().map(literal).join("") + "0\n").join("");
        format!("p cnf {} {}\n{clauses}", self.sizes.len(), self.forbidden.len())
    }
}

fn word(value: usize) -> String {
    format!("v{value}")
}
