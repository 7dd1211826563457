//! JavaScript's expressions, but for calls.

use tree_sitter::Node;

use super::{Dialect, Lowering, children};
use crate::code::{Binary, Builtin, Expr, Mode};
use crate::interpreter::script;
use crate::machine::Semantics;
use crate::value::{Name, Value};

pub(super) fn binary(operator: Binary, left: Expr, right: Expr) -> Expr {
    Expr::binary(operator, Mode::Script, left, right)
}

pub(super) fn member(whole: Expr, key: Expr) -> Expr {
    Expr::Member(Mode::Script, Box::new(whole), Box::new(key))
}

pub(super) fn builtin(builtin: Builtin, arguments: impl Into<Vec<Expr>>) -> Expr {
    Expr::Builtin(builtin, Mode::Script, arguments.into())
}

pub(super) fn choose(condition: Expr, yes: Expr, no: Expr) -> Expr {
    Expr::Choose(Box::new(condition), Box::new(yes), Box::new(no))
}

pub(super) const UNDEFINED: Expr = Expr::Constant(Value::Undefined);

pub(super) fn is_nothing(value: Expr) -> Expr {
    binary(Binary::LooselyEqual, value, Expr::Constant(Value::Null))
}

/// Subtracting nothing makes a number of anything, and leaves a symbolic one as it is.
pub(super) fn as_number(value: Expr) -> Expr {
    binary(Binary::Subtract, value, Expr::int(0))
}

/// The character that an escape such as `\n` or `\u00e9` stands for.
fn unescaped(escape: &str) -> Option<String> {
    let letter = match &escape[1..] {
        "n" => '\n',
        "t" => '\t',
        "r" => '\r',
        "b" => '\u{8}',
        "f" => '\u{c}',
        "v" => '\u{b}',
        "0" => '\0',
        "\n" => return Some(String::new()),
        code if code.len() > 1 && code.starts_with(['u', 'x']) => {
            char::from_u32(u32::from_str_radix(code[1..].trim_matches(['{', '}']), 16).ok()?)?
        }
        other => other.chars().next()?,
    };
    Some(letter.to_string())
}

