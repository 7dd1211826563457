//! Gives each name of a technique its meaning in the evidence.

use std::borrow::Cow;
use std::collections::BTreeMap;

use fewest_model::Diagnostic;
use itertools::Itertools;

use super::plan::{Group, Plan, Role, Slot, State};
use super::values::{Domain, Store};
use crate::evidence::Input;
use crate::formula::{Formula, Name};
use crate::matrix::first_equals;
use crate::technique::{self, Text, Written};
use crate::{COVERED, Evidence, FAULTS, Matrix, Technique};

/// Inputs that follow from [`COVERED`] alone.
const DERIVED: [&str; 5] = ["tests", "elements", "blocks", "twins", "holders"];

/// The inputs that built-in techniques use, and where they come from.
const SOURCES: [(&[&str], &str); 6] = [
    (&[COVERED, "elements", "blocks", "twins", "holders"], "give per-test coverage as an input"),
    (&[FAULTS], "give the faults that each test reveals with --faults"),
    (
        &["changed", "beside_change", "in_changed_file"],
        "give a change with --diff, or a column of this name with --data",
    ),
    (&["cost", "failures", "risk", "runs"], "give past runs with --history, or a column of this name with --data"),
    (&["fep"], "give a table with the columns test, element and fep with --data"),
    (&["fault_index", "criticality"], "give a table with a column `element` and one of this name with --data"),
];

/// The part of a technique that a formula stands in, which settles what it may name.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Start,
    AwardGroup,
    Award,
    UpdateGroup,
    Update,
}

struct Binder<'a> {
    technique: &'a Technique,
    evidence: &'a Evidence,
    plan: Plan<'a>,
    domain_names: Vec<String>,
    /// By name, and by whether it is the picked test's value.
    slots: BTreeMap<(String, bool), usize>,
    /// For each column of [`COVERED`], how many equal it.
    twins: Option<Vec<f64>>,
}

pub(super) fn bind<'a>(technique: &'a Technique, evidence: &'a Evidence) -> Result<Plan<'a>, Diagnostic> {
    let plan = Plan::new(technique, evidence.tests());
    let mut binder =
        Binder { technique, evidence, plan, domain_names: Vec::new(), slots: BTreeMap::new(), twins: None };
    binder.add("picked", Role::HasPicked, None, Store::Same(0.0));
    let states: Vec<_> = technique.states.iter().map(|state| binder.declare(state)).try_collect()?;
    let [award_groups, update_groups] =
        [(&technique.award_groups, Role::AwardGroup), (&technique.update_groups, Role::UpdateGroup)].map(
            |(groups, role)| {
                groups.iter().map(|group| binder.add(&group.name.content, role, None, Store::Same(0.0))).collect_vec()
            },
        );
    for (state, slot) in technique.states.iter().zip(states) {
        let state = binder.state(state, slot)?;
        binder.plan.states.push(state);
    }
    for (group, slot) in technique.award_groups.iter().zip(award_groups) {
        let group = binder.group(group, slot, Place::AwardGroup)?;
        binder.plan.award_groups.push(group);
    }
    for (group, slot) in technique.update_groups.iter().zip(update_groups) {
        let group = binder.group(group, slot, Place::UpdateGroup)?;
        binder.plan.update_groups.push(group);
    }
    let mut free = |written: &Written| binder.formula(written, Place::Award, &mut Some(None), &[]);
    let award = technique.award.iter().map(|part| free(&part.value)).try_collect()?;
    let nil = technique.nil.as_ref().map_or(Ok(Formula::Number(0.0)), &mut free)?;
    let quoted = technique.award.iter().flat_map(|part| part.why.iter().flatten()).filter_map(|piece| piece.1.as_ref());
    let quoted = quoted.map(free).try_collect()?;
    Ok(Plan { award, nil, quoted, ..binder.plan })
}

impl<'a> Binder<'a> {
    fn add(&mut self, name: &str, role: Role, domain: Option<usize>, store: Store) -> usize {
        let by_test = matches!(store, Store::PerTest(_) | Store::PerCell(_) | Store::Ones);
        self.slots.insert((name.to_owned(), matches!(role, Role::OfPick(_))), self.plan.slots.len());
        self.plan.slots.push(Slot { role, by_test, domain });
        self.plan.stores.push(store);
        self.plan.slots.len() - 1
    }

