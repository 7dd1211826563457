//! What a request may do.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;

use super::Settings;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Push,
}

/// A browser gives the token as a password. It repeats that unasked, even for other sites' pages, so it may only read.
pub fn granted(settings: &Settings, headers: &HeaderMap) -> Option<Access> {
    let (scheme, rest) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let (guess, most) = match scheme.to_ascii_lowercase().as_str() {
        "bearer" => (rest.trim().as_bytes().to_vec(), Access::Push),
        "basic" => {
            let pair = BASE64_STANDARD.decode(rest.trim()).ok()?;
            (pair.splitn(2, |&byte| byte == b':').nth(1)?.to_vec(), Access::Read)
        }
        _ => return None,
    };
    let may_read = settings.read_token.as_ref().is_some_and(|token| token.is(&guess));
    if settings.token.is(&guess) { Some(most) } else { may_read.then_some(Access::Read) }
}
