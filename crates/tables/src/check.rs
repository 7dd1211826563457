//! Faults in the tables themselves, each with inputs that show it.

use std::cell::Cell;
use std::ops::ControlFlow::{Break, Continue};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analysis::{Answer, Region, Set, Solver, uncovered};
use crate::evaluate::Fault;
use crate::model::Model;
use crate::table::{HitPolicy, Table};
use crate::value::Value;

/// The most gaps of a table that are reported, and the most pieces that are gathered to be joined into them.
const MOST_GAPS: usize = 1000;
const MOST_PIECES: usize = 20_000;

/// The looks at cubes that the search for a table's gaps may take.
const GAP_WORK: u64 = 100_000_000;

/// After so many faulty pairs in a table, each further rule is reported with only one rule that it overlaps.
const MOST_PAIRS: usize = 10_000;

/// The most rules that are named as masking one.
const MOST_MASKERS: usize = 8;

/// What is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    /// No rule matches some inputs.
    Gap,
    /// Two rules match the same inputs.
    Overlap,
    /// A rule matches only where others take precedence.
    Masked,
    /// No valid inputs match a rule.
    Unreachable,
    /// A rule leaves an output empty.
    MissingOutput,
    /// A rule gives a constant that its column does not allow.
    ForbiddenOutput,
    /// Something could be neither shown nor ruled out.
    Opaque,
}

/// Something about a table that its author should know.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Finding {
    /// What it is.
    pub kind: FindingKind,
    /// Whether it is a fault. Others are what the hit policy or a default provides for, such as overlaps under FIRST.
    #[serde(rename = "fault")]
    pub is_fault: bool,
    /// The table's name.
    pub table: String,
    /// The rules that it is about, counted from 1.
    pub rules: Vec<usize>,
    /// For a masked rule, some of the rules that mask it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<usize>,
    /// A sentence that says what is wrong.
    pub message: String,
    /// Where in the space of inputs it is, as tests; empty for everywhere.
    pub region: String,
    /// A record of inputs that show it; an empty one if there can be none.
    pub witness: Value,
}

impl Model {
    /// The findings of all tables, table by table and kind by kind.
    pub fn check(&self) -> Vec<Finding> {
        let solver = Solver::new(self, &self.partition);
        let origins = (0..self.tables().len()).into_group_map_by(|&table| self.tables()[table].origin);
        let of_written = |first: usize| {
            let copies = &origins[&self.tables()[first].origin];
            let findings = copies.iter().flat_map(|&index| Checker::new(self, &solver, index).check()).collect_vec();
            // A rule is dead only if it is so wherever its table is invoked.
            let is_about_death = |own: &&Finding| {
                own.rules.len() == 1 && !matches!(own.kind, FindingKind::MissingOutput | FindingKind::ForbiddenOutput)
            };
            let deaths = findings.iter().filter(is_about_death).counts_by(|own| own.rules[0]);
            let stands = |own: &Finding| !is_about_death(&own) || deaths[&own.rules[0]] == copies.len();
            let standing = findings.into_iter().filter(stands);
            let distinct = standing.unique_by(|own| {
                (own.kind, own.rules.clone(), if own.rules.is_empty() { own.region.clone() } else { String::new() })
            });
            distinct.sorted_by(|one, other| (one.kind, &one.rules).cmp(&(other.kind, &other.rules)))
        };
        self.written_tables().flat_map(of_written).collect()
    }
}

struct Checker<'c, 'm> {
    model: &'m Model,
    solver: &'c Solver<'m>,
    index: usize,
    table: &'m Table,
    base: Option<Region>,
    /// Where two shapes meet, and inputs that lie there. Tables may have thousands of rules of one shape.
    meetings: FxHashMap<(usize, usize), (String, Answer)>,
    findings: Vec<Finding>,
}

impl<'c, 'm> Checker<'c, 'm> {
    fn new(model: &'m Model, solver: &'c Solver<'m>, index: usize) -> Checker<'c, 'm> {
        let (table, base) = (&model.tables()[index], solver.base(index));
        Checker { model, solver, index, table, base, meetings: FxHashMap::default(), findings: Vec::new() }
    }

    fn check(mut self) -> Vec<Finding> {
        if let Some(base) = self.base.clone() {
            self.find_gaps(&base);
            self.find_overlaps(&base);
        }
        (0..self.table.rules.len()).for_each(|rule| self.check_rule(rule));
        self.findings
    }