    /// The domain of the matrix called `name`. An optional matrix that is missing has no columns.
    fn domain(&mut self, name: &str) -> Option<usize> {
        if let Some(known) = self.domain_names.iter().position(|own| own == name) {
            return Some(known);
        }
        let may_lack = self.technique.optional.contains_key(name) && [COVERED, FAULTS].contains(&name);
        let empty = || may_lack.then(|| Cow::Owned(Matrix::new(self.evidence.tests(), 0)));
        self.plan.domains.push(Domain::new(self.evidence.matrix(name).map(Cow::Borrowed).or_else(empty)?));
        self.domain_names.push(name.to_owned());
        Some(self.plan.domains.len() - 1)
    }

    fn declare(&mut self, state: &technique::State) -> Result<usize, Diagnostic> {
        let domain = state
            .over
            .as_ref()
            .map(|over| self.domain(over).ok_or_else(|| self.missing(over, &state.name, 0..state.name.content.len())));
        Ok(self.add(&state.name.content, Role::State, domain.transpose()?, Store::Same(0.0)))
    }

    fn state(&mut self, state: &technique::State, slot: usize) -> Result<State, Diagnostic> {
        let domain = &mut Some(self.plan.slots[slot].domain);
        let start = self.formula(&state.start, Place::Start, domain, &[])?;
        let Some(update) = &state.update else { return Ok(State { slot, start, next: Formula::Variable(slot) }) };
        let old = ("old", Formula::Variable(slot));
        let mut next = self.formula(update, Place::Update, domain, std::slice::from_ref(&old))?;
        if let Some(apply) = &state.apply {
            next = self.formula(apply, Place::Update, domain, &[old, ("new", next)])?;
        }
        Ok(State { slot, start, next })
    }

