//! Terms as text: for people, and as SMT-LIB for other solvers.

use std::fmt::Write;

use itertools::Itertools;

use super::narrow::Question;
use super::node::{Bitwise, Conversion, Node};
use super::scalar::{Scalar, Sort};
use super::terms::{Kind, Term, Terms};
use crate::Arithmetic;
use crate::range::Range;

/// A longer part of a term is shown as `…`, since shared parts can double a term's text at every step.
const LONGEST_SHOWN: usize = 400;

impl Terms {
    /// The term in C-like notation.
    pub fn show(&self, term: Term, name: impl Fn(u32) -> String) -> String {
        let nodes = Question::new(self, &[term]).nodes;
        let mut texts: Vec<String> = Vec::new();
        for node in &nodes {
            let bare = |at: u32| if texts[at as usize].len() > LONGEST_SHOWN { "…" } else { &texts[at as usize] };
            let part = |at: u32| if bare(at).contains(' ') { format!("({})", bare(at)) } else { bare(at).to_owned() };
            let side =
                |at: u32| if matches!(nodes[at as usize], Node::Sum(..)) { bare(at).to_owned() } else { part(at) };
            let negated = |at: u32| match nodes[at as usize] {
                Node::Not(inner) => bare(inner).to_owned(),
                Node::Less(left, right) => format!("{} >= {}", side(left), side(right)),
                Node::Equal(left, right) => format!("{} != {}", side(left), side(right)),
                _ => format!("!{}", part(at)),
            };
            let conjunct = |at: u32| if bare(at).contains(['|', '?']) { part(at) } else { bare(at).to_owned() };
            texts.push(match *node {
                Node::Constant(value) => value.to_string(),
                Node::Variable(index, _) => name(index),
                Node::Not(at) => match nodes[at as usize] {
                    Node::And(left, right) => format!("{} || {}", negated(left), negated(right)),
                    _ => negated(at),
                },
                Node::And(left, right) => format!("{} && {}", conjunct(left), conjunct(right)),
                Node::Choose(test, then, otherwise) => format!("{} ? {} : {}", part(test), part(then), part(otherwise)),
                Node::Less(left, right) => format!("{} < {}", side(left), side(right)),
                Node::Equal(left, right) => format!("{} == {}", side(left), side(right)),
                Node::Sum(ref parts, constant) => {
                    let multiples = parts.iter().map(|&(factor, at)| match factor {
                        1 => part(at),
                        -1 => format!("-{}", part(at)),
                        _ => format!("{factor} * {}", part(at)),
                    });
                    multiples.chain((constant != 0).then(|| constant.to_string())).join(" + ").replace("+ -", "- ")
                }
                Node::Compute(operation, left, right) => {
                    format!("{} {} {}", part(left), ["+", "-", "*", "/", "%"][operation as usize], part(right))
                }
                Node::Bitwise(operation, left, right) => {
                    format!("{} {} {}", part(left), ["&", "|", "^"][operation as usize], part(right))
                }
                Node::ShiftRight(at, bits) => format!("{} >> {bits}", part(at)),
                Node::Wrap(at, bits, signed) => format!("{}{bits}({})", if signed { 'i' } else { 'u' }, bare(at)),
                Node::Convert(conversion, at) => {
                    format!("{}({})", ["f64", "f32", "i64"][conversion as usize], bare(at))
                }
            });
        }
        texts.pop().unwrap_or_default()
    }

    /// An SMT-LIB script that asks whether the conditions can hold. Variable `N` is `vN`.
    ///
    /// Each bit-vector is as wide as its operands could need, so the script does not rest on the bounds of terms.
    pub fn smt_lib(&self, conditions: &[Term]) -> String {
        let order = self.beneath(conditions);
        let mut script = Script { terms: self, widths: Vec::new(), order: &order, text: String::new() };
        order.iter().for_each(|&at| script.define(at));
        conditions.iter().for_each(|condition| _ = writeln!(script.text, "(assert t{})", condition.0));
        script.text + "(check-sat)\n"
    }
}

struct Script<'a> {
    terms: &'a Terms,
    order: &'a [u32],
    widths: Vec<usize>,
    text: String,
}

fn literal(number: i128, width: usize) -> String {
    let size = format!("(_ bv{} {width})", number.unsigned_abs());
    if number < 0 { format!("(bvneg {size})") } else { size }
}

fn double(number: f64) -> String {
    format!("((_ to_fp 11 53) #x{:016x})", number.to_bits())
}