    fn report(
        &mut self,
        kind: FindingKind,
        rules: &[usize],
        message: String,
        (region, answer): (String, Answer),
    ) -> &mut Finding {
        let witness = if let Answer::Found(inputs) = answer { inputs } else { Value::record([]) };
        let (table, rules) = (self.table.name.clone(), rules.iter().map(|rule| rule + 1).collect());
        self.findings.push(Finding { kind, is_fault: true, table, rules, by: Vec::new(), message, region, witness });
        self.findings.last_mut().expect("it has just been added")
    }

    fn locate(&self, region: &Region) -> (String, Answer) {
        let described = self.base.as_ref().map(|base| self.model.partition.describe(&self.model.graph, region, base));
        (described.unwrap_or_default(), self.solver.solve(region, &[]))
    }

    fn meeting(&mut self, rules: [usize; 2]) -> (String, Answer) {
        let frame = &self.model.partition.frames[self.index];
        let key = (frame.shape_of[rules[0]], frame.shape_of[rules[1]]);
        if !self.meetings.contains_key(&key) {
            let region =
                self.base.as_ref().and_then(|base| base.within(&frame.cube(rules[0]).and(frame.cube(rules[1]))));
            self.meetings
                .insert(key, region.map_or((String::new(), Answer::Impossible), |region| self.locate(&region)));
        }
        self.meetings[&key].clone()
    }

    fn find_gaps(&mut self, base: &Region) {
        let cubes = self.model.partition.frames[self.index].shapes.iter().map(|shape| base.trimmed(&shape.cube));
        let (cubes, mut pieces) = (cubes.collect_vec(), Vec::new());
        let end = uncovered(base, &cubes.iter().collect_vec(), &Cell::new(GAP_WORK), &mut |piece| {
            pieces.push(piece.clone());
            if pieces.len() < MOST_PIECES { Continue(()) } else { Break(Some(())) }
        });
        let is_fault = self.table.minds_gaps();
        let mut gaps = joined(pieces).into_iter();
        while self.findings.len() < MOST_GAPS
            && let Some(gap) = gaps.next()
        {
            let place = self.locate(&gap);
            let (kind, message) = match place.1 {
                Answer::Impossible => continue,
                Answer::Undecided => (FindingKind::Opaque, "no rule would match, but no such inputs were found"),
                Answer::Found(_) if self.table.has_default() => {
                    (FindingKind::Gap, "no rule matches, so the default applies")
                }
                Answer::Found(_) => (FindingKind::Gap, "no rule matches"),
            };
            self.report(kind, &[], message.to_owned(), place).is_fault = is_fault;
        }
        if end.is_break() || gaps.next().is_some() {
            let message = "the search for gaps has reached its limit, so there may be more".to_owned();
            self.report(FindingKind::Opaque, &[], message, (String::new(), Answer::Undecided)).is_fault = is_fault;
        }
    }

    /// Reports each pair that the hit policy forbids, and for each rule the first earlier one that it may overlap.
    fn find_overlaps(&mut self, base: &Region) {
        let frame = &self.model.partition.frames[self.index];
        let is_strict = matches!(self.table.policy, HitPolicy::Unique | HitPolicy::Any);
        let mut pairs = 0;
        for shape in frame.shapes.iter().filter(|shape| !shape.is_fallback) {
            let Some(region) = base.within(&shape.cube) else { continue };
            let last = shape.rules[shape.rules.len() - 1];
            let others =
                frame.meeting(&region).take_while(|other| other.rules[0] < last).filter(|other| !other.is_fallback);
            let others = others.take(if is_strict { usize::MAX } else { MOST_MASKERS }).collect_vec();
            for &rule in &shape.rules {
                let mut is_noted = false;
                for &other in others.iter().flat_map(|own| own.rules.iter().take_while(|&&other| other < rule)) {
                    let is_tolerated = frame.tolerates(rule, other);
                    if is_tolerated && is_noted || !self.report_overlap([other, rule], is_tolerated) {
                        continue;
                    }
                    (is_noted, pairs) = (true, pairs + usize::from(!is_tolerated));
                    if !is_strict || !is_tolerated && pairs > MOST_PAIRS {
                        break;
                    }
                }
            }
        }
    }

    /// Returns whether there was anything to report.
    fn report_overlap(&mut self, rules: [usize; 2], is_tolerated: bool) -> bool {
        let (place, [one, other]) = (self.meeting(rules), rules.map(|rule| rule + 1));
        match &place.1 {
            Answer::Found(inputs) => {
                let is_conflict =
                    |hit: &crate::Hit| hit.table == self.index && matches!(hit.fault, Some(Fault::Conflict(_)));
                let is_sure = self.model.partition.frames[self.index].is_exact;
                let is_fault = !is_tolerated && (is_sure || self.model.evaluate(inputs).hits.iter().any(is_conflict));
                let how = if is_fault && self.table.policy == HitPolicy::Any { ", with different outputs" } else { "" };
                self.report(FindingKind::Overlap, &rules, format!("rules {one} and {other} both match{how}"), place)
                    .is_fault = is_fault;
            }
            Answer::Undecided if !is_tolerated => {
                let message = format!("rules {one} and {other} would both match, but no such inputs were found");
                self.report(FindingKind::Opaque, &rules, message, place);
            }
            _ => return false,
        }
        true
    }

