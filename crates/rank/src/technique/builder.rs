//! Puts a technique together, in Rust or for a file, and checks all that can be checked without evidence.

use std::collections::BTreeMap;
use std::sync::Arc;

use fewest_model::Diagnostic;

use super::{Best, Condense, Group, Level, Part, State, Technique, Text, Written};
use crate::formula::{Function, parse};

/// Words that formulas give a meaning of their own.
const RESERVED: [&str; 5] = ["picked", "old", "and", "or", "not"];

/// Keeps the analysis of a technique quick.
const MOST_NAMES: usize = 100;

/// Makes a [`Technique`] in Rust. Formulas are those of technique files, and may call functions in Rust.
///
/// ```
/// use fewest_rank::{Condense, Evidence, Matrix, Technique, order};
///
/// let technique = Technique::builder()
///     .function("fade", |x| x[0] * x[0] / 2.0)
///     .vector("worth", "covered", "1", "if(picked.covered, fade(worth), worth)")
///     .award_group("gain", "covered * worth", Condense::Sum)
///     .award("gain")
///     .build()?;
/// let evidence = Evidence::of_coverage(Matrix::of_rows([vec![0, 1, 2], vec![0, 1, 2, 3], vec![4, 5]]));
/// assert_eq!(order(&technique, &evidence)?, [1, 2, 0]);
/// # Ok::<(), fewest_model::Diagnostic>(())
/// ```
#[derive(Debug, Default)]
pub struct TechniqueBuilder {
    pub(super) technique: Technique,
    functions: BTreeMap<String, Function>,
    first_error: Option<Diagnostic>,
}

impl Technique {
    /// Starts a technique in Rust.
    pub fn builder() -> TechniqueBuilder {
        TechniqueBuilder::default()
    }
}

impl TechniqueBuilder {
    /// Lets later formulas call `function`, which must give equal results for equal arguments.
    pub fn function(mut self, name: &str, function: impl Fn(&[f64]) -> f64 + Send + Sync + 'static) -> Self {
        self.functions.insert(name.to_owned(), Function(Arc::new(function)));
        self
    }

    /// Says what the technique does.
    pub fn about(mut self, about: &str) -> Self {
        self.technique.about = about.to_owned();
        self
    }

    /// Names the kind of element that the technique is meant for.
    pub fn level(mut self, level: Level) -> Self {
        self.technique.level = Some(level);
        self
    }

    /// Lets the evidence lack the input `name`, which then is `value` everywhere.
    pub fn optional(mut self, name: &str, value: f64) -> Self {
        self.technique.optional.insert(name.to_owned(), crate::evidence::finite(value));
        self
    }

    /// Adds a vector with an element for each column of the matrix `over`. `update` is its value after a pick.
    pub fn vector(self, name: &str, over: &str, start: &str, update: &str) -> Self {
        self.own(name, Some(over.to_owned()), start, update)
    }

    /// Adds a free element. `update` is its value after a pick.
    pub fn element(self, name: &str, start: &str, update: &str) -> Self {
        self.own(name, None, start, update)
    }

    fn own(mut self, name: &str, over: Option<String>, start: &str, update: &str) -> Self {
        let added = self.add_state(Text::alone(name), over, Text::alone(start), Some(Text::alone(update)), None);
        self.noting(added)
    }

    /// Adds a group to the award structure.
    pub fn award_group(mut self, name: &str, combine: &str, condense: Condense) -> Self {
        let group = self.group(Text::alone(name), Text::alone(combine), condense);
        let added = group.map(|group| self.technique.award_groups.push(group));
        self.noting(added)
    }

    /// Adds a group to the update structure.
    pub fn update_group(mut self, name: &str, combine: &str, condense: Condense) -> Self {
        let group = self.group(Text::alone(name), Text::alone(combine), condense);
        let added = group.map(|group| self.technique.update_groups.push(group));
        self.noting(added)
    }

    /// Adds a place to the award's tuple. It decides between tests that are equal in all earlier places.
    pub fn award(mut self, value: &str) -> Self {
        let added = self.add_part(Text::alone(value), None);
        self.noting(added)
    }

