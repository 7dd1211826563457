//! What an infix constraint says about the parameters.

use std::mem::discriminant;

use fewest_logic::{Comparison, Expr, Level, Value};
use itertools::Itertools;

use super::grammar::{Form, Node};
use super::{Dialect, Passage};
use crate::read::draft::{Draft, Step};
use crate::read::values::{joined, levels_meaning, levels_where, number, retype, truth};
use crate::{Choice, Diagnostic};

pub(super) struct Meaning<'m, 's> {
    pub draft: &'m mut Draft<'s>,
    pub passage: &'m Passage<'s, 'm>,
}

impl Meaning<'_, '_> {
    pub fn condition(&mut self, node: &Node) -> Step<Expr> {
        match &node.form {
            Form::Not(operand) => self.condition(operand).map(|operand| !operand),
            Form::And(operands) => self.conditions(operands).map(Expr::And),
            Form::Or(operands) => self.conditions(operands).map(Expr::Or),
            Form::Implies(sides) => Ok(self.condition(&sides[0])?.implies(self.condition(&sides[1])?)),
            Form::Iff(sides) => self.equivalence(&sides[0], &sides[1]),
            Form::In(subject, members) => self.membership(subject, members),
            Form::Compare(comparison, sides) => match middle(node) {
                Some(middle) => {
                    Ok(Expr::And(vec![self.condition(&sides[0])?, self.comparison(*comparison, middle, &sides[1])?]))
                }
                None => self.comparison(*comparison, &sides[0], &sides[1]),
            },
            Form::Word | Form::Name(_) => self.flag(node),
            Form::Constant(_) | Form::Compute(..) => Err(self.error(node, "expected a condition, but this is a value")),
        }
    }

    fn conditions(&mut self, nodes: &[Node]) -> Step<Vec<Expr>> {
        let mut conditions = Vec::with_capacity(nodes.len());
        for node in nodes {
            conditions.push(self.condition(node)?);
        }
        Ok(conditions)
    }

    fn equivalence(&mut self, left: &Node, right: &Node) -> Step<Expr> {
        Ok(Expr::Iff(Box::new(self.condition(left)?), Box::new(self.condition(right)?)))
    }

    /// A name that stands alone.
    fn flag(&mut self, node: &Node) -> Step<Expr> {
        if let (None, Some(constant)) = (self.parameter(node), truth(node.text)) {
            return Ok(Expr::Const(constant));
        }
        let parameter = self.require(node)?;
        let choices = self.choices(parameter);
        let levels = |truth: bool| levels_meaning(choices, &truth.to_string());
        if levels(true).is_empty() && levels(false).is_empty() {
            let help = format!("compare it with a value, as in `{} == \"{}\"`", node.text, choices[0].spellings[0]);
            return Err(self.error(node, "this parameter is neither true nor false").with_help(help));
        }
        Ok(Expr::Among(parameter, levels(true)))
    }

    fn membership(&mut self, subject: &Node, members: &[Node]) -> Step<Expr> {
        if is_condition(subject) {
            return Err(self.error(subject, "expected a parameter or a number, but this is a condition"));
        }
        let (parameter, mut levels, mut others) = (self.parameter(subject), Vec::new(), Vec::new());
        for member in members {
            match self.comparison(Comparison::Equal, subject, member)? {
                Expr::Among(tested, own) if Some(tested) == parameter => levels.extend(own),
                other => others.push(other),
            }
        }
        let among = parameter.map(|parameter| Expr::Among(parameter, levels.into_iter().sorted().dedup().collect()));
        Ok(joined(among.into_iter().chain(others).collect(), Expr::Or))
    }

    fn comparison(&mut self, comparison: Comparison, left: &Node, right: &Node) -> Step<Expr> {
        if comparison == Comparison::NotEqual {
            return self.comparison(Comparison::Equal, left, right).map(|equal| !equal);
        }
        if comparison == Comparison::Equal && (is_condition(left) || is_condition(right)) {
            return self.equivalence(left, right);
        }
        self.check_opaque(comparison, left, right)?;
        match (self.parameter(left), self.parameter(right)) {
            (Some(own), Some(other)) if !self.is_value_of(own, right) => {
                self.two_parameters(comparison, own, other, right)
            }
            (Some(own), _) if is_leaf(right) || comparison == Comparison::Equal && self.is_value_of(own, right) => {
                self.test(own, comparison, right)
            }
            (None, Some(own)) if is_leaf(left) => self.test(own, mirrored(comparison), left),
            _ => Ok(Expr::Compare(comparison, Box::new(self.number(left)?), Box::new(self.number(right)?))),
        }
    }