    fn group(&mut self, group: &'a technique::Group, slot: usize, place: Place) -> Result<Group<'a>, Diagnostic> {
        let mut domain = None;
        let term = self.formula(&group.combine, place, &mut domain, &[])?;
        let names = group.combine.formula.variables();
        let lacks_one = names.iter().any(|name| self.technique.optional.contains_key(&name.text));
        let domain = domain.flatten().or_else(|| lacks_one.then(|| self.domain(COVERED))?).ok_or_else(|| {
            let error = group.combine.text.error("a group combines vectors, but this names none");
            error.with_help("a free element can stand in `combine` of `[award]` without a group")
        })?;
        Ok(Group { slot, domain, term, condense: &group.condense })
    }

    /// Binds a formula whose vectors must all lie in `domain`: any one if that is still `None`, and none if it is
    /// `Some(None)`.
    fn formula(
        &mut self,
        written: &Written,
        place: Place,
        domain: &mut Option<Option<usize>>,
        own: &[(&str, Formula)],
    ) -> Result<Formula, Diagnostic> {
        let mut bound = Vec::new();
        for name in written.formula.variables() {
            if let Some((_, formula)) = own.iter().find(|(word, _)| *word == name.text && !name.of_pick) {
                bound.push(formula.clone());
                continue;
            }
            let slot = self.slot(name, &written.text)?;
            let error = |message: String| written.text.error_at(name.span.clone(), message);
            if let Some(flaw) = misplaced(self.plan.slots[slot].role, place) {
                return Err(error(flaw.to_owned()));
            }
            match (*domain, self.plan.slots[slot].domain) {
                (_, None) => {}
                (None, found) => *domain = Some(found),
                (Some(None), Some(_)) => {
                    let error = error(format!("`{}` is a vector, but one number is needed here", name.text));
                    return Err(error.with_help("condense it in a group, and name the group here"));
                }
                (Some(Some(wanted)), Some(found)) if wanted != found => {
                    let [wanted, found] = [wanted, found].map(|domain| &self.domain_names[domain]);
                    return Err(error(format!("`{}` follows the columns of `{found}`, not of `{wanted}`", name.text)));
                }
                _ => {}
            }
            bound.push(Formula::Variable(slot));
        }
        let mut bound = bound.into_iter();
        Ok(written.formula.replace(&mut |_| bound.next().expect("one for each variable")))
    }

    fn slot(&mut self, name: &Name, text: &Text) -> Result<usize, Diagnostic> {
        if let Some(&slot) = self.slots.get(&(name.text.clone(), name.of_pick)) {
            return Ok(slot);
        }
        if name.of_pick {
            let of = self.slot(&Name { of_pick: false, ..name.clone() }, text)?;
            if !matches!(self.plan.slots[of].role, Role::Input | Role::State) {
                return Err(text.error_at(name.span.clone(), "`picked.` goes before a vector or a free element"));
            }
            return Ok(self.add(&name.text, Role::OfPick(of), self.plan.slots[of].domain, Store::Same(0.0)));
        }
        let (domain, store) =
            self.input(&name.text).ok_or_else(|| self.missing(&name.text, text, name.span.clone()))?;
        Ok(self.add(&name.text, Role::Input, domain, store))
    }

    fn input(&mut self, name: &str) -> Option<(Option<usize>, Store)> {
        Some(match self.evidence.inputs.get(name) {
            Some(Input::Constant(value)) => (None, Store::Same(*value)),
            Some(Input::PerTest(values)) => (None, Store::PerTest(values.clone())),
            Some(Input::PerColumn(over, values)) => (self.domain(over), Store::PerColumn(values.clone())),
            Some(Input::PerCell(over, values)) => (self.domain(over), Store::PerCell(values.clone())),
            None => match self.domain(name) {
                Some(domain) => (Some(domain), Store::Ones),
                None => {
                    self.derived(name).or_else(|| Some((None, Store::Same(*self.technique.optional.get(name)?))))?
                }
            },
        })
    }

    fn derived(&mut self, name: &str) -> Option<(Option<usize>, Store)> {
        if name == "tests" {
            return Some((None, Store::Same(self.evidence.tests() as f64)));
        }
        let domain = DERIVED.contains(&name).then(|| self.domain(COVERED))??;
        let matrix = &self.plan.domains[domain].matrix;
        Some(match name {
            "elements" => (None, Store::Same(matrix.columns() as f64)),
            "holders" => (Some(domain), Store::PerColumn(matrix.holders().into_iter().map(f64::from).collect())),
            _ => {
                let twins = self.twins.get_or_insert_with(|| twins(matrix));
                match name {
                    "twins" => (Some(domain), Store::PerColumn(twins.clone())),
                    _ => (None, Store::Same(twins.iter().map(|count| count.recip()).sum::<f64>().round())),
                }
            }
        })
    }

    fn missing(&self, name: &str, text: &Text, span: fewest_model::Span) -> Diagnostic {
        if let Some((_, source)) = SOURCES.iter().find(|(names, _)| names.contains(&name)) {
            return text
                .error_at(span, format!("this technique needs `{name}`, which no input gives"))
                .with_help(*source);
        }
        let given = self.evidence.matrices.keys().chain(self.evidence.inputs.keys());
        let known = self.slots.keys().map(|(own, _)| own).chain(given).map(String::as_str).chain(DERIVED).unique();
        text.error_at(span, format!("nothing is called `{name}`")).with_nearest(name, known)
    }
}

/// Why something of this role cannot stand in `place`, if it cannot.
fn misplaced(role: Role, place: Place) -> Option<&'static str> {
    match (role, place) {
        (Role::Input, _) => None,
        (_, Place::Start) => Some("`start` can name only inputs"),
        (Role::State, _) | (Role::AwardGroup, Place::Award) | (Role::UpdateGroup, Place::Update) => None,
        (Role::HasPicked | Role::OfPick(_), Place::Update | Place::UpdateGroup) => None,
        (Role::HasPicked | Role::OfPick(_), _) => Some("only an update knows the picked test"),
        (Role::AwardGroup, _) => Some("a group of the award can stand only in `combine` and `nil` of `[award]`"),
        (Role::UpdateGroup, _) => Some("a group of the update can stand only in `update` and `apply`"),
    }
}

fn twins(matrix: &Matrix) -> Vec<f64> {
    let firsts = first_equals(&matrix.fingerprints());
    let mut counts = vec![0.0; firsts.len()];
    firsts.iter().for_each(|&first| counts[first as usize] += 1.0);
    firsts.iter().map(|&first| counts[first as usize]).collect()
}
