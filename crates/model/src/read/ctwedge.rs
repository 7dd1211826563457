//! CTWedge: `Model NAME`, `Parameters:` and `Constraints:`, with each constraint between two `#`.

use fewest_logic::Value;

use super::Model;
use super::draft::{Draft, Step};
use super::infix::{Dialect, Kind, Passage, Tokens};
use super::values::{infer_type, integers, text_choice};
use crate::{Choice, Diagnostics, Parameter, Range, Source};

/// Whether `text` starts as a CTWedge model does.
pub(super) fn is_ctwedge(text: &str) -> bool {
    let tokens = Tokens::new(text);
    tokens.sees("Model") && tokens.ahead().next.kind != Kind::Sign && tokens.ahead().ahead().sees("Parameters")
}

pub(super) fn read(source: &Source) -> Result<Model, Diagnostics> {
    let text = source.text();
    let passage = Passage { source, written: 0..text.len(), text, dialect: Dialect::Foreign };
    let mut reader = Reader { draft: Draft::new(source), tokens: Tokens::new(text), passage };
    reader.expect("Model")?;
    reader.tokens.take();
    reader.expect("Parameters")?;
    reader.expect(":")?;
    while reader.tokens.next.kind != Kind::End && !reader.eat_constraints_heading() {
        let (parameter, name) = reader.parameter()?;
        let step = reader.draft.declare(parameter, source.span_of(name)).map(drop);
        reader.draft.note(step)?;
    }
    reader.draft.end_parameters()?;
    while reader.tokens.next.kind != Kind::End {
        let step = reader.constraint();
        if step.is_err() {
            while reader.tokens.next.kind != Kind::End && reader.tokens.take().text != "#" {}
        }
        reader.draft.note(step)?;
    }
    reader.draft.finish()
}

struct Reader<'s> {
    draft: Draft<'s>,
    tokens: Tokens<'s>,
    passage: Passage<'s, 's>,
}

impl<'s> Reader<'s> {
    fn eat_constraints_heading(&mut self) -> bool {
        if !self.tokens.sees("Constraints") || !self.tokens.ahead().sees(":") {
            return false;
        }
        let after = self.tokens.ahead().ahead();
        let is_heading = !["{", "[", "Boolean"].iter().any(|start| after.sees(start));
        if is_heading {
            self.tokens = after;
        }
        is_heading
    }

    /// A parameter, and its name as a slice of the source.
    fn parameter(&mut self) -> Step<(Parameter, &'s str)> {
        if self.tokens.next.kind != Kind::Word {
            return Err(self.passage.unexpected(&self.tokens, "a parameter's name, or `Constraints:`"));
        }
        let name = self.tokens.take().text;
        self.expect(":")?;
        let is_range = self.tokens.sees("[");
        let choices = if self.tokens.eat("Boolean") {
            [true, false].map(|truth| Choice::new(Value::Bool(truth), truth.to_string())).into()
        } else if self.tokens.eat("{") {
            self.elements()?
        } else if self.tokens.eat("[") {
            self.range(name)?
        } else {
            return Err(self.passage.unexpected(&self.tokens, "`Boolean`, `{a, b}` or `[1 .. 9]`"));
        };
        self.tokens.eat(";");
        let range = Range::of_listed(&choices).filter(|_| is_range);
        Ok((Parameter { range, ..Parameter::new(name, choices) }, name))
    }

    fn elements(&mut self) -> Step<Vec<Choice>> {
        let mut choices = Vec::new();
        while !self.tokens.eat("}") {
            let sign = if self.tokens.ahead().next.kind == Kind::Number && self.tokens.eat("-") { "-" } else { "" };
            choices.push(match self.tokens.next.kind.clone() {
                Kind::Word | Kind::Number => text_choice(&[sign, self.tokens.take_joined("-")].concat()),
                Kind::Text(text) => {
                    self.tokens.take();
                    text_choice(&text)
                }
                _ => return Err(self.passage.unexpected(&self.tokens, "a value or `}`")),
            });
            self.tokens.eat(",");
        }
        infer_type(&mut choices);
        Ok(choices)
    }

    fn range(&mut self, name: &str) -> Step<Vec<Choice>> {
        let least = self.integer()?;
        self.expect("..")?;
        let most = self.integer()?;
        self.expect("]")?;
        let has_step = !self.tokens.ahead().sees(":") && self.tokens.eat("step");
        let step = if has_step { self.integer()? } else { 1 };
        integers(&self.draft, least..=most, step, self.draft.source.span_of(name))
    }

    fn integer(&mut self) -> Step<i64> {
        let sign = if self.tokens.eat("-") { "-" } else { "" };
        let number = [sign, self.tokens.next.text].concat().parse();
        let number = number.map_err(|_| self.passage.unexpected(&self.tokens, "a whole number"))?;
        self.tokens.take();
        Ok(number)
    }

    fn constraint(&mut self) -> Step {
        self.expect("#")?;
        let start = self.draft.source.span_of(self.tokens.next.text).start;
        let condition = self.passage.condition(&mut self.draft, &mut self.tokens)?;
        let end = self.draft.source.span_of(self.tokens.last).end;
        if !self.tokens.eat("#") {
            return Err(self.passage.unexpected(&self.tokens, "an operator, or the `#` that ends a constraint"));
        }
        self.draft.constrain(condition, start..end);
        Ok(())
    }

    fn expect(&mut self, text: &str) -> Step {
        if self.tokens.eat(text) { Ok(()) } else { Err(self.passage.unexpected(&self.tokens, &format!("`{text}`"))) }
    }
}
