//! Spells JEXL's word operators as JavaScript's.

use itertools::Itertools;

pub(super) fn translated(text: &str) -> String {
    let mut quote = None;
    let mut is_escaped = false;
    let is_word = |letter: &char| {
        let is_quoted = quote.is_some();
        match quote {
            Some(open) if open == *letter && !is_escaped => quote = None,
            None if matches!(letter, '\'' | '"') => quote = Some(*letter),
            _ => {}
        }
        is_escaped = *letter == '\\' && !is_escaped;
        !is_quoted && (letter.is_alphanumeric() || matches!(letter, '_' | '$' | '.'))
    };
    let spelled = |word: String| {
        let symbol = match &*word {
            "eq" => "==",
            "ne" => "!=",
            "lt" => "<",
            "le" => "<=",
            "gt" => ">",
            "ge" => ">=",
            "and" => "&&",
            "or" => "||",
            "not" => "!",
            "mod" => "%",
            "div" => "/",
            _ => return word,
        };
        symbol.to_owned()
    };
    text.chars().chunk_by(is_word).into_iter().map(|(_, letters)| spelled(letters.collect())).collect()
}
