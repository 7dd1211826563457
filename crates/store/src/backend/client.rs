//! A baseline on our own server.

use std::io::{self, Read};
use std::ops::Range;

use ureq::Body;
use ureq::http::{Method, Response, StatusCode, header};
use url::Url;

use super::web::{Content, Web, has_size_of, range_header};
use super::{Backend, State, blob_key, lost};
use crate::blob::Blob;
use crate::version::{LONGEST_RECORD, parse};
use crate::{Error, Token, Variables};

/// The most bytes of a server's explanation that are passed on.
const LONGEST_REASON: u64 = 500;

pub struct Client {
    web: Web,
    url: Url,
    token: Token,
}

impl Client {
    pub fn new(url: &Url, name: &str, variables: Variables) -> Result<Client, Error> {
        let lack = || Error::Refused(format!("{name} needs the server's token in {}", Token::VARIABLE));
        let token = Token::read(Token::VARIABLE, variables)?.ok_or_else(lack)?;
        Ok(Client { web: Web::new(url, name), url: url.clone(), token })
    }

    fn send(
        &self,
        method: Method,
        path: &str,
        more: &[(&str, &str)],
        content: Content,
    ) -> Result<Response<Body>, Error> {
        let bearer = format!("Bearer {}", self.token.secret());
        self.web.send(
            method,
            &format!("{}/{path}", self.url),
            &[&[("authorization", &*bearer)], more].concat(),
            content,
        )
    }

    fn refusal(&self, answer: Response<Body>) -> Error {
        let (name, status) = (&self.web.name, answer.status());
        if status == StatusCode::UNAUTHORIZED {
            return Error::Refused(format!("{name} does not accept the token in {}", Token::VARIABLE));
        }
        let is_text =
            answer.headers().get(header::CONTENT_TYPE).is_some_and(|own| own.as_bytes().starts_with(b"text/plain"));
        let reason = self.web.start_of(answer, if is_text { LONGEST_REASON } else { 0 }).unwrap_or_default();
        let reason =
            String::from_utf8_lossy(&reason).trim().replace(self.token.secret(), "...").replace(char::is_control, " ");
        let message = match status {
            _ if status.is_redirection() => {
                format!("{name} answers {status}, and no redirect is followed with a token")
            }
            StatusCode::PAYLOAD_TOO_LARGE if reason.is_empty() => {
                format!("{name} answers {status}; raise the limit of its proxy")
            }
            _ if reason.is_empty() => format!("{name} answers {status}"),
            _ => format!("{name} answers {status}: {reason}"),
        };
        if status.is_server_error() { io::Error::other(message).into() } else { Error::Refused(message) }
    }
}

impl Backend for Client {
    fn state(&self) -> Result<State, Error> {
        let answer = self.send(Method::GET, "state", &[], None)?;
        if answer.status() != StatusCode::OK {
            return Err(self.refusal(answer));
        }
        let strange =
            |why| Error::Refused(format!("{} is no baseline of `fewest serve`, or its answer {why}", self.web.name));
        parse(&self.web.start_of(answer, LONGEST_RECORD)?).map_err(strange)
    }

    fn version(&self, number: u64) -> Result<Option<Vec<u8>>, Error> {
        let answer = self.send(Method::GET, &format!("versions/{number}"), &[], None)?;
        match answer.status() {
            StatusCode::OK => Ok(Some(self.web.start_of(answer, LONGEST_RECORD)?)),
            StatusCode::NOT_FOUND => Ok(None),
            _ => Err(self.refusal(answer)),
        }
    }

    fn has(&self, blob: Blob) -> Result<bool, Error> {
        let answer = self.send(Method::HEAD, &blob_key(blob), &[], None)?;
        match answer.status() {
            StatusCode::OK => Ok(has_size_of(&answer, blob)),
            StatusCode::NOT_FOUND => Ok(false),
            _ => Err(self.refusal(answer)),
        }
    }

    fn get(&self, blob: Blob, range: Range<u64>) -> Result<Box<dyn Read + Send>, Error> {
        let answer = self.send(Method::GET, &blob_key(blob), &[("range", &range_header(&range))], None)?;
        match answer.status() {
            StatusCode::OK | StatusCode::PARTIAL_CONTENT => Ok(self.web.part_of(answer, range)?),
            StatusCode::NOT_FOUND | StatusCode::RANGE_NOT_SATISFIABLE => Err(lost(&self.web.name, blob)),
            _ => Err(self.refusal(answer)),
        }
    }

    /// The server checks the hash.
    fn put(&self, blob: Blob, content: &mut dyn Read) -> Result<(), Error> {
        let content = &mut content.take(blob.size);
        let answer = self.send(Method::PUT, &blob_key(blob), &[], Some((blob.size, content)))?;
        if answer.status() == StatusCode::CREATED { Ok(()) } else { Err(self.refusal(answer)) }
    }

    fn commit(&self, number: u64, mut record: &[u8]) -> Result<bool, Error> {
        let answer =
            self.send(Method::PUT, &format!("versions/{number}"), &[], Some((record.len() as u64, &mut record)))?;
        match answer.status() {
            StatusCode::CREATED => Ok(true),
            StatusCode::CONFLICT => Ok(false),
            _ => Err(self.refusal(answer)),
        }
    }
}
