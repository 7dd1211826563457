//! Finds inputs with which given rules match and others do not, or shows that there are none.
//!
//! Whatever a cell tests is a *term*. Its constants cut a term's values into *classes* that no cell tells apart, so a
//! rule is a *cube*: a set of classes for each of its terms. Gaps, overlaps and masking are then geometry. A term that
//! is the output of another table is traced back through that table's rules. A computed term is free in the geometry,
//! and inputs that give it the wanted class are searched for afterwards.

mod bounds;
mod classes;
mod conditions;
mod frame;
mod nulls;
mod partition;
mod realise;
mod sets;
mod shortfall;
mod sieve;
mod solver;
mod uncovered;

pub(crate) use self::classes::Classes;
pub(crate) use self::conditions::subject;
pub(crate) use self::partition::Partition;
pub(crate) use self::sets::{Cube, Region, Set};
pub(crate) use self::sieve::Sieve;
pub(crate) use self::solver::{Answer, Solver};
pub(crate) use self::uncovered::{Flow, uncovered};
