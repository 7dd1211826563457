//! Calls: of the model's own functions, of JavaScript's library, and of what is unknown.

use tree_sitter::Node;

use super::expressions::{UNDEFINED, as_number, binary, builtin, is_nothing, member, sequence};
use super::{Dialect, Lowering};
use crate::code::{Binary, Builtin, Effect, Expr};
use crate::value::Value;

fn function(name: &str) -> Option<Builtin> {
    Some(match name {
        "Math.abs" => Builtin::Abs,
        "Math.min" => Builtin::Min,
        "Math.max" => Builtin::Max,
        "Math.floor" => Builtin::Floor,
        "Math.ceil" => Builtin::Ceil,
        "Math.round" => Builtin::Round,
        "Math.trunc" => Builtin::Trunc,
        "Math.sqrt" => Builtin::Sqrt,
        "Math.pow" => Builtin::Pow,
        "Math.exp" => Builtin::Exp,
        "Math.log" => Builtin::Log,
        "Math.sin" => Builtin::Sin,
        "Math.cos" => Builtin::Cos,
        "parseInt" | "Number.parseInt" => Builtin::ParseInt,
        "parseFloat" | "Number.parseFloat" => Builtin::ParseFloat,
        _ => return None,
    })
}

fn method(name: &str) -> Option<Builtin> {
    Some(match name {
        "substr" => Builtin::Substr,
        "substring" => Builtin::Substring,
        "slice" => Builtin::Slice,
        "indexOf" => Builtin::IndexOf,
        "lastIndexOf" => Builtin::LastIndexOf,
        "startsWith" => Builtin::StartsWith,
        "endsWith" => Builtin::EndsWith,
        "toUpperCase" => Builtin::ToUpperCase,
        "toLowerCase" => Builtin::ToLowerCase,
        "trim" => Builtin::Trim,
        "join" => Builtin::Join,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, node: Node) -> Option<Expr> {
        let callee = node.child_by_field_name("function")?;
        let list = node.child_by_field_name("arguments").filter(|list| list.kind() == "arguments")?;
        let (name, mut arguments) = (self.source(callee), self.expressions(list)?);
        if let Some(&own) = self.scripts.functions.get(&format!("{}{name}", self.scripts.scope)) {
            return Some(Expr::Call(own, arguments));
        }
        if let Some(function) = function(name) {
            return Some(builtin(function, arguments));
        }
        let is_jexl = self.scripts.dialect == Dialect::Jexl;
        Some(match (name, &arguments[..]) {
            ("In", [Expr::Constant(Value::Text(state))]) => {
                self.scripts.states.get(&**state).map_or(Expr::Constant(Value::Bool(false)), |&own| Expr::Active(own))
            }
            ("Number", [value]) => as_number(value.clone()),
            ("String", [value]) => binary(Binary::Add, Expr::text(""), value.clone()),
            ("Boolean", [value]) => !!value.clone(),
            ("isNaN", [value]) => {
                let (mut steps, number) = self.once(as_number(value.clone()));
                steps.push(!binary(Binary::Equal, number.clone(), number));
                sequence(steps)
            }
            ("size", [value]) if is_jexl => builtin(Builtin::Length, [value.clone()]),
            ("empty", [value]) if is_jexl => {
                let (mut steps, value) = self.once(value.clone());
                let has_no_length = binary(Binary::Equal, member(value.clone(), Expr::text("length")), Expr::int(0));
                steps.push(Expr::Or(Box::new(is_nothing(value)), Box::new(has_no_length)));
                sequence(steps)
            }
            ("eval", [_]) => {
                let snippet = self.snippet(node, "is opaque for text that holds more than constants and operators");
                self.scripts.boundless.push(snippet);
                Expr::Effect(Effect::Eval(snippet), arguments)
            }
            _ if name == "print" || name.starts_with("console.") => {
                Expr::Sequence(vec![Expr::Effect(Effect::Log, arguments), UNDEFINED])
            }
            _ if callee.kind() == "member_expression" && callee.child_by_field_name("optional_chain").is_none() => {
                let object = callee.child_by_field_name("object")?;
                if !matches!(self.source(object), "Math" | "Date" | "JSON" | "Object" | "Array" | "Number") {
                    arguments.insert(0, self.expression(Some(object)));
                    return Some(self.method(node, self.source(callee.child_by_field_name("property")?), arguments));
                }
                // Of these, only `Object.assign` and its like change their arguments.
                let snippet = self.snippet(node, &format!("calls `{name}`"));
                match self.source(object) {
                    "Object" => Expr::Effect(Effect::Foreign(snippet), arguments),
                    _ => sequence([arguments, vec![Expr::Opaque(snippet)]].concat()),
                }
            }
            _ if callee.kind() == "identifier" => self.foreign(node, name, arguments),
            _ => return None,
        })
    }

    fn method(&mut self, node: Node, name: &str, arguments: Vec<Expr>) -> Expr {
        match (name, method(name), arguments.len()) {
            (_, Some(method), _) => builtin(method, arguments),
            ("includes", ..) => binary(Binary::GreaterOrEqual, builtin(Builtin::IndexOf, arguments), Expr::int(0)),
            ("toString", _, 1) => binary(Binary::Add, Expr::text(""), arguments[0].clone()),
            ("push", ..) => Expr::Effect(Effect::Push, arguments),
            ("pop" | "shift", ..) => Expr::Effect(Effect::Pop { is_first: name == "shift" }, arguments),
            _ => self.foreign(node, name, arguments),
        }
    }

    fn foreign(&mut self, node: Node, name: &str, arguments: Vec<Expr>) -> Expr {
        let snippet = self.snippet(node, &format!("calls `{name}`"));
        self.scripts.foreign.push(snippet);
        Expr::Effect(Effect::Foreign(snippet), arguments)
    }
}