    /// Names have no order, and objects that have the same name in two parameters need not be equal.
    fn check_opaque(&self, comparison: Comparison, left: &Node, right: &Node) -> Step {
        let sides = [left, right].map(|side| self.parameter(side));
        let is_pick = match sides {
            [Some(own), Some(_)] => self.is_value_of(own, right),
            _ => is_leaf(left) && is_leaf(right),
        };
        let opaque = sides.into_iter().position(|side| side.is_some_and(|own| self.draft.opaque.contains(&own)));
        let opaque = opaque.filter(|_| comparison != Comparison::Equal || !is_pick);
        opaque.map_or(Ok(()), |side| Err(self.opaque([left, right][side])))
    }

    fn opaque(&self, node: &Node) -> Diagnostic {
        self.error(node, "this parameter holds objects, which an expression knows only by name")
            .with_help("use `==` or `in` with their names, or write the constraint as a function")
    }

    /// Compares a parameter with a constant, or with a word that is to be one of its values.
    fn test(&mut self, parameter: usize, comparison: Comparison, constant: &Node) -> Step<Expr> {
        let written = if let Form::Constant(Value::Text(text)) = &constant.form { text } else { constant.text };
        if self.draft.space.parameters[parameter].dense_range().is_some()
            && let Some(limit) = number(written)
        {
            return Ok(Expr::Compare(comparison, Box::new(Expr::Var(parameter)), Box::new(Expr::Const(limit))));
        }
        let equal = levels_meaning(self.choices(parameter), written);
        let is_word = matches!(constant.form, Form::Word);
        if equal.is_empty() && is_word && comparison == Comparison::Equal && written.eq_ignore_ascii_case("null") {
            return Ok(self
                .draft
                .conditionals
                .is_absent(parameter, (self.passage.source, self.passage.locate(constant.text))));
        }
        if equal.is_empty() && (comparison == Comparison::Equal || !matches!(constant.form, Form::Constant(_))) {
            self.unknown_value(parameter, constant, written)?;
        }
        let levels = if comparison == Comparison::Equal {
            equal
        } else {
            self.ordered(parameter, comparison, constant, written)?
        };
        Ok(Expr::Among(parameter, levels))
    }

    /// The levels that pass `<` or the like: by size if the bound is a number, otherwise as text.
    fn ordered(&self, parameter: usize, comparison: Comparison, bound: &Node, written: &str) -> Step<Vec<Level>> {
        let size = |choice: &Choice| match &choice.value {
            Value::Text(text) => self.passage.number(text),
            other => is_number(other).then(|| other.clone()),
        };
        let choices = self.choices(parameter);
        let limit = match &bound.form {
            Form::Constant(value) if is_number(value) => {
                self.check_numerals(parameter, bound).map(|()| Some(value.clone()))?
            }
            _ if self.passage.is_ambiguous(written) => {
                let error = self.error(bound, format!("`{written}` could be a fraction or have a mark for thousands"));
                return Err(error.with_help("write numbers with a decimal point, and without units or grouping"));
            }
            _ => number(written).filter(|_| choices.iter().all(|choice| size(choice).is_some())),
        };
        let (values, limit): (Vec<Option<Value>>, Value) = match limit {
            Some(limit) => (choices.iter().map(size).collect(), limit),
            None => {
                let text = |choice: &Choice| matches!(choice.value, Value::Text(_)).then(|| choice.value.clone());
                (choices.iter().map(text).collect(), Value::Text(written.to_owned()))
            }
        };
        if values.iter().all(Option::is_none) {
            let name = &self.draft.space.parameters[parameter].name;
            return Err(self.error(bound, format!("no value of `{name}` is less or greater than this")));
        }
        Ok(levels_where(&values, |value| value.as_ref().is_some_and(|value| comparison.holds(value, &limit))))
    }

