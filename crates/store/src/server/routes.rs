//! What each request of a client does.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use blake3::Hash;
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Response, StatusCode};
use itertools::Itertools;

use super::Site;
use super::access::Access;
use super::bodies::{Download, Upload};
use crate::address::{is_name, name_rule};
use crate::backend::folder::Folder;
use crate::backend::{Backend, State};
use crate::blob::Blob;
use crate::version::{FORMAT, LONGEST_RECORD, parse};
use crate::{Address, Error, Store, Version};

/// Why a request is not served.
pub struct Refusal(pub StatusCode, pub String);

pub type Answer = Result<Response<Download>, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Refusal {
        let status = match &error {
            Error::Io(error) if matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof) => {
                StatusCode::BAD_REQUEST
            }
            // Unlike 500, this does not make clients try again.
            Error::Io(_) => StatusCode::INSUFFICIENT_STORAGE,
            Error::Refused(_) | Error::Conflict { .. } => StatusCode::BAD_REQUEST,
        };
        Refusal(status, error.to_string())
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        Error::Io(error).into()
    }
}

pub fn absent() -> Refusal {
    Refusal(
        StatusCode::NOT_FOUND,
        "there is no such thing here; a baseline is at /NAME, with no further `/`".to_owned(),
    )
}

pub fn reply(status: StatusCode, kind: &'static str, body: Download) -> Response<Download> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let challenge = (header::WWW_AUTHENTICATE, "Basic realm=\"fewest: the token is the password\"");
    let always = [
        (header::CONTENT_TYPE, kind),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ];
    let headers = always.into_iter().chain((status == StatusCode::UNAUTHORIZED).then_some(challenge));
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub fn text(status: StatusCode, text: &str) -> Response<Download> {
    reply(status, "text/plain; charset=utf-8", Download::of_bytes(format!("{text}\n")))
}

fn json(bytes: Vec<u8>) -> Answer {
    Ok(reply(StatusCode::OK, "application/json", Download::of_bytes(bytes)))
}

fn created() -> Answer {
    Ok(reply(StatusCode::CREATED, "text/plain", Download::of_bytes("")))
}

impl Site {
    pub(super) fn respond(&self, head: &Parts, access: Access, upload: &mut Upload) -> Response<Download> {
        self.route(head, access, upload).unwrap_or_else(|Refusal(status, why)| {
            // A client that is still sending would see a broken connection, and not the reason.
            if status.is_server_error() {
                let _ = io::copy(upload, &mut io::sink());
            }
            // Nothing of the request is logged, as a careless client may have put its token anywhere.
            if status != StatusCode::NOT_FOUND {
                (self.settings.log)(&format!("refused with {}: {why}", status.as_u16()));
            }
            text(status, &why)
        })
    }

    fn route(&self, head: &Parts, access: Access, upload: &mut Upload) -> Answer {
        let steps = head.uri.path().split('/').skip(1).collect_vec();
        let is_reading = [Method::GET, Method::HEAD].contains(&head.method);
        let (name, rest) = match steps.split_first() {
            Some((&"", [])) if is_reading => return self.list_baselines(),
            Some((name, rest)) if is_name(name) => (*name, rest),
            _ => return Err(Refusal(StatusCode::BAD_REQUEST, name_rule())),
        };
        let number = |text: &str| text.parse::<u64>().map_err(|_| absent());
        let hash = |text: &str| Hash::from_hex(text).map_err(|_| absent());
        match rest {
            [] | [""] if is_reading => self.list_versions(name, rest.is_empty()),
            ["reports", which] if is_reading => {
                self.report(name, (*which != "latest").then(|| number(which)).transpose()?)
            }
            ["state"] if is_reading => self.state(name, access),
            ["versions", which] if is_reading => json(self.folder(name).version(number(which)?)?.ok_or_else(absent)?),
            ["blobs", which] if is_reading => self.get(name, hash(which)?, head),
            _ if is_reading => Err(absent()),
            _ if access == Access::Read => Err(Refusal(StatusCode::FORBIDDEN, "this token may only read".to_owned())),
            ["versions", which] if head.method == Method::PUT => self.commit(name, number(which)?, upload),
            ["blobs", which] if head.method == Method::PUT => {
                let blob = Blob { hash: hash(which)?, size: stated_size(upload, self.settings.most_bytes)? };
                self.folder(name).put(blob, upload)?;
                created()
            }
            _ => Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "only blobs and versions are written, by PUT".to_owned())),
        }
    }

    fn folder(&self, name: &str) -> Folder {
        Folder::among(&self.settings.folder, name)
    }

    pub(super) fn store(&self, name: &str, number: Option<u64>) -> Store {
        Store::on(Address { number, ..Address::of_folder(name.as_ref()) }, Arc::new(self.folder(name)))
    }

    fn state(&self, name: &str, access: Access) -> Answer {
        let (may_push, most_bytes) = (access == Access::Push, Some(self.settings.most_bytes));
        let mut state = serde_json::json!(State { may_push, most_bytes, ..self.folder(name).state()? });
        state["version"] = FORMAT.into();
        json(state.to_string().into_bytes())
    }

    fn get(&self, name: &str, hash: Hash, head: &Parts) -> Answer {
        let folder = self.folder(name);
        let size = folder.size(hash)?.ok_or_else(absent)?;
        let asked = head.headers.get(header::RANGE).and_then(|own| range(own.to_str().ok()?));
        let part = asked.clone().map_or(0..size, |own| own.start..own.end.min(size));
        if asked.is_some() && part.is_empty() {
            return Err(Refusal(StatusCode::RANGE_NOT_SATISFIABLE, format!("the blob has {size} bytes")));
        }
        let body = Download::of_file(part.end - part.start, folder.get(Blob { hash, size }, part.clone())?);
        let status = if asked.is_some() { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
        let mut response = reply(status, "application/octet-stream", body);
        let stated =
            asked.and_then(|_| HeaderValue::try_from(format!("bytes {}-{}/{size}", part.start, part.end - 1)).ok());
        response.headers_mut().extend(stated.map(|value| (header::CONTENT_RANGE, value)));
        Ok(response)
    }

    /// Takes no client's word that a version is whole.
    fn commit(&self, name: &str, number: u64, upload: &mut Upload) -> Answer {
        let mut record = vec![0; stated_size(upload, LONGEST_RECORD)? as usize];
        upload.read_exact(&mut record)?;
        let (folder, store) = (self.folder(name), self.store(name, None));
        let version: Version = parse(&record).map_err(|why| store.refusal(number, &why))?;
        let taken = || Refusal(StatusCode::CONFLICT, format!("version {number} is not the next of {name}"));
        if version.number != number || number.checked_sub(1) != Some(folder.state()?.latest) {
            return Err(taken());
        }
        if store.version(number - 1)?.is_some_and(|before| before.baseline != version.baseline) {
            return Err(store.refusal(number, "belongs to another baseline").into());
        }
        if version.bytes > self.settings.most_bytes {
            return Err(too_large(self.settings.most_bytes));
        }
        let uploaded = |blob: Blob| match folder.has(blob)? {
            true => Ok(()),
            false => Err(store.refusal(number, &format!("needs the blob {}, which was not uploaded", blob.hash))),
        };
        uploaded(version.index)?;
        store.index(&version)?.blobs.iter().try_for_each(|holder| uploaded(holder.blob))?;
        if !folder.commit(number, &record)? {
            return Err(taken());
        }
        (self.settings.log)(&format!("{name} has version {number}"));
        created()
    }
}

fn too_large(most: u64) -> Refusal {
    Refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("the limit is {most} bytes"))
}

fn stated_size(upload: &Upload, most: u64) -> Result<u64, Refusal> {
    let size =
        upload.size().ok_or_else(|| Refusal(StatusCode::LENGTH_REQUIRED, "state the Content-Length".to_owned()))?;
    if size > most { Err(too_large(most)) } else { Ok(size) }
}

/// One range with both its ends. HTTP lets a server ignore any other.
fn range(header: &str) -> Option<Range<u64>> {
    let (first, last) = header.strip_prefix("bytes=")?.split_once('-')?;
    Some(first.parse().ok()?..last.parse::<u64>().ok()?.saturating_add(1))
}
