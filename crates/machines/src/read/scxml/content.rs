//! SCXML's executable content.

use std::path::Path;

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;
use roxmltree::Node;

use super::{Element, Reader};
use crate::code::{Code, Effect, Expr, Opaque, OpaqueId, Statement};
use crate::javascript::{Dialect, for_each};
use crate::value::Value;

pub(super) const UNDEFINED: Expr = Expr::Constant(Value::Undefined);

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$')).filter(|word| !word.is_empty())
}

/// An action in the few words that a diagram has room for.
fn summary(action: Element) -> Option<String> {
    let any = |names: &[&str]| names.iter().find_map(|&name| action.attribute(name)).unwrap_or("...");
    match action.tag_name().name() {
        "log" | "editorinfo" => None,
        "assign" | "data" | "var" => Some(format!("{} = {}", any(&["location", "id", "name"]), any(&["expr"]))),
        "script" => Some(action.text().unwrap_or(any(&["src"])).trim().to_owned()),
        name => Some(format!("{name} {}", any(&["event", "eventexpr", "sendid", "cond", "array"]))),
    }
}

impl<'x> Reader<'x> {
    /// The children of `block` as one piece of code.
    pub(super) fn content(&mut self, block: Element<'x>) -> Result<Code, Diagnostic> {
        self.code(block, &block.children().filter(Node::is_element).collect_vec())
    }