    /// Makes the award nil where `condition` holds.
    pub fn nil(mut self, condition: &str) -> Self {
        let added = self.written(Text::alone(condition)).map(|nil| self.technique.nil = Some(nil));
        self.noting(added)
    }

    /// Says which award is the best; the highest unless told.
    pub fn best(mut self, best: Best) -> Self {
        self.technique.best = best;
        self
    }

    /// When every award is nil, starts afresh with the tests that are left.
    pub fn restart_at_halt(mut self) -> Self {
        self.technique.restarts = true;
        self
    }

    /// The technique, or the first mistake in it.
    pub fn build(self) -> Result<Technique, Diagnostic> {
        match self.first_error {
            Some(error) => Err(error),
            None if self.technique.award.is_empty() => Err(Diagnostic::error("a technique needs an award")),
            None => Ok(self.technique),
        }
    }

    fn noting(mut self, step: Result<(), Diagnostic>) -> Self {
        self.first_error = self.first_error.or(step.err());
        self
    }

    pub(super) fn written(&self, text: Text) -> Result<Written, Diagnostic> {
        let formula = parse(&text.content, &self.functions, &|span, message| text.error_at(span, message))?;
        Ok(Written { text, formula })
    }

    pub(super) fn add_state(
        &mut self,
        name: Text,
        over: Option<String>,
        start: Text,
        update: Option<Text>,
        apply: Option<Text>,
    ) -> Result<(), Diagnostic> {
        self.check_new(&name)?;
        if let (None, Some(apply)) = (&update, &apply) {
            return Err(apply.error("`apply` needs an `update`, whose result it calls `new`"));
        }
        let [update, apply] = [update, apply].map(|text| text.map(|text| self.written(text)).transpose());
        self.technique.states.push(State { name, over, start: self.written(start)?, update: update?, apply: apply? });
        Ok(())
    }

    pub(super) fn group(&self, name: Text, combine: Text, condense: Condense) -> Result<Group, Diagnostic> {
        self.check_new(&name)?;
        Ok(Group { name, combine: self.written(combine)?, condense })
    }

    pub(super) fn add_part(&mut self, value: Text, why: Option<Text>) -> Result<(), Diagnostic> {
        let part = Part { value: self.written(value)?, why: why.map(|why| self.template(&why)).transpose()? };
        self.technique.award.push(part);
        Ok(())
    }

    /// Cuts text at each `{formula}`.
    fn template(&self, text: &Text) -> Result<Vec<(String, Option<Written>)>, Diagnostic> {
        let (mut pieces, mut at) = (Vec::new(), 0);
        let find = |brace: char, from: usize| text.content[from..].find(brace).map(|offset| from + offset);
        while let Some(open) = find('{', at) {
            let close = find('}', open).ok_or_else(|| text.error_at(open..open + 1, "this `{` is never closed"))?;
            pieces.push((text.content[at..open].to_owned(), Some(self.written(text.slice(open + 1..close))?)));
            at = close + 1;
        }
        pieces.push((text.content[at..].to_owned(), None));
        Ok(pieces)
    }

    fn check_new(&self, name: &Text) -> Result<(), Diagnostic> {
        let Technique { states, award_groups, update_groups, .. } = &self.technique;
        let groups = award_groups.iter().chain(update_groups).map(|group| &group.name);
        let mut taken = states.iter().map(|state| &state.name).chain(groups);
        let word = name.content.as_str();
        if !word.starts_with(char::is_alphabetic) || !word.chars().all(|c| c.is_alphanumeric() || c == '_') {
            Err(name.error("a name starts with a letter and holds only letters, digits and `_`"))
        } else if RESERVED.contains(&word) {
            Err(name.error(format!("`{word}` has a meaning of its own in formulas")))
        } else if taken.clone().count() >= MOST_NAMES {
            Err(name.error(format!("a technique holds at most {MOST_NAMES} vectors, elements and groups")))
        } else if taken.any(|other| other.content == word) {
            Err(name.error(format!("the name `{word}` is given twice")))
        } else {
            Ok(())
        }
    }
}