    /// Fails, or warns where the syntax's own tool accepts the mistake.
    fn unknown_value(&mut self, parameter: usize, constant: &Node, written: &str) -> Step {
        let passage = self.passage;
        let report = |draft: &Draft| {
            draft.space.parameters[parameter].unknown_value(passage.source, written, passage.locate(constant.text))
        };
        let is_constant = match constant.form {
            Form::Name(_) => return self.require(constant).map(drop),
            Form::Word => truth(written).is_some() || self.draft.is_any_value(written),
            _ => true,
        };
        if is_constant && passage.dialect == Dialect::Foreign {
            self.draft.warn(report);
            return Ok(());
        }
        // A word that is no value anywhere is as likely a slip for a parameter.
        let values = self.choices(parameter).iter().map(|choice| choice.spellings[0].as_str());
        let names = self.draft.space.parameters.iter().map(|other| other.name.as_str());
        match crate::nearest(written, values.chain(names)).filter(|_| !is_constant) {
            Some(name) if self.draft.find(name).is_some() => self.require(constant).map(drop),
            _ => Err(report(self.draft)),
        }
    }

    fn two_parameters(&mut self, comparison: Comparison, left: usize, right: usize, written: &Node) -> Step<Expr> {
        if comparison != Comparison::Equal || !self.are_comparable(left, right) {
            let has_comma = |choice: &Choice| self.passage.has_decimal_comma(&choice.spellings[0]);
            if [left, right].iter().any(|&parameter| self.choices(parameter).iter().any(has_comma)) {
                self.check_numerals(left, written)?;
                self.check_numerals(right, written)?;
                self.check_thousands([left, right], written)?;
            }
            self.make_numbers(left);
            self.make_numbers(right);
        }
        if !self.are_comparable(left, right) {
            let [left, right] = [left, right].map(|parameter| &self.draft.space.parameters[parameter].name);
            return Err(self.error(written, format!("`{left}` and `{right}` hold different kinds of value")));
        }
        Ok(Expr::Compare(comparison, Box::new(Expr::Var(left)), Box::new(Expr::Var(right))))
    }

    fn are_comparable(&self, left: usize, right: usize) -> bool {
        let kinds = |parameter: usize| {
            let kind = |choice: &Choice| (!is_number(&choice.value)).then(|| discriminant(&choice.value));
            self.choices(parameter).iter().map(kind).unique().collect_vec()
        };
        let theirs = kinds(right);
        kinds(left).iter().any(|kind| theirs.contains(kind))
    }

    fn number(&mut self, node: &Node) -> Step<Expr> {
        match &node.form {
            Form::Constant(value) if is_number(value) => Ok(Expr::Const(value.clone())),
            Form::Compute(arithmetic, sides) => {
                Ok(Expr::Compute(*arithmetic, Box::new(self.number(&sides[0])?), Box::new(self.number(&sides[1])?)))
            }
            Form::Word | Form::Name(_) => self.numeric_parameter(node),
            Form::Constant(_) => Err(self
                .error(node, "expected a parameter or a number, but this is text")
                .with_help("a parameter's name goes in `backticks`, not in quotes")),
            _ => Err(self.error(node, "expected a number, but this is a condition")),
        }
    }

    fn numeric_parameter(&mut self, node: &Node) -> Step<Expr> {
        let parameter = self.require(node)?;
        if self.draft.opaque.contains(&parameter) {
            return Err(self.opaque(node));
        }
        self.check_numerals(parameter, node)?;
        self.make_numbers(parameter);
        if self.choices(parameter).iter().any(|choice| is_number(&choice.value)) {
            return Ok(Expr::Var(parameter));
        }
        Err(self
            .error(node, "this parameter holds text, not numbers")
            .with_help("a value such as `x86-64` goes in quotes"))
    }