impl Lowering<'_> {
    pub(super) fn field(&mut self, node: Node, name: &str) -> Expr {
        self.expression(node.child_by_field_name(name))
    }

    pub(super) fn expression(&mut self, node: Option<Node>) -> Expr {
        let Some(node) = node else { return UNDEFINED };
        self.understood(node).unwrap_or_else(|| self.opaque(node, &format!("uses {}", node.kind().replace('_', " "))))
    }

    pub(super) fn expressions(&mut self, node: Node) -> Option<Vec<Expr>> {
        let parts = children(node);
        let is_plain = parts.iter().all(|part| part.kind() != "spread_element");
        is_plain.then(|| parts.into_iter().map(|part| self.expression(Some(part))).collect())
    }

    fn operator(&self, node: Node) -> Option<&'static str> {
        node.child_by_field_name("operator").map(|operator| operator.kind())
    }

    fn understood(&mut self, node: Node) -> Option<Expr> {
        Some(match node.kind() {
            "parenthesized_expression" => self.expression(children(node).pop()),
            "sequence_expression" => Expr::Sequence(self.expressions(node)?),
            "true" | "false" => Expr::Constant(Value::Bool(node.kind() == "true")),
            "null" => Expr::Constant(Value::Null),
            "undefined" => UNDEFINED,
            "number" => {
                let text = self.source(node).replace('_', "");
                let is_octal =
                    text.len() > 1 && text.starts_with('0') && text.bytes().all(|digit| digit.is_ascii_digit());
                let number = Some(script::parse_number(&text)).filter(|number| !number.is_nan() && !is_octal)?;
                Expr::Constant(script::number(number))
            }
            "string" | "template_string" => self.text(node)?,
            "array" => Expr::List(self.expressions(node)?),
            "object" => Expr::Record(children(node).into_iter().map(|pair| self.pair(pair)).collect::<Option<_>>()?),
            "identifier" | "shorthand_property_identifier" => self.identifier(node)?,
            "member_expression" | "subscript_expression" => self.member(node)?,
            "call_expression" => self.call(node)?,
            "unary_expression" => self.unary(node)?,
            "binary_expression" => {
                let operator = self.operator(node).filter(|own| !matches!(*own, "in" | "instanceof" | ">>>"))?;
                let (left, right) = (self.field(node, "left"), self.field(node, "right"));
                self.combine(operator, left, right)?
            }
            "ternary_expression" => {
                choose(self.field(node, "condition"), self.field(node, "consequence"), self.field(node, "alternative"))
            }
            "assignment_expression" => {
                let (mut steps, place) = self.place(node.child_by_field_name("left")?)?;
                steps.push(place.assign(self.field(node, "right")));
                sequence(steps)
            }
            "augmented_assignment_expression" => {
                let operator = self.operator(node)?.strip_suffix('=').filter(|own| *own != ">>>")?;
                let (mut steps, place) = self.place(node.child_by_field_name("left")?)?;
                let right = self.field(node, "right");
                steps.push(place.clone().assign(self.combine(operator, place, right)?));
                sequence(steps)
            }
            "update_expression" => {
                let argument = node.child_by_field_name("argument")?;
                let change = if self.operator(node)? == "++" { -1 } else { 1 };
                let (mut steps, place) = self.place(argument)?;
                let is_used = node.parent().is_some_and(|parent| !parent.kind().ends_with("statement"))
                    || node.parent().is_some_and(|parent| parent.kind() == "return_statement");
                let old =
                    (is_used && argument.start_byte() == node.start_byte()).then(|| Expr::Local(self.new_local()));
                steps.extend(old.clone().map(|old| old.assign(as_number(place.clone()))));
                steps.push(place.clone().assign(binary(Binary::Subtract, place, Expr::int(change))));
                steps.extend(old);
                sequence(steps)
            }
            _ => return None,
        })
    }

    fn text(&mut self, node: Node) -> Option<Expr> {
        let mut text = Expr::text("");
        for part in children(node) {
            let next = match part.kind() {
                "template_substitution" => self.expression(children(part).pop()),
                "escape_sequence" => Expr::text(unescaped(self.source(part))?),
                _ => Expr::text(self.source(part)),
            };
            text = match (text, next) {
                (Expr::Constant(left), Expr::Constant(right)) => {
                    Expr::text([script::to_text(&left), script::to_text(&right)].concat())
                }
                (left, right) => binary(Binary::Add, left, right),
            };
        }
        Some(text)
    }

    fn pair(&mut self, pair: Node) -> Option<(Name, Expr)> {
        if pair.kind() == "shorthand_property_identifier" {
            return Some((self.source(pair).into(), self.expression(Some(pair))));
        }
        let key = pair.child_by_field_name("key")?;
        let name = match key.kind() {
            "property_identifier" => self.source(key).into(),
            _ => match self.understood(key)? {
                Expr::Constant(key) => script::to_text(&key),
                _ => return None,
            },
        };
        Some((name, self.field(pair, "value")))
    }

    fn is_chart(&self) -> bool {
        self.scripts.machine.semantics == Semantics::Scxml
    }

    fn identifier(&mut self, node: Node) -> Option<Expr> {
        Some(match self.source(node) {
            "NaN" => Expr::Constant(Value::real(f64::NAN)),
            "Infinity" => Expr::Constant(Value::real(f64::INFINITY)),
            "_name" if self.is_chart() => Expr::text(&*self.scripts.machine.name),
            "_event" if self.is_chart() => {
                Expr::Record(vec![("name".into(), Expr::EventName), ("data".into(), Expr::Payload)])
            }
            name if self.scripts.functions.contains_key(&format!("{}{name}", self.scripts.scope)) => return None,
            _ => self.named(node, false),
        })
    }

    fn member(&mut self, node: Node) -> Option<Expr> {
        if let Some(global) = self.global(node, false) {
            return Some(global);
        }
        let object = node.child_by_field_name("object")?;
        let key = match node.child_by_field_name("property") {
            Some(name) => Expr::text(self.source(name)),
            None => self.field(node, "index"),
        };
        let name = if let Expr::Constant(Value::Text(name)) = &key { &**name } else { "" };
        let constant = |number: f64| Some(Expr::Constant(script::number(number)));
        match (self.source(object), name) {
            ("_event", "name") if self.is_chart() => Some(Expr::EventName),
            ("_event", "data") if self.is_chart() => Some(Expr::Payload),
            ("_event", _) if self.is_chart() => None,
            ("Math", "PI") => constant(std::f64::consts::PI),
            ("Math", "E") => constant(std::f64::consts::E),
            ("Number", "MAX_SAFE_INTEGER") => constant(9_007_199_254_740_991.0),
            _ if node.child_by_field_name("optional_chain").is_some() => {
                // The rest of a longer chain would have to be skipped too.
                node.parent().filter(|own| {
                    !own.kind().ends_with("_expression")
                        || own.child_by_field_name("object") != Some(node)
                        || own.child_by_field_name("optional_chain").is_some()
                })?;
                let whole = self.expression(Some(object));
                let (steps, whole) = self.once(whole);
                Some(sequence([steps, vec![choose(is_nothing(whole.clone()), UNDEFINED, member(whole, key))]].concat()))
            }
            _ => Some(member(self.expression(Some(object)), key)),
        }
    }

    /// What must run first, and then an expression for the same value that can be evaluated again and again.
    pub(super) fn once(&mut self, expr: Expr) -> (Vec<Expr>, Expr) {
        if matches!(expr, Expr::Constant(_) | Expr::Variable(_) | Expr::Local(_) | Expr::Payload) {
            return (Vec::new(), expr);
        }
        let local = Expr::Local(self.new_local());
        (vec![local.clone().assign(expr)], local)
    }

    /// The same for a place that is written.
    pub(super) fn place(&mut self, node: Node) -> Option<(Vec<Expr>, Expr)> {
        match node.kind() {
            "identifier" => Some((Vec::new(), self.named(node, true))),
            "parenthesized_expression" => self.place(children(node).pop()?),
            "member_expression" | "subscript_expression" => {
                if let Some(global) = self.global(node, true) {
                    return Some((Vec::new(), global));
                }
                let Expr::Member(_, whole, key) = self.member(node)? else { return None };
                let ((first, whole), (second, key)) = (self.once(*whole), self.once(*key));
                Some(([first, second].concat(), member(whole, key)))
            }
            _ => None,
        }
    }

    fn unary(&mut self, node: Node) -> Option<Expr> {
        let operator = self.operator(node).filter(|own| *own != "delete")?;
        let operand = self.field(node, "argument");
        Some(match (operator, operand) {
            ("!", operand) => !operand,
            ("-", Expr::Constant(number)) => Expr::Constant(script::number(-script::to_number(&number))),
            ("-", operand) => binary(Binary::Multiply, Expr::int(-1), operand),
            ("+", operand) => as_number(operand),
            ("~", operand) => binary(Binary::BitXor, operand, Expr::int(-1)),
            ("typeof", operand) => builtin(Builtin::TypeOf, [operand]),
            (_, operand) => Expr::Sequence(vec![operand, UNDEFINED]),
        })
    }

    fn combine(&mut self, operator: &str, left: Expr, right: Expr) -> Option<Expr> {
        let operator = match operator {
            "&&" => return Some(Expr::And(Box::new(left), Box::new(right))),
            "||" => return Some(Expr::Or(Box::new(left), Box::new(right))),
            "??" => {
                let (mut steps, left) = self.once(left);
                steps.push(choose(is_nothing(left.clone()), right, left));
                return Some(sequence(steps));
            }
            "**" => return Some(builtin(Builtin::Pow, [left, right])),
            "!=" => return Some(!binary(Binary::LooselyEqual, left, right)),
            "!==" => return Some(!binary(Binary::Equal, left, right)),
            "==" => Binary::LooselyEqual,
            "===" => Binary::Equal,
            // JEXL divides whole numbers in its own way.
            "/" if self.scripts.dialect == Dialect::Jexl => return None,
            _ => Binary::written(operator)?,
        };
        Some(binary(operator, left, right))
    }
}

pub(super) fn sequence(mut steps: Vec<Expr>) -> Expr {
    if steps.len() == 1 { steps.remove(0) } else { Expr::Sequence(steps) }
}
