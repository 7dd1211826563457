//! The secret that a server asks of every request.

use std::fmt;

use crate::{Error, Variables};

/// A secret that cannot be printed by mistake.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// The variable that holds it.
    pub const VARIABLE: &str = "FEWEST_TOKEN";

    /// The token in the variable `name`, if there is one. A line end after it, as files of secrets have, does not count.
    pub fn read(name: &str, variables: Variables) -> Result<Option<Token>, Error> {
        let text = variables(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        if text.iter().flat_map(|text| text.bytes()).any(|byte| !byte.is_ascii_graphic()) {
            return Err(Error::Refused(format!("{name} may hold only ASCII letters, digits and punctuation")));
        }
        Ok(text.map(Token))
    }

    pub(crate) fn secret(&self) -> &str {
        &self.0
    }

    /// Hashes are compared in constant time, so the time of an answer tells nothing of the token.
    pub(crate) fn is(&self, guess: &[u8]) -> bool {
        blake3::hash(self.0.as_bytes()) == blake3::hash(guess)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Token(..)")
    }
}
