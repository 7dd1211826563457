//! Decision tables.

use fewest_sampling::{Method, Points, Sequence, share_of};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::index::sample;
use serde_json::{Value as Json, json};

use super::{escape_xml, random};

const SIDE: u64 = 1000;

/// A table with one output, the rule's number.
pub struct Table {
    /// Whether the first rule that matches wins, or only one may.
    is_first: bool,
    /// Each input's allowed values, if it has any.
    inputs: Vec<String>,
    /// Cells that mean the same in FEEL and in ZEN. An empty one allows anything.
    rules: Vec<Vec<String>>,
}

impl Table {
    /// Cuts a box again and again. Then one rule in 800 is left out, and as many are widened into others.
    pub fn tiling(seed: u64, rules: usize, inputs: usize) -> Table {
        let faults = rules.div_ceil(800);
        let mut sequence = Sequence::new(Points::scrambled(Method::Random, seed), 3).expect("three are few");
        let (mut boxes, mut point) = (vec![vec![(0, SIDE); inputs]], [0.0; 3]);
        while boxes.len() < rules + faults {
            sequence.fill(&mut point);
            let [at, input] =
                [(point[0], boxes.len()), (point[1], inputs)].map(|(share, all)| share_of(share, all as u64) as usize);
            let (mut upper, (low, high)) = (boxes[at].clone(), boxes[at][input]);
            if high - low > 1 {
                let cut = low + 1 + share_of(point[2], high - low - 1);
                (boxes[at][input].1, upper[input].0) = (cut, cut);
                boxes.push(upper);
            }
        }
        boxes.truncate(rules);
        let widened = boxes.iter_mut().step_by(rules / faults);
        widened.filter_map(|own| own.iter_mut().find(|side| side.1 < SIDE)).for_each(|side| side.1 += 1);
        let cells = |sides: &Vec<(u64, u64)>| sides.iter().map(|(low, high)| format!("[{low}..{high})")).collect();
        Table {
            is_first: false,
            inputs: vec![format!("[0..{SIDE})"); inputs],
            rules: boxes.iter().map(cells).collect(),
        }
    }

    /// A list of special cases, of which the first that matches wins. Each asks about three to five inputs, which are
    /// codes and amounts in turn.
    pub fn cases(seed: u64, rules: usize, inputs: usize) -> Table {
        let random = &mut random(seed);
        let rule = |_| {
            let (mut cells, asked) = (vec![String::new(); inputs], random.random_range(3..=5));
            for input in sample(random, inputs, asked.min(inputs)) {
                let low = 10 * random.random_range(0..SIDE / 10);
                cells[input] = match input % 2 {
                    0 => format!("\"c{}\"", random.random_range(0..30)),
                    _ => format!("[{low}..{})", low + 10 * random.random_range(1..20)),
                };
            }
            cells
        };
        Table { is_first: true, inputs: vec![String::new(); inputs], rules: (0..rules).map(rule).collect() }
    }

    /// As a sheet.
    pub fn csv(&self) -> String {
        let heading = |(allowed, at): (&String, usize)| match allowed.is_empty() {
            true => format!("x{at}"),
            false => format!("x{at}: {allowed}"),
        };
        let cell = |text: &String| if text.is_empty() { "-".to_owned() } else { text.replace('"', "") };
        let rules = self.rules.iter().zip(1..).map(|(own, at)| format!("{},{at}\n", own.iter().map(cell).join(",")));
        let policy = if self.is_first { "Hit policy: first\n" } else { "" };
        format!("{policy}{},out: result\n{}", self.inputs.iter().zip(1..).map(heading).join(","), { rules }.join(""))
    }

    /// As DMN.
    pub fn dmn(&self) -> String {
        let input = |(allowed, at): (&String, usize)| {
            let values =
                if allowed.is_empty() { "" } else { &format!("<inputValues><text>{allowed}</text></inputValues>") };
            format!("<input><inputExpression><text>x{at}</text></inputExpression>{values}</input>\n")
        };
        let rule = |(cells, at): (&Vec<String>, usize)| {
            let cells = cells.iter().map(|cell| format!("<inputEntry><text>{}</text></inputEntry>", escape_xml(cell)));
            format!("<rule>{}<outputEntry><text>{at}</text></outputEntry></rule>\n", { cells }.join(""))
        };
        format!(
            "<definitions xmlns='https://www.omg.org/spec/DMN/20230324/MODEL/' name='t' namespace='urn:t'>\n\
             <decision id='result' name='result'><decisionTable hitPolicy='{}'>\n{}<output/>\n{}\
             </decisionTable></decision></definitions>\n",
            if self.is_first { "FIRST" } else { "UNIQUE" },
            self.inputs.iter().zip(1..).map(input).join(""),
            self.rules.iter().zip(1..).map(rule).join(""),
        )
    }

    /// As JDM, in which the first rule always wins and any value is allowed.
    pub fn jdm(&self) -> String {
        let column = |name: String| json!({"id": name, "name": name, "field": name});
        let rule = |(cells, at): (&Vec<String>, usize)| -> Json {
            let cells = cells.iter().zip(1..).map(|(cell, input)| (format!("x{input}"), cell.clone()));
            cells.chain([("_id".to_owned(), format!("r{at}")), ("result".to_owned(), at.to_string())]).collect()
        };
        let content = json!({
            "hitPolicy": "first",
            "inputs": (1..=self.inputs.len()).map(|at| column(format!("x{at}"))).collect_vec(),
            "outputs": [column("result".to_owned())],
            "rules": self.rules.iter().zip(1..).map(rule).collect_vec(),
        });
        let nodes = json!([
            {"id": "in", "name": "Request", "type": "inputNode"},
            {"id": "t", "name": "t", "type": "decisionTableNode", "content": content},
            {"id": "out", "name": "Response", "type": "outputNode"},
        ]);
        let edges = [("in", "t"), ("t", "out")].map(|(from, to)| json!({"id": from, "sourceId": from, "targetId": to}));
        json!({"nodes": nodes, "edges": edges}).to_string()
    }
}
