//! The regular expressions of models.

use std::cell::RefCell;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use crate::value::Value;

/// The most patterns that are kept compiled.
const MOST_KEPT: usize = 256;

type Compiled = FxHashMap<(Value, Option<Value>), Option<Rc<Regex>>>;

thread_local! {
    /// A search for inputs tries one pattern on thousands of texts.
    static COMPILED: RefCell<Compiled> = RefCell::default();
}

pub(crate) fn pattern(pattern: &Value, flags: Option<&Value>) -> Option<Rc<Regex>> {
    let compile = || {
        let flags = flags.and_then(Value::text).unwrap_or_default();
        let mut builder = RegexBuilder::new(pattern.text()?);
        builder.case_insensitive(flags.contains('i')).multi_line(flags.contains('m'));
        builder.dot_matches_new_line(flags.contains('s')).ignore_whitespace(flags.contains('x'));
        builder.build().ok().map(Rc::new)
    };
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() > MOST_KEPT {
            compiled.clear();
        }
        compiled.entry((pattern.clone(), flags.cloned())).or_insert_with(compile).clone()
    })
}

/// FEEL's `replace`, in which `$1` is a group whatever follows it, and a backslash makes `$` or itself plain.
pub(super) fn replace(arguments: &[Value]) -> Option<Value> {
    let pattern = pattern(&arguments[1], arguments.get(3))?;
    let (mut template, mut characters) = (String::new(), arguments[2].text()?.chars().peekable());
    while let Some(character) = characters.next() {
        match character {
            '$' if characters.peek().is_some_and(char::is_ascii_digit) => {
                let mut group = characters.next()?.to_digit(10)? as usize;
                while let Some(longer) =
                    characters.peek().and_then(|next| Some(group * 10 + next.to_digit(10)? as usize))
                    && longer < pattern.captures_len()
                {
                    (group, _) = (longer, characters.next());
                }
                template.push_str(&format!("${{{group}}}"));
            }
            '$' => template.push_str("$$"),
            '\\' => template.push_str(match characters.next_if(|next| "$\\".contains(*next)) {
                Some('$') => "$$",
                _ => "\\",
            }),
            plain => template.push(plain),
        }
    }
    let (text, mut replaced, mut end) = (arguments[0].text()?, String::new(), 0);
    for groups in pattern.captures_iter(text) {
        let found = groups.get(0)?;
        let most_added = template.len() + template.matches('$').count() * found.len();
        if replaced.len() > super::MOST_LENGTH || most_added > super::MOST_SIZE {
            return None;
        }
        replaced.push_str(&text[end..found.start()]);
        groups.expand(&template, &mut replaced);
        end = found.end();
    }
    Some((replaced + &text[end..]).into())
}
