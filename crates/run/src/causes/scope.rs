//! Tests whether a cause holds in other rows, and finds what cures it.

use fewest_model::Row;
use itertools::Itertools;

use super::moves::ban;
use super::{Finder, Lead, Purpose, Setting, Step, Trials, holds};
use crate::Outcome;

/// How many cures of one cause are shrunk, not counting the defaults that it needs.
const MOST_CURES: usize = 2;

/// Where a cause holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    /// Settings of the cause's row whose every alternative cures it.
    pub needs: Vec<Setting>,
    /// For each need, the value that first showed it.
    hints: Vec<Setting>,
    /// Other combinations that cure it.
    pub unless: Vec<Vec<Setting>>,
    /// Whether it has run beside every value that can stand with it and with no other cause.
    pub is_complete: bool,
}

impl Lead {
    /// Whether `row` holds it with all that it needs.
    fn is_wholly_in(&self, row: &Row) -> bool {
        self.is_in(row) && self.scope.iter().all(|scope| holds(row, &scope.needs))
    }
}

impl<T: Trials> Finder<'_, T> {
    /// The scope of `lead` in the light of every row.
    ///
    /// A need is shown in the lead's own row. If another row fails without it, and for no other cause, it is not
    /// necessary, and only the cure remains.
    pub(super) fn scope_of(&self, lead: &Lead) -> Scope {
        let mut scope = lead.scope.clone().unwrap_or_default();
        let is_explained =
            |row: &Row| self.leads.iter().any(|own| own.outcome == lead.outcome && own.is_wholly_in(row));
        let strays = self.evidence.failing(&lead.outcome).filter(|row| lead.is_in(row) && !is_explained(row));
        for row in strays {
            for (parameter, _) in scope.needs.extract_if(.., |need| !holds(row, &[*need])) {
                scope.unless.extend(scope.hints.iter().filter(|hint| hint.0 == parameter).map(|&hint| vec![hint]));
            }
        }
        scope
    }

    /// Finds the scope of a lead that has none.
    pub(super) fn find_a_scope(&mut self) -> Step<bool, T> {
        let Some(at) = self.leads.iter().position(|lead| lead.scope.is_none()) else { return Ok(false) };
        let (lead, mut scope, mut cures) = (self.leads[at].clone(), Scope::default(), Vec::new());
        let mut settled = Vec::new();
        loop {
            let is_news = |row: &&Row| {
                holds(row, &lead.settings)
                    && !settled.contains(*row)
                    && !cures.iter().any(|cure: &Vec<_>| holds(row, cure))
            };
            let news = self.evidence.passing().filter(is_news).min_by_key(|row| self.moves.settings_of(row).len());
            if let Some(row) = news.cloned() {
                if scope.unless.len() >= MOST_CURES {
                    break;
                }
                let (cure, _) = self.least_of(&row, &lead.settings, Purpose::Confirm)?;
                settled.push(row);
                self.classify(&lead, cure, &mut scope, &mut cures)?;
            } else if !self.try_beside_others(&lead, &cures)? {
                scope.is_complete = self.moves.has_all_options();
                break;
            }
        }
        self.leads[at].scope = Some(scope);
        Ok(true)
    }

    /// A cure by one value shows a need if every other value of that parameter cures too.
    fn classify(
        &mut self,
        lead: &Lead,
        cure: Vec<Setting>,
        scope: &mut Scope,
        cures: &mut Vec<Vec<Setting>>,
    ) -> Step<(), T> {
        if let [hint @ (parameter, _)] = cure[..] {
            let alternatives = self.moves.options().into_iter().filter(|option| option.0 == parameter).collect_vec();
            let mut is_needed = true;
            for &alternative in &alternatives {
                let Some(row) = self.moves.row_with(&[&lead.settings[..], &[alternative]].concat()) else { continue };
                is_needed = self.outcome_of(&row, Purpose::Confirm)? == Outcome::Pass;
                if !is_needed {
                    break;
                }
            }
            if is_needed && !scope.needs.iter().any(|need| need.0 == parameter) {
                scope.needs.push((parameter, lead.row[parameter]));
                scope.hints.push(hint);
                cures.extend(alternatives.into_iter().map(|alternative| vec![alternative]));
                return Ok(());
            }
        }
        if !cure.is_empty() {
            scope.unless.push(cure.clone());
            cures.push(cure);
        }
        Ok(())
    }

    /// Runs the lead beside each value that it has not yet failed with, away from other leads and known cures.
    fn try_beside_others(&mut self, lead: &Lead, cures: &[Vec<Setting>]) -> Step<bool, T> {
        let others = self.leads.iter().filter(|other| !other.is_in(&lead.row)).collect_vec();
        let is_apart =
            |row: &Row| !others.iter().any(|other| other.is_in(row)) && !cures.iter().any(|cure| holds(row, cure));
        let is_witness = |row: &&Row| holds(row, &lead.settings) && is_apart(row);
        let witnesses = self.evidence.all().map(|seen| seen.0).filter(is_witness).collect_vec();
        let is_open = |option: &Setting| {
            lead.settings.iter().all(|own| own.0 != option.0) && !witnesses.iter().any(|row| holds(row, &[*option]))
        };
        let open = self.moves.options().into_iter().filter(is_open);
        let wanted = open.map(|option| [&lead.settings[..], &[option]].concat()).collect_vec();
        let bans = others.into_iter().map(Lead::ban).chain(cures.iter().map(|cure| ban(cure)));
        let rows = self.moves.avoiding(bans).pack(&wanted).into_iter().map(|packed| packed.0);
        self.run_new(rows.collect_vec(), Purpose::Confirm)
    }
}