    pub(super) fn code(&mut self, block: Element<'x>, elements: &[Element<'x>]) -> Result<Code, Diagnostic> {
        let text = elements.iter().filter_map(|&element| summary(element)).join("; ");
        Ok(Code { site: self.site(block), text, body: self.statements(elements)? })
    }

    fn written(&self, element: Element) -> String {
        self.source.text()[element.range()].split_whitespace().join(" ")
    }

    /// What stands in the element, or in the file that its `src` names.
    pub(super) fn text(&self, element: Element) -> Result<String, Diagnostic> {
        let Some(named) = element.attribute("src") else {
            return Ok(element.children().filter(Node::is_text).filter_map(|own| own.text()).collect());
        };
        let beside = Path::new(self.source.name()).with_file_name(named.strip_prefix("file:").unwrap_or(named));
        let folder = self.folder.and_then(|folder| folder.canonicalize().ok());
        let path =
            beside.canonicalize().ok().filter(|path| path.is_file() && folder.is_some_and(|own| path.starts_with(own)));
        let path =
            path.ok_or_else(|| self.error(element, format!("`{named}` is no file within the model's folder")))?;
        Ok(Source::read(&path)?.text().to_owned())
    }

    fn required(&self, element: Element<'x>, name: &str) -> Result<&'x str, Diagnostic> {
        let missing = || self.error(element, format!("`<{}>` needs the attribute `{name}`", element.tag_name().name()));
        element.attribute(name).ok_or_else(missing)
    }

    fn expression(&mut self, element: Element, text: &str) -> Expr {
        self.scripts.expression(text, &self.site(element), self.free_local)
    }

    pub(super) fn attribute(&mut self, element: Element, name: &str) -> Option<Expr> {
        element.attribute(name).filter(|text| !text.trim().is_empty()).map(|text| self.expression(element, text))
    }

    /// The attribute `name`, or else the value of the expression in `nameexpr`.
    pub(super) fn text_or_expression(&mut self, element: Element, name: &str) -> Option<Expr> {
        element
            .attribute(name)
            .map(|text| Expr::text(text.trim()))
            .or_else(|| self.attribute(element, &format!("{name}expr")))
    }

    pub(super) fn snippet(&mut self, element: Element, reason: &str, may_send: bool) -> OpaqueId {
        let places = element.descendants().flat_map(|own| ["location", "idlocation"].map(|name| own.attribute(name)));
        let writes =
            places.flatten().filter_map(|place| words(place).next()).map(|name| self.scripts.declare(name)).collect();
        let (site, text, reason) = (self.site(element), self.written(element), reason.to_owned());
        let opaque = Opaque { site, text, reason, writes, may_send, may_throw: may_send, ..Opaque::default() };
        self.scripts.machine.add_opaque(opaque)
    }

    pub(super) fn opaque(&mut self, element: Element, reason: &str, may_send: bool) -> Expr {
        Expr::Opaque(self.snippet(element, reason, may_send))
    }

    pub(super) fn result(&mut self, element: Element<'x>) -> Code {
        let payload = match self.payload(element) {
            // A parameter that fails takes no other with it.
            Expr::Record(fields) if self.children(element, "param").count() > 1 => {
                Expr::Record(fields.into_iter().map(|(name, value)| (name, Expr::Caught(Box::new(value)))).collect())
            }
            payload => payload,
        };
        Code { site: self.site(element), text: self.written(element), body: vec![Statement::Return(payload)] }
    }

    /// The value of `<data>`, `<assign>` or `<content>`: an expression, JSON, or else text.
    fn value(&mut self, element: Element) -> Result<Expr, Diagnostic> {
        if let Some(expr) = self.attribute(element, "expr") {
            return Ok(expr);
        }
        if element.children().any(|child| child.is_element() && child.tag_name().name() != "editorinfo") {
            return Ok(self.opaque(element, "holds XML", false));
        }
        let text = self.text(element)?;
        Ok(match text.trim() {
            "" => UNDEFINED,
            text if text.starts_with(['{', '[', '\'']) || serde_json::from_str::<serde_json::Value>(text).is_ok() => {
                self.expression(element, text)
            }
            text => Expr::text(text.split_whitespace().join(" ")),
        })
    }

    pub(super) fn payload(&mut self, element: Element<'x>) -> Expr {
        if let Some(content) = self.children(element, "content").next() {
            return self.value(content).unwrap_or(UNDEFINED);
        }
        let listed = element.attribute("namelist").unwrap_or_default().split_whitespace();
        let mut fields = listed.map(|name| (name.into(), self.expression(element, name))).collect_vec();
        for parameter in self.children(element, "param") {
            let value = self.attribute(parameter, "expr").or_else(|| self.attribute(parameter, "location"));
            fields.push((parameter.attribute("name").unwrap_or_default().into(), value.unwrap_or(UNDEFINED)));
        }
        if fields.is_empty() { UNDEFINED } else { Expr::Record(fields) }
    }

    pub(super) fn assignment(&mut self, element: Element, location: &str, value: Expr) -> Expr {
        let is_declared = words(location).next().is_some_and(|name| self.declared.contains(name));
        if !is_declared && self.scripts.dialect == Dialect::JavaScript {
            return Expr::Effect(Effect::Throw, vec![Expr::text(format!("`{location}` is not declared"))]);
        }
        self.scripts.assignment(location, value, &self.site(element), self.free_local)
    }

    fn statements(&mut self, elements: &[Element<'x>]) -> Result<Vec<Statement>, Diagnostic> {
        elements.iter().map(|&element| self.statement(element)).flatten_ok().collect()
    }

    fn statement(&mut self, element: Element<'x>) -> Result<Vec<Statement>, Diagnostic> {
        const KNOWN: [&str; 8] = ["raise", "send", "cancel", "assign", "log", "script", "if", "foreach"];
        let is_own = element.tag_name().namespace() == self.namespace;
        let expr = match (element.tag_name().name(), is_own) {
            ("if", true) => return self.conditional(element),
            ("foreach", true) => return self.foreach(element),
            ("script", true) => {
                return Ok(self.scripts.statements(&self.text(element)?, &self.site(element), self.free_local));
            }
            ("editorinfo", false) => return Ok(Vec::new()),
            ("raise", true) => Expr::Effect(Effect::Raise, vec![Expr::text(self.required(element, "event")?.trim())]),
            ("send", true) => self.send(element)?,
            ("cancel", true) => {
                Expr::Effect(Effect::CancelTimer, self.text_or_expression(element, "sendid").into_iter().collect())
            }
            ("log", true) => {
                let label = element.attribute("label").map(|label| Expr::text(format!("{label}: ")));
                Expr::Effect(Effect::Log, label.into_iter().chain(self.attribute(element, "expr")).collect())
            }
            ("assign", true) => {
                let (location, value) = (self.required(element, "location")?, self.value(element)?);
                self.assignment(element, location, value)
            }
            (name @ "data", true) | (name @ "var", _) => {
                let name = self.required(element, if name == "data" { "id" } else { "name" })?;
                Expr::Variable(self.scripts.declare(name.trim())).assign(self.value(element)?)
            }
            (name, true) => {
                return Err(self.error(element, format!("`<{name}>` is no action")).with_nearest(name, KNOWN));
            }
            (_, false) => self.opaque(element, "is an action of some platform's own", true),
        };
        Ok(vec![Statement::Do(expr)])
    }

    fn conditional(&mut self, element: Element<'x>) -> Result<Vec<Statement>, Diagnostic> {
        /// Each `<elseif>` nests one level deeper.
        const MOST_BRANCHES: usize = 200;
        let mut branches = vec![(element, Vec::new())];
        for child in element.children().filter(Node::is_element) {
            match (child.tag_name().name(), branches.last_mut()) {
                ("elseif" | "else", _) | (_, None) => {
                    branches.push((child, child.children().filter(Node::is_element).collect()))
                }
                (_, Some(branch)) => branch.1.push(child),
            }
        }
        if branches.len() > MOST_BRANCHES {
            return Err(self.error(element, format!("this has more than the limit of {MOST_BRANCHES} branches")));
        }
        let mut rest = Vec::new();
        for (head, elements) in branches.into_iter().rev() {
            let body = self.statements(&elements)?;
            rest = match head.tag_name().name() {
                "else" => body,
                _ => {
                    let condition = self.expression(head, self.required(head, "cond")?);
                    vec![Statement::If(Expr::Caught(Box::new(condition)), body, rest)]
                }
            };
        }
        Ok(rest)
    }

    fn foreach(&mut self, element: Element<'x>) -> Result<Vec<Statement>, Diagnostic> {
        let items = self.expression(element, self.required(element, "array")?);
        let item = Expr::Variable(self.scripts.declare(self.required(element, "item")?.trim()));
        let locals = [self.free_local, self.free_local + 1].map(Expr::Local);
        let index = element.attribute("index").map(|name| Expr::Variable(self.scripts.declare(name.trim())));
        let mut body = index.map(|index| Statement::Do(index.assign(locals[1].clone()))).into_iter().collect_vec();
        self.free_local += 2;
        body.extend(self.statements(&element.children().filter(Node::is_element).collect_vec())?);
        self.free_local -= 2;
        Ok(for_each(locals, items, item, body))
    }
}
