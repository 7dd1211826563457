//! Goes through the paths of one step that the solver cannot rule out.

use fewest_logic::symbolic::{Answer, Prover, Scalar, Term, Terms};
use rustc_hash::FxHashMap;

use crate::interpreter::{Decider, Question};

const MOST_SETTLED: usize = 4;

/// What is known on a path.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub condition: Term,
    /// Whether the solver has not shown that the condition can hold.
    pub is_undecided: bool,
}

struct Choice {
    answer: bool,
    path: Path,
    /// The path of the answer no, while that is yet to be taken.
    other: Option<Path>,
}

pub(super) struct Paths {
    pub terms: Terms,
    pub prover: Prover,
    /// The condition that always holds.
    pub always: Term,
    pub path: Path,
    verdicts: FxHashMap<Term, Option<bool>>,
    choices: Vec<Choice>,
    asked: usize,
}

impl Paths {
    pub fn new() -> Paths {
        let mut terms = Terms::default();
        let always = terms.constant(Scalar::Bool(true));
        let path = Path { condition: always, is_undecided: false };
        Paths {
            terms,
            prover: Prover::default(),
            always,
            path,
            verdicts: FxHashMap::default(),
            choices: Vec::new(),
            asked: 0,
        }
    }

    /// Prepares for a run of the step. `condition` must be one that can hold.
    pub fn begin(&mut self, condition: Term, is_first: bool) {
        (self.path, self.asked) = (Path { condition, is_undecided: false }, 0);
        if is_first {
            self.choices.clear();
        }
    }

    /// Turns to the next path of the step that just ran, if it has another.
    pub fn advance(&mut self) -> bool {
        while let Some(choice) = self.choices.pop() {
            if let Some(path) = choice.other {
                self.choices.push(Choice { answer: false, path, other: None });
                return true;
            }
        }
        false
    }

    /// Forks at the first few choices in terms that the next state holds, which would otherwise pile up step by step.
    pub fn settle_choices(&mut self, held: &[Term]) {
        let mut pending = self.terms.outer_choices(held);
        for _ in 0..MOST_SETTLED {
            let Some([test, then, otherwise]) = pending.pop() else { return };
            let case = if self.decide(Question::Branch(test)) { then } else { otherwise };
            pending.extend(self.terms.outer_choices(&[case]));
        }
    }

    /// Whether the condition can hold, if the solver can tell.
    fn is_possible(&mut self, condition: Term) -> Option<bool> {
        *self.verdicts.entry(condition).or_insert_with(|| match self.prover.solve(&self.terms, &[condition]) {
            Answer::Possible(_) => Some(true),
            Answer::Impossible => Some(false),
            Answer::Undecided => None,
        })
    }

    fn narrowed(&mut self, by: Term) -> Option<Path> {
        let condition = self.terms.and(self.path.condition, by);
        let verdict = self.is_possible(condition);
        (verdict != Some(false)).then_some(Path { condition, is_undecided: verdict.is_none() })
    }

    /// A condition that can go only one way follows from the path, and is not added to it.
    fn fork(&mut self, question: Question) -> Choice {
        let (Question::Branch(holds) | Question::Safe(holds)) = question else {
            return Choice { answer: true, path: self.path, other: Some(self.path) };
        };
        let Some(yes) = self.narrowed(holds) else { return Choice { answer: false, path: self.path, other: None } };
        let fails = self.terms.not(holds);
        let other = self.narrowed(fails);
        Choice { answer: true, path: if other.is_some() { yes } else { self.path }, other }
    }
}

impl Decider for Paths {
    fn terms(&mut self) -> &mut Terms {
        &mut self.terms
    }

    fn decide(&mut self, question: Question) -> bool {
        if self.asked == self.choices.len() {
            let choice = self.fork(question);
            self.choices.push(choice);
        }
        self.asked += 1;
        self.path = self.choices[self.asked - 1].path;
        self.choices[self.asked - 1].answer
    }
}
