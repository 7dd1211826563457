//! How soon tests cover a model, or find faults.

use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Drawing;
use crate::frame::data;
use crate::markdown::prose;
use crate::plot::{self, Tick};
use crate::wording::{counted, number, printable};

/// The shares for which a page says how many tests they take.
const MILESTONES: [u64; 5] = [50, 80, 90, 95, 100];

/// How many kinds of stroke the style has.
const STROKES: usize = 6;

/// Rising lines in one chart. The slider reads the first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curves {
    /// The heading.
    pub title: String,
    /// A sentence above the chart.
    pub note: String,
    /// What is counted, such as `pair`.
    pub noun: String,
    /// How many of them there are.
    pub total: u64,
    /// Whether the counts mean nothing but as shares of that total.
    #[serde(rename = "shares")]
    pub has_only_shares: bool,
    /// How many tests lie along the chart. Without, it goes by the share of the time, from 0 to 1.
    pub tests: Option<usize>,
    /// How long each test of the first line takes, if that is known.
    pub seconds: Vec<f32>,
    /// The lines.
    pub lines: Vec<Line>,
}

/// One order of the tests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// What the legend calls it.
    pub name: String,
    /// How far along the chart it rises, and to what.
    pub points: Vec<[f64; 2]>,
}

impl Line {
    /// The line of tests that each add so much.
    pub fn of_gains(name: &str, gains: impl IntoIterator<Item = u64>) -> Line {
        let mut sum = 0;
        let rise = |(gain, tests): (u64, u32)| {
            sum += gain;
            (gain > 0).then_some([f64::from(tests), sum as f64])
        };
        Line { name: name.to_owned(), points: gains.into_iter().zip(1..).filter_map(rise).collect() }
    }

    /// The line of things that are each first met by the test with such a number, from 1.
    pub fn of_firsts(name: &str, tests: impl Iterator<Item = usize>) -> Line {
        let points = tests.sorted().zip(1..).map(|(test, sum): (usize, u32)| [test as f64, f64::from(sum)]);
        let points = points.coalesce(|one, other| if one[0] == other[0] { Ok(other) } else { Err((one, other)) });
        Line { name: name.to_owned(), points: points.collect() }
    }

    fn first_at(&self, height: f64) -> Option<f64> {
        self.points.iter().find(|point| point[1] >= height).map(|point| point[0])
    }
}

impl Curves {
    /// Lines over so many `tests`, which could reach `total`.
    pub fn over_tests(title: &str, noun: &str, total: u64, lines: Vec<Line>, tests: usize) -> Curves {
        Curves { title: title.to_owned(), noun: noun.to_owned(), total, tests: Some(tests), lines, ..Curves::default() }
    }

    /// Each share that the first line reaches, with the tests that it takes. Of shares that take the same, the largest.
    fn milestones(&self) -> Vec<(u64, u64)> {
        let line = self.lines.first().filter(|_| self.tests.is_some());
        let taken = |percent: u64| Some((percent, line?.first_at(self.total as f64 * percent as f64 / 100.0)? as u64));
        let reached = MILESTONES.into_iter().filter_map(taken);
        reached.coalesce(|one, other| if one.1 == other.1 { Ok(other) } else { Err((one, other)) }).collect()
    }

    /// A line that does nearly all its rising at once would be no more than a corner.
    fn is_logarithmic(&self) -> bool {
        let knee = self.lines.first().and_then(|line| line.first_at(line.points.last()?[1] * 0.9));
        self.tests.zip(knee).is_some_and(|(tests, knee)| tests > 200 && knee * 20.0 < tests as f64)
    }

    fn chart(&self) -> Markup {
        let (end, is_logarithmic) = (self.tests.map_or(1.0, |tests| tests as f64), self.is_logarithmic());
        let place = |x: f64| if is_logarithmic { x.ln_1p() / end.ln_1p() } else { x / end };
        let percents = || (0..=4).map(|at| (f64::from(at) / 4.0, format!("{}%", at * 25))).collect_vec();
        let tick = |tests: f64| (place(tests), number(tests as u64));
        let across: Vec<Tick> = match self.tests {
            None => percents(),
            Some(_) if is_logarithmic => (0..7).map(|at| 10_f64.powi(at)).filter(|&own| own <= end).map(tick).collect(),
            Some(_) => plot::round_numbers(end, 1.0).into_iter().map(tick).collect(),
        };
        let outline = |line: &Line| {
            let mut corners = vec![[0.0, 0.0]];
            for &[x, y] in &line.points {
                // The line is level until the test that raises it.
                corners.extend(self.tests.map(|_| [x - 1.0, corners[corners.len() - 1][1]]));
                corners.push([x, y]);
            }
            corners.push([end, corners[corners.len() - 1][1]]);
            plot::points(corners.into_iter().map(|[x, y]| [place(x), y / self.total as f64]))
        };
        let shapes = html! {
            @for (at, line) in self.lines.iter().enumerate().rev() {
                @let outline = outline(line);
                @if at == 0 { polygon.under points={ (outline) " " (plot::points([[1.0, 0.0]])) } {} }
                polyline class={ "line-" (at % STROKES) } points=(outline) {}
            }
        };
        let description = format!("{}: the share of all {}s so far", self.title, self.noun);
        html! {
            (plot::chart(&description, &across, &percents(), shapes))
            p.axis {
                (if self.tests.is_some() { "tests run" } else { "share of the time" })
                @if is_logarithmic { ", on a logarithmic scale" }
            }
        }
    }
}

impl Drawing for Curves {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn is_empty(&self) -> bool {
        self.total == 0 || self.lines.is_empty() || self.tests == Some(0)
    }

    fn html(&self) -> Markup {
        html! {
            @if !self.note.is_empty() { p.note { (self.note) } }
            .panel.curves[self.tests.is_some()] {
                (self.chart())
                @if self.lines.len() > 1 {
                    ul.legend {
                        @for (at, line) in self.lines.iter().enumerate() {
                            li {
                                svg.stroke aria-hidden="true" { path class={ "line-" (at % STROKES) } d="M0 5h28" {} }
                                (printable(&line.name)) " " b data-line {}
                            }
                        }
                    }
                }
                @if self.tests.is_some() {
                    p.milestones {
                        @for (percent, tests) in self.milestones() {
                            button type="button" data-stop=(tests) {
                                b { (percent) "%" } " after " (counted(tests, "test"))
                            }
                        }
                    }
                    (data(&json!({"curves": self, "logarithmic": self.is_logarithmic()})))
                }
            }
        }
    }

    fn markdown(&self) -> Vec<String> {
        let milestone = |(percent, tests): (u64, u64)| format!("{percent}% after {}", counted(tests, "test"));
        let milestones = self.milestones().into_iter().map(milestone).join(", ");
        let name =
            self.lines.first().filter(|_| self.lines.len() > 1).map(|line| format!(", by {}", prose(&line.name)));
        let of = if self.has_only_shares { "all".to_owned() } else { counted(self.total, &prose(&self.noun)) };
        let line = format!("**{}** (of {of}{}): {milestones}.", prose(self.title.trim()), name.unwrap_or_default());
        if milestones.is_empty() { Vec::new() } else { vec![line] }
    }
}
