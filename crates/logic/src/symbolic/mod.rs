//! Terms over variables whose values are too many to list, and a prover for conditions on them.
//!
//! Whole numbers are exact, so a front end spells out its language's widths with [`Terms::wrap`] and
//! [`Terms::within`]. Reals are IEEE doubles.
//!
//! ```
//! use fewest_logic::symbolic::{Answer, Prover, Scalar, Sort, Terms};
//! use fewest_logic::{Arithmetic, Comparison};
//!
//! let mut terms = Terms::default();
//! let byte = Sort::Int { min: 0, max: 255 };
//! let level = terms.variable(0, byte);
//! let [three, seven] = [3, 7].map(|number| terms.constant(Scalar::Int(number)));
//! let tripled = terms.compute(Arithmetic::Multiply, level, three).unwrap();
//! let wrapped = terms.wrap(tripled, 8, false);
//! let condition = terms.compare(Comparison::Equal, wrapped, seven);
//! let Answer::Possible(values) = Prover::default().solve(&terms, &[condition]) else { panic!() };
//! assert_eq!(values.get(0, byte), Scalar::Int(173));
//! ```

mod bits;
mod build;
mod eliminate;
mod fingerprint;
mod linear;
mod narrow;
mod node;
mod print;
mod project;
mod prover;
mod real;
mod scalar;
mod search;
mod substitute;
mod terms;

pub use fingerprint::Fingerprints;
pub use node::{Bitwise, Conversion};
pub use project::Projection;
pub use prover::{Answer, Prover};
pub use scalar::{Assignment, Scalar, Sort};
pub use terms::{Term, Terms};
