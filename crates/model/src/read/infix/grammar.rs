//! The grammar of infix constraints, by precedence climbing.

use fewest_logic::{Arithmetic, Comparison, Value};

use super::tokens::{Kind, Tokens};
use super::{Dialect, Passage};
use crate::read::draft::{MOST_DEPTH, Step, too_deep};
use crate::read::values::number;
use crate::source::span_within;

/// A part of a constraint. Whether a word is a parameter or a value is not yet known.
#[derive(Debug)]
pub(super) struct Node<'t> {
    pub form: Form<'t>,
    /// The part as written.
    pub text: &'t str,
    height: usize,
}

#[derive(Debug)]
pub(super) enum Form<'t> {
    Word,
    Name(String),
    Constant(Value),
    Not(Box<Node<'t>>),
    And(Vec<Node<'t>>),
    Or(Vec<Node<'t>>),
    Implies(Box<[Node<'t>; 2]>),
    Iff(Box<[Node<'t>; 2]>),
    In(Box<Node<'t>>, Vec<Node<'t>>),
    Compare(Comparison, Box<[Node<'t>; 2]>),
    Compute(Arithmetic, Box<[Node<'t>; 2]>),
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Iff,
    Implies,
    Or,
    And,
    In,
    NotIn,
    Compare(Comparison),
    Compute(Arithmetic),
}

/// How tightly `not` binds. CTWedge binds it tighter than `=`, which comes to the same wherever that makes sense.
const NOT: u8 = 5;

/// How tightly the sign of a number binds.
const SIGN: u8 = 9;

impl Operator {
    fn next_in(tokens: &Tokens) -> Option<Operator> {
        Some(match tokens.next.text {
            "<=>" | "<->" => Operator::Iff,
            "=>" | "->" => Operator::Implies,
            "||" | "|" => Operator::Or,
            "&&" | "&" => Operator::And,
            "=" | "==" => Operator::Compare(Comparison::Equal),
            "!=" | "<>" => Operator::Compare(Comparison::NotEqual),
            "<" => Operator::Compare(Comparison::Less),
            "<=" => Operator::Compare(Comparison::LessOrEqual),
            ">" => Operator::Compare(Comparison::Greater),
            ">=" => Operator::Compare(Comparison::GreaterOrEqual),
            "+" => Operator::Compute(Arithmetic::Add),
            "-" => Operator::Compute(Arithmetic::Subtract),
            "*" => Operator::Compute(Arithmetic::Multiply),
            "/" => Operator::Compute(Arithmetic::Divide),
            "%" => Operator::Compute(Arithmetic::Remainder),
            _ if tokens.sees("or") => Operator::Or,
            _ if tokens.sees("and") => Operator::And,
            _ if tokens.sees("in") => Operator::In,
            _ if tokens.sees("not") && tokens.ahead().sees("in") => Operator::NotIn,
            _ => return None,
        })
    }

    /// How tightly the operator binds, and how tightly the operators of its right operand must.
    fn binding(self, dialect: Dialect) -> (u8, u8) {
        match self {
            Operator::Iff | Operator::Implies if dialect == Dialect::Foreign => (1, 2),
            Operator::Iff => (1, 2),
            Operator::Implies => (2, 2),
            Operator::Or => (3, 4),
            Operator::And => (4, NOT),
            Operator::Compare(Comparison::Equal | Comparison::NotEqual) | Operator::In | Operator::NotIn => (NOT, 6),
            Operator::Compare(_) => (6, 7),
            Operator::Compute(Arithmetic::Add | Arithmetic::Subtract) => (7, 8),
            Operator::Compute(_) => (8, SIGN),
        }
    }
}

pub(super) struct Grammar<'p, 't> {
    pub tokens: &'p mut Tokens<'t>,
    pub passage: &'p Passage<'p, 't>,
    /// In a list, a comma is never a decimal one.
    pub is_in_list: bool,
}

impl<'t> Grammar<'_, 't> {
    /// Reads as far as the operators bind at least as tightly as `least`.
    pub fn expression(&mut self, least: u8, depth: usize) -> Step<Node<'t>> {
        let start = self.tokens.next.text;
        if depth > MOST_DEPTH {
            return Err(self.passage.error(start, too_deep()));
        }
        let mut left = self.operand(depth + 1)?;
        while let Some(operator) = Operator::next_in(self.tokens) {
            let (own, right) = operator.binding(self.passage.dialect);
            if own < least {
                break;
            }
            self.tokens.take();
            left = match operator {
                Operator::In | Operator::NotIn => self.membership(start, left, operator, depth + 1)?,
                _ => self.expression(right, depth + 1).and_then(|right| self.binary(start, left, operator, right))?,
            };
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Step<Node<'t>> {
        let start = self.tokens.next.text;
        if self.tokens.eat("(") {
            let inner = self.expression(0, depth)?;
            self.expect(")", "an operator or `)`").map(|()| inner)
        } else if self.tokens.eat("!") || self.tokens.eat("not") {
            self.expression(NOT, depth).and_then(|operand| self.negation(start, operand))
        } else if self.tokens.eat("-") {
            self.expression(SIGN, depth).and_then(|operand| self.minus(start, operand))
        } else {
            self.leaf()
        }
    }

    fn leaf(&mut self) -> Step<Node<'t>> {
        if self.tokens.next.kind == Kind::Number && self.passage.dialect == Dialect::OwnWithCommas && !self.is_in_list {
            let text = self.tokens.take_joined(",");
            return Ok(Node { form: self.passage.number(text).map_or(Form::Word, Form::Constant), text, height: 0 });
        }
        let text = self.tokens.next.text;
        let form = match &self.tokens.next.kind {
            Kind::Word => Form::Word,
            Kind::Number => number(text).map_or(Form::Word, Form::Constant),
            Kind::Text(content) => Form::Constant(Value::Text(content.clone())),
            Kind::Name(name) => Form::Name(name.clone()),
            _ => return Err(self.passage.error(text, self.tokens.complaint("a parameter or a value"))),
        };
        self.tokens.take();
        Ok(Node { form, text, height: 0 })
    }

    fn negation(&self, start: &'t str, operand: Node<'t>) -> Step<Node<'t>> {
        self.node(start, operand.height + 1, Form::Not(Box::new(operand)))
    }

    fn minus(&self, start: &'t str, operand: Node<'t>) -> Step<Node<'t>> {
        if let Form::Constant(value @ (Value::Int(_) | Value::Real(_))) = &operand.form {
            return self.node(start, 0, Form::Constant(Arithmetic::Subtract.apply(&Value::Int(0), value)));
        }
        let zero = Node { form: Form::Constant(Value::Int(0)), text: start, height: 0 };
        self.binary(start, zero, Operator::Compute(Arithmetic::Subtract), operand)
    }

    fn binary(&self, start: &'t str, mut left: Node<'t>, operator: Operator, right: Node<'t>) -> Step<Node<'t>> {
        // A run of `and` or of `or` stays flat, so that its length is not limited.
        if let (Form::And(run), Operator::And) | (Form::Or(run), Operator::Or) = (&mut left.form, operator) {
            let height = left.height.max(right.height + 1);
            run.push(right);
            return self.node(start, height, left.form);
        }
        let height = left.height.max(right.height) + 1;
        let form = match operator {
            Operator::And => Form::And(vec![left, right]),
            Operator::Or => Form::Or(vec![left, right]),
            Operator::Implies => Form::Implies(Box::new([left, right])),
            Operator::Iff => Form::Iff(Box::new([left, right])),
            Operator::Compare(comparison) => Form::Compare(comparison, Box::new([left, right])),
            Operator::Compute(arithmetic) => Form::Compute(arithmetic, Box::new([left, right])),
            Operator::In | Operator::NotIn => unreachable!("a list is not an operand"),
        };
        self.node(start, height, form)
    }

    fn membership(&mut self, start: &'t str, left: Node<'t>, operator: Operator, depth: usize) -> Step<Node<'t>> {
        if operator == Operator::NotIn {
            self.tokens.take();
        }
        let brackets = [("[", "]"), ("{", "}"), ("(", ")")].into_iter().find(|(open, _)| self.tokens.sees(open));
        let (open, close) = brackets.unwrap_or(("[", "]"));
        self.expect(open, "a list, such as `[1, 2]`")?;
        let was_in_list = std::mem::replace(&mut self.is_in_list, true);
        let mut members = vec![self.expression(0, depth)?];
        while self.tokens.eat(",") && !self.tokens.sees(close) {
            members.push(self.expression(0, depth)?);
        }
        self.is_in_list = was_in_list;
        self.expect(close, &format!("`,` or `{close}`"))?;
        let height = members.iter().fold(left.height, |height, member| height.max(member.height)) + 1;
        let test = self.node(start, height, Form::In(Box::new(left), members))?;
        if operator == Operator::NotIn { self.negation(start, test) } else { Ok(test) }
    }

    /// The node that runs from `start` to the last token taken.
    fn node(&self, start: &'t str, height: usize, form: Form<'t>) -> Step<Node<'t>> {
        let whole = self.passage.text;
        let text = &whole[span_within(whole, start).start..span_within(whole, self.tokens.last).end];
        if height > MOST_DEPTH { Err(self.passage.error(text, too_deep())) } else { Ok(Node { form, text, height }) }
    }

    fn expect(&mut self, sign: &str, wanted: &str) -> Step {
        if self.tokens.eat(sign) { Ok(()) } else { Err(self.passage.unexpected(self.tokens, wanted)) }
    }
}