    /// Refuses values such as `2,5` or `8 GB`, which look like numbers but would fail every test of size.
    fn check_numerals(&self, parameter: usize, node: &Node) -> Step {
        // Beside decimal commas, a point may mark thousands.
        let has_points = self.choices(parameter).iter().any(|choice| choice.spellings[0].contains('.'));
        let is_number =
            |text: &str| number(text).or_else(|| self.passage.number(text).filter(|_| !has_points)).is_some();
        let is_odd = |text: &str| !is_number(text) && text.trim_start_matches(['-', '+']).starts_with(char::is_numeric);
        let mut valid = self.choices(parameter).iter().filter(|choice| !choice.is_negative);
        let Some(odd) = valid.find(|choice| matches!(&choice.value, Value::Text(text) if is_odd(text))) else {
            return Ok(());
        };
        let message = format!(
            "the value `{}` of `{}` is not a number",
            odd.spellings[0], self.draft.space.parameters[parameter].name
        );
        Err(self.error(node, message).with_help("write numbers with a decimal point, and without units or grouping"))
    }

    /// Beside the decimal commas of another parameter, `1.000` may be a thousand.
    fn check_thousands(&self, parameters: [usize; 2], node: &Node) -> Step {
        let mut spellings = parameters.iter().flat_map(|&own| self.choices(own)).map(|choice| &choice.spellings[0]);
        match spellings.find(|text| text.contains('.') && self.passage.is_ambiguous(&text.replace('.', ","))) {
            Some(text) => Err(self.error(node, format!("`{text}` could be a fraction or have a mark for thousands"))),
            None => Ok(()),
        }
    }

    /// Values such as `1.50` are text so as to keep their spelling, until a constraint computes with them.
    fn make_numbers(&mut self, parameter: usize) {
        retype(&mut self.draft.space.parameters[parameter].choices, |text| self.passage.number(text));
    }

    /// Whether `node`, such as `mac` or `x86-64`, names a value of `parameter`. That wins over any other meaning.
    fn is_value_of(&self, parameter: usize, node: &Node) -> bool {
        let is_bare = match node.form {
            Form::Compute(..) => !node.text.contains(char::is_whitespace),
            _ => matches!(node.form, Form::Word),
        };
        is_bare && !levels_meaning(self.choices(parameter), node.text).is_empty()
    }

    fn parameter(&self, node: &Node) -> Option<usize> {
        self.draft.find(name(node)?)
    }

    fn require(&self, node: &Node) -> Step<usize> {
        self.draft.require_with(name(node).unwrap_or(node.text), |message| self.error(node, message))
    }

    fn choices(&self, parameter: usize) -> &[Choice] {
        &self.draft.space.parameters[parameter].choices
    }

    fn error(&self, node: &Node, message: impl Into<String>) -> Diagnostic {
        self.passage.error(node.text, message)
    }
}

/// The `b` of `a < b <= c`, or of such a chain that falls.
fn middle<'n, 't>(node: &'n Node<'t>) -> Option<&'n Node<'t>> {
    let rises = |comparison: &Comparison| match comparison {
        Comparison::Less | Comparison::LessOrEqual => Some(true),
        Comparison::Greater | Comparison::GreaterOrEqual => Some(false),
        Comparison::Equal | Comparison::NotEqual => None,
    };
    let Form::Compare(second, outer) = &node.form else { return None };
    let Form::Compare(first, inner) = &outer[0].form else { return None };
    let has_parentheses = node.text.as_ptr() != outer[0].text.as_ptr();
    (rises(first)? == rises(second)? && !has_parentheses).then_some(&inner[1])
}

fn name<'n>(node: &'n Node) -> Option<&'n str> {
    match &node.form {
        Form::Word => Some(node.text),
        Form::Name(name) => Some(name),
        _ => None,
    }
}

fn is_leaf(node: &Node) -> bool {
    matches!(node.form, Form::Word | Form::Name(_) | Form::Constant(_))
}

fn is_condition(node: &Node) -> bool {
    !is_leaf(node) && !matches!(node.form, Form::Compute(..))
}

fn is_number(value: &Value) -> bool {
    matches!(value, Value::Int(_) | Value::Real(_))
}

/// The comparison that says the same with its sides swapped.
fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        Comparison::Equal | Comparison::NotEqual => comparison,
    }
}