    fn check_rule(&mut self, rule: usize) {
        let (frame, number) = (&self.model.partition.frames[self.index], rule + 1);
        let region = self.base.as_ref().and_then(|base| base.within(frame.cube(rule)));
        // Under the other policies a rule that others cover is reported with its overlaps.
        let can_be_masked = matches!(self.table.policy, HitPolicy::First | HitPolicy::Priority)
            || self.table.rules[rule].is_fallback
            || self.table.rules[rule].yields;
        let mut blockers =
            region.iter().filter(|_| can_be_masked).flat_map(|own| frame.blockers(rule, own)).collect_vec();
        let sole =
            blockers.iter().copied().find(|&other| region.as_ref().is_some_and(|own| own.lies_in(frame.cube(other))));
        let firing = region
            .filter(|_| sole.is_none())
            .map_or(Answer::Impossible, |own| self.solver.solve(&own, &frame.cubes(&blockers)));
        if let Answer::Found(_) = firing {
            return self.check_outputs(rule, &firing);
        }
        let place = self.meeting([rule, rule]);
        if place.1 == Answer::Impossible {
            self.report(FindingKind::Unreachable, &[rule], format!("no valid inputs match rule {number}"), place);
        } else if firing == Answer::Undecided || !frame.is_exact || place.1 == Answer::Undecided && blockers.is_empty()
        {
            let message = format!("no inputs were found that fire rule {number}, though there may be some");
            self.report(FindingKind::Opaque, &[rule], message, (place.0, Answer::Undecided));
        } else {
            blockers = sole.map_or(blockers, |sole| vec![sole]);
            let by = blockers.iter().take(MOST_MASKERS).map(|other| other + 1).sorted().collect_vec();
            let more = if blockers.len() > by.len() { " and others" } else { "" };
            let winners = if by.len() == 1 {
                format!("rule {} takes", by[0])
            } else {
                format!("rules {}{more} take", by.iter().join(", "))
            };
            self.report(
                FindingKind::Masked,
                &[rule],
                format!("rule {number} never fires, as {winners} precedence"),
                place,
            )
            .by = by;
        }
    }

    fn check_outputs(&mut self, index: usize, firing: &Answer) {
        let (table, rule) = (self.table, &self.table.rules[index]);
        let missing = rule.outputs.iter().positions(Option::is_none).collect_vec();
        let kinds = [
            (FindingKind::MissingOutput, &missing, "gives no value for", !table.is_lenient),
            (FindingKind::ForbiddenOutput, &rule.forbidden_outputs, "gives a value that is not allowed for", true),
        ];
        for (kind, columns, what, is_fault) in kinds.into_iter().filter(|own| !own.1.is_empty()) {
            let names = columns.iter().map(|&column| format!("`{}`", table.outputs[column].name)).join(", ");
            let place = (self.meeting([index, index]).0, firing.clone());
            self.report(kind, &[index], format!("rule {} {what} {names}", index + 1), place).is_fault = is_fault;
        }
    }
}

/// Joins boxes that differ in one term only, until no two do.
fn joined(mut boxes: Vec<Region>) -> Vec<Region> {
    let Some(first) = boxes.first().cloned() else { return boxes };
    let varying = (0..first.0.len()).filter(|&term| boxes.iter().any(|own| own.0[term] != first.0[term])).collect_vec();
    loop {
        let count = boxes.len();
        for &term in varying.iter().rev() {
            // Separate stretches of the only input that varies are separate gaps to a reader.
            let touches = |one: &Set, other: &Set| varying.len() > 1 || one.or(other).runs().len() == 1;
            let order = |one: &Region, other: &Region| {
                (&one.0[..term], &one.0[term + 1..]).cmp(&(&other.0[..term], &other.0[term + 1..]))
            };
            boxes.sort_by(|one, other| order(one, other).then_with(|| one.0[term].cmp(&other.0[term])));
            boxes.dedup_by(|next, kept| {
                let joins = order(next, kept).is_eq() && touches(&next.0[term], &kept.0[term]);
                kept.0[term] = if joins { kept.0[term].or(&next.0[term]) } else { std::mem::take(&mut kept.0[term]) };
                joins
            });
        }
        if boxes.len() == count {
            return boxes;
        }
    }
}