impl Script<'_> {
    fn width(&self, at: u32) -> usize {
        self.widths[self.order.partition_point(|&earlier| earlier < at)]
    }

    /// The operand, widened if it is a whole number.
    fn widened(&self, at: u32, width: usize) -> String {
        match width - self.width(at) {
            0 => format!("t{at}"),
            more => format!("((_ sign_extend {more}) t{at})"),
        }
    }

    fn define(&mut self, at: u32) {
        let (body, width) = self.body(at);
        let sort = match self.terms.facts(at).kind {
            Kind::Bool => "Bool".to_owned(),
            Kind::Int => format!("(_ BitVec {width})"),
            Kind::Real => "Float64".to_owned(),
        };
        if let Node::Variable(_, own) = *self.terms.node(at) {
            let is_in = match own {
                Sort::Bool => "true".to_owned(),
                Sort::Int { min, max } => {
                    format!("(and (bvsle {} {body}) (bvsle {body} {}))", literal(min, width), literal(max, width))
                }
                Sort::Real => {
                    format!("(not (or (fp.isNaN {body}) (fp.isInfinite {body}) (= {body} {})))", double(-0.0))
                }
            };
            _ = writeln!(self.text, "(declare-const {body} {sort})\n(assert {is_in})");
        }
        _ = writeln!(self.text, "(define-fun t{at} () {sort} {body})");
        self.widths.push(width);
    }

    /// The node in terms of its operands, and its width if it is a whole number.
    fn body(&self, at: u32) -> (String, usize) {
        let is_real = |at| self.terms.facts(at).kind == Kind::Real;
        let wider = |left, right| self.width(left).max(self.width(right));
        let apply = |name: &str, left, right, width| {
            format!("({name} {} {})", self.widened(left, width), self.widened(right, width))
        };
        match *self.terms.node(at) {
            Node::Constant(Scalar::Bool(truth)) => (truth.to_string(), 0),
            Node::Constant(Scalar::Int(number)) => {
                (literal(number, Range::only(number).width()), Range::only(number).width())
            }
            Node::Constant(Scalar::Real(number)) => (double(number), 0),
            Node::Variable(index, sort @ Sort::Int { .. }) => (format!("v{index}"), sort.range().width()),
            Node::Variable(index, _) => (format!("v{index}"), 0),
            Node::Not(operand) => (format!("(not t{operand})"), 0),
            Node::And(left, right) => (apply("and", left, right, 0), 0),
            Node::Choose(test, a, b) => (apply(&format!("ite t{test}"), a, b, wider(a, b)), wider(a, b)),
            Node::Less(a, b) => (apply(if is_real(a) { "fp.lt" } else { "bvslt" }, a, b, wider(a, b)), 0),
            Node::Equal(a, b) => (apply(if is_real(a) { "fp.eq" } else { "=" }, a, b, wider(a, b)), 0),
            Node::Sum(ref parts, constant) => {
                let widths = parts.iter().map(|&(factor, part)| Range::only(factor).width() + self.width(part));
                let width = widths.fold(Range::only(constant).width(), usize::max) + parts.len().ilog2() as usize + 1;
                let multiple =
                    |&(factor, part)| format!("(bvmul {} {})", literal(factor, width), self.widened(part, width));
                (format!("(bvadd {} {})", literal(constant, width), parts.iter().map(multiple).join(" ")), width)
            }
            Node::Compute(operation, a, b) if is_real(a) => {
                (format!("(fp.{} RNE t{a} t{b})", ["add", "sub", "mul", "div"][operation as usize]), 0)
            }
            Node::Compute(operation, a, b) => {
                let width =
                    if operation == Arithmetic::Multiply { self.width(a) + self.width(b) } else { wider(a, b) + 1 };
                let result = apply(["bvadd", "bvsub", "bvmul", "bvsdiv", "bvsrem"][operation as usize], a, b, width);
                if matches!(operation, Arithmetic::Divide | Arithmetic::Remainder) {
                    return (
                        format!("(ite (= t{b} {}) {} {result})", literal(0, self.width(b)), literal(0, width)),
                        width,
                    );
                }
                (result, width)
            }
            Node::Bitwise(operation, a, b) => {
                let name = match operation {
                    Bitwise::And => "bvand",
                    Bitwise::Or => "bvor",
                    Bitwise::Xor => "bvxor",
                };
                (apply(name, a, b, wider(a, b)), wider(a, b))
            }
            Node::ShiftRight(operand, bits) => {
                let (top, low) = (self.width(operand) - 1, (self.width(operand) - 1).min(bits as usize));
                (format!("((_ extract {top} {low}) t{operand})"), top + 1 - low)
            }
            Node::Wrap(operand, bits, signed) => {
                let (bits, unsigned) = (bits as usize, usize::from(!signed));
                let low =
                    format!("((_ extract {} 0) {})", bits - 1, self.widened(operand, self.width(operand).max(bits)));
                (format!("((_ zero_extend {unsigned}) {low})"), bits + unsigned)
            }
            Node::Convert(Conversion::Double, operand) => (format!("((_ to_fp 11 53) RNE t{operand})"), 0),
            Node::Convert(Conversion::Single, operand) => {
                (format!("((_ to_fp 11 53) RNE ((_ to_fp 8 24) RNE t{operand}))"), 0)
            }
            Node::Convert(Conversion::Whole, operand) => {
                let mut whole = format!("((_ fp.to_sbv 64) RTZ t{operand})");
                for (test, end) in [("fp.leq", i64::MIN), ("fp.geq", i64::MAX)] {
                    whole =
                        format!("(ite ({test} t{operand} {}) {} {whole})", double(end as f64), literal(end.into(), 64));
                }
                (format!("(ite (fp.isNaN t{operand}) {} {whole})", literal(0, 64)), 64)
            }
        }
    }
}
