//! Who says which way a branch goes when its condition is not concrete.

use fewest_logic::symbolic::{Term, Terms};

use crate::code::OpaqueId;

/// A condition that the interpreter cannot settle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// Whether this term holds, in a guard or an action.
    Branch(Term),
    /// Whether this term holds, without which the step ends in a fault such as an overflow.
    Safe(Term),
    /// Whether a condition holds that this snippet made unknown. Either answer is a guess.
    Unknown(OpaqueId),
}

/// Answers questions. The same answers lead to the same questions, so running a step again explores another path.
pub trait Decider {
    /// Where symbolic values live.
    fn terms(&mut self) -> &mut Terms;

    /// Whether the condition holds on the path that is being explored.
    fn decide(&mut self, question: Question) -> bool;
}

/// Goes through all sequences of answers, depth first and yes before no. It suits steps without symbolic values.
#[derive(Default)]
pub struct Guesses {
    terms: Terms,
    answers: Vec<bool>,
    asked: usize,
}

impl Guesses {
    /// Prepares for the next path of the step that just ran. After the last it gives false, and is ready for a new step.
    pub fn advance(&mut self) -> bool {
        self.answers.truncate(std::mem::take(&mut self.asked));
        while self.answers.pop_if(|answer| !*answer).is_some() {}
        self.answers.last_mut().map(|last| *last = false).is_some()
    }

    /// Gives up the step's other paths.
    pub fn reset(&mut self) {
        self.answers.clear();
        self.asked = 0;
    }
}

impl Decider for Guesses {
    fn terms(&mut self) -> &mut Terms {
        &mut self.terms
    }

    fn decide(&mut self, _: Question) -> bool {
        if self.asked == self.answers.len() {
            self.answers.push(true);
        }
        self.asked += 1;
        self.answers[self.asked - 1]
    }
}
