//! A baseline in S3, or in a store that speaks its protocol.

use std::io::{self, Read};
use std::ops::Range;

use itertools::Itertools;
use rusty_s3::{Credentials, Method as Verb, UrlStyle};
use ureq::Body;
use ureq::http::{Method, Response, StatusCode};
use url::Url;

use super::web::{Content, Web, has_size_of, range_header};
use super::{Backend, State, VERSIONS, blob_key, lost, version_key, version_number};
use crate::address::is_exposed;
use crate::blob::Blob;
use crate::error::busy;
use crate::version::LONGEST_RECORD;
use crate::{Error, Variables};

/// The most that S3 takes in one request.
const LARGEST_OBJECT: u64 = 5 << 30;

/// The most bytes of XML in one answer.
const LONGEST_LIST: u64 = 4 << 20;

/// How many seconds a signature lasts.
const SIGNED_FOR: u64 = 900;

pub struct Bucket {
    web: Web,
    bucket: rusty_s3::Bucket,
    prefix: String,
    credentials: Credentials,
}

/// The text of each element with this name.
fn texts(xml: &[u8], name: &str) -> Vec<String> {
    let document = str::from_utf8(xml).ok().and_then(|text| roxmltree::Document::parse(text).ok());
    let elements = document.iter().flat_map(|own| own.descendants()).filter(|node| node.tag_name().name() == name);
    elements.map(|node| node.text().unwrap_or_default().to_owned()).collect()
}

impl Bucket {
    pub fn new(bucket: &str, prefix: &str, name: &str, variables: Variables) -> Result<Bucket, Error> {
        let read = |name: &str| variables(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let Some((key, secret)) = read("AWS_ACCESS_KEY_ID").zip(read("AWS_SECRET_ACCESS_KEY")) else {
            let cure = "`aws configure export-credentials --format env` prints them for a profile or a role";
            return Err(Error::Refused(format!("{name} needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; {cure}")));
        };
        let credentials = match read("AWS_SESSION_TOKEN") {
            Some(token) => Credentials::new_with_token(key, secret, token),
            None => Credentials::new(key, secret),
        };
        let region = read("AWS_REGION").or_else(|| read("AWS_DEFAULT_REGION")).unwrap_or_else(|| "us-east-1".into());
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(Error::Refused("AWS_REGION is no region, such as eu-central-1".to_owned()));
        }
        let own = read("AWS_ENDPOINT_URL_S3").or_else(|| read("AWS_ENDPOINT_URL"));
        // Amazon's certificate does not cover a bucket with a dot in its name.
        let style = if own.is_some() || bucket.contains('.') { UrlStyle::Path } else { UrlStyle::VirtualHost };
        let no_endpoint =
            |why: &dyn std::error::Error| Error::Refused(format!("AWS_ENDPOINT_URL is no https:// URL: {why}"));
        let domain = match region.split('-').next() {
            Some("cn") => "amazonaws.com.cn",
            Some("eusc") => "amazonaws.eu",
            _ => "amazonaws.com",
        };
        let endpoint = own.unwrap_or_else(|| format!("https://s3.{region}.{domain}"));
        let endpoint = Url::parse(&endpoint).map_err(|why| no_endpoint(&why))?;
        let bucket =
            rusty_s3::Bucket::new(endpoint, style, bucket.to_owned(), region).map_err(|why| no_endpoint(&why))?;
        // A signature does not give the secret key away, but a session token travels as it is.
        let allows_http = read("AWS_ALLOW_HTTP").is_some_and(|own| own == "true") && credentials.token().is_none();
        if is_exposed(bucket.base_url()) && !allows_http {
            let cure = "use https://, or in a network that you trust set AWS_ALLOW_HTTP=true and no session token";
            return Err(Error::Refused(format!("{name} would be reached over plain HTTP; {cure}")));
        }
        Ok(Bucket { web: Web::new(bucket.base_url(), name), bucket, prefix: prefix.to_owned(), credentials })
    }

    /// Names in `query` and in `headers` must be sorted.
    fn send(
        &self,
        verb: Verb,
        url: Url,
        query: &[(&str, &str)],
        headers: &[(&str, &str)],
        content: Content,
    ) -> Result<Response<Body>, Error> {
        let (own, now) = (&self.credentials, jiff::Timestamp::now());
        let (key, secret, token, region) = (own.key(), own.secret(), own.token(), self.bucket.region());
        let (query, signed) = (query.iter().copied(), headers.iter().copied());
        let url = rusty_s3::signing::sign(&now, verb, url, key, secret, token, region, SIGNED_FOR, query, signed);
        let method = Method::from_bytes(verb.to_str().as_bytes()).map_err(io::Error::other)?;
        self.web.send(method, url.as_str(), headers, content)
    }

    fn object(
        &self,
        verb: Verb,
        key: &str,
        headers: &[(&str, &str)],
        content: Content,
    ) -> Result<Response<Body>, Error> {
        self.send(verb, self.bucket.object_url(&format!("{}/{key}", self.prefix)), &[], headers, content)
    }

    /// Makes an object unless it exists.
    fn create(&self, key: &str, mut bytes: &[u8]) -> Result<bool, Error> {
        let answer = self.object(Verb::Put, key, &[("if-none-match", "*")], Some((bytes.len() as u64, &mut bytes)))?;
        match answer.status() {
            StatusCode::OK => Ok(true),
            StatusCode::PRECONDITION_FAILED => Ok(false),
            StatusCode::CONFLICT => Err(busy(format!("{} is being written by someone else", self.web.name)).into()),
            _ => Err(self.refusal(answer)),
        }
    }

    /// Passes on only the code, as the rest of an answer may repeat the request with its token.
    fn refusal(&self, answer: Response<Body>) -> Error {
        let (name, status) = (&self.web.name, answer.status());
        let code = texts(&self.web.start_of(answer, LONGEST_LIST).unwrap_or_default(), "Code").concat();
        let code: String = code.chars().take_while(char::is_ascii_alphanumeric).take(50).collect();
        let cure = match code.as_str() {
            "RequestTimeout" => return busy(format!("{name} answers {code}")).into(),
            "NoSuchBucket" => "; make the bucket first",
            "PermanentRedirect" | "AuthorizationQueryParametersError" => "; set AWS_REGION to the bucket's region",
            _ if status == StatusCode::FORBIDDEN => "; check the keys, their permissions and this machine's clock",
            _ => "",
        };
        let message = format!("{name} answers {}{cure}", if code.is_empty() { status.to_string() } else { code });
        if status.is_server_error() { io::Error::other(message).into() } else { Error::Refused(message) }
    }
}

impl Backend for Bucket {
    fn state(&self) -> Result<State, Error> {
        let (prefix, mut latest, mut page) = (format!("{}/{VERSIONS}/", self.prefix), 0, None::<String>);
        loop {
            let from = page.as_deref().map(|token| ("continuation-token", token));
            let query = from.into_iter().chain([("list-type", "2"), ("prefix", &prefix)]).collect_vec();
            let answer = self.send(Verb::Get, self.bucket.base_url().clone(), &query, &[], None)?;
            if answer.status() != StatusCode::OK {
                return Err(self.refusal(answer));
            }
            let xml = self.web.start_of(answer, LONGEST_LIST)?;
            if texts(&xml, "ListBucketResult").is_empty() {
                return Err(Error::Refused(format!(
                    "{} does not answer as S3 does; check AWS_ENDPOINT_URL",
                    self.web.name
                )));
            }
            let keys = texts(&xml, "Key");
            latest = keys.iter().filter_map(|key| version_number(key.strip_prefix(&prefix)?)).fold(latest, u64::max);
            page = texts(&xml, "NextContinuationToken")
                .pop()
                .filter(|next| !next.is_empty() && Some(next) != page.as_ref());
            if page.is_none() {
                return Ok(State { latest, may_push: true, most_bytes: None, most_blob_bytes: Some(LARGEST_OBJECT) });
            }
        }
    }

    fn version(&self, number: u64) -> Result<Option<Vec<u8>>, Error> {
        let answer = self.object(Verb::Get, &version_key(number), &[], None)?;
        match answer.status() {
            StatusCode::OK => Ok(Some(self.web.start_of(answer, LONGEST_RECORD)?)),
            StatusCode::NOT_FOUND => Ok(None),
            _ => Err(self.refusal(answer)),
        }
    }

    fn has(&self, blob: Blob) -> Result<bool, Error> {
        let answer = self.object(Verb::Head, &blob_key(blob), &[], None)?;
        match answer.status() {
            StatusCode::OK => Ok(has_size_of(&answer, blob)),
            // Without the right to list all keys, one that is absent is forbidden.
            StatusCode::NOT_FOUND | StatusCode::FORBIDDEN => Ok(false),
            _ => Err(self.refusal(answer)),
        }
    }

    fn get(&self, blob: Blob, range: Range<u64>) -> Result<Box<dyn Read + Send>, Error> {
        let answer = self.object(Verb::Get, &blob_key(blob), &[("range", &range_header(&range))], None)?;
        match answer.status() {
            StatusCode::OK | StatusCode::PARTIAL_CONTENT => Ok(self.web.part_of(answer, range)?),
            StatusCode::NOT_FOUND => Err(lost(&self.web.name, blob)),
            _ => Err(self.refusal(answer)),
        }
    }

    /// A store that overwrites in spite of `If-None-Match` would lose versions in silence.
    fn prepare(&self) -> Result<(), Error> {
        let probe = || self.create(&format!("{VERSIONS}/probe"), b"Shows that this store can refuse to overwrite.\n");
        match probe()? && probe()? {
            true => Err(Error::Refused(format!(
                "{} ignores If-None-Match, so pushes could overwrite each other",
                self.web.name
            ))),
            false => Ok(()),
        }
    }

    fn put(&self, blob: Blob, content: &mut dyn Read) -> Result<(), Error> {
        let answer = self.object(Verb::Put, &blob_key(blob), &[], Some((blob.size, &mut blob.checked(content))))?;
        if answer.status() == StatusCode::OK { Ok(()) } else { Err(self.refusal(answer)) }
    }

    fn commit(&self, number: u64, record: &[u8]) -> Result<bool, Error> {
        self.create(&version_key(number), record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEYS: &str = "AWS_ACCESS_KEY_ID=k AWS_SECRET_ACCESS_KEY=s";

    /// Where requests would go. None is sent.
    fn endpoint(variables: &str) -> String {
        let find = |name: &str| variables.split(' ').find_map(|own| own.strip_prefix(name)?.strip_prefix('='));
        let bucket = Bucket::new("b", "p", "s3://b/p", &|name| find(name).map(String::from));
        bucket.map_or_else(|error| error.to_string(), |own| own.bucket.base_url().to_string())
    }

    #[test]
    fn credentials_come_from_the_variables_or_not_at_all() {
        assert!(endpoint("AWS_ENDPOINT_URL=http://127.0.0.1:1").contains("needs AWS_ACCESS_KEY_ID"));
        assert_eq!(endpoint(&format!("{KEYS} AWS_REGION=eu-west-1")), "https://b.s3.eu-west-1.amazonaws.com/");
        assert_eq!(endpoint(&format!("{KEYS} AWS_REGION=cn-north-1")), "https://b.s3.cn-north-1.amazonaws.com.cn/");
        assert!(endpoint(&format!("{KEYS} AWS_REGION=example.com/")).contains("no region"));
    }

    #[test]
    fn plain_http_beyond_loopback_takes_consent_and_never_a_session_token() {
        let plain = format!("{KEYS} AWS_ENDPOINT_URL=http://example.com");
        assert!(endpoint(&plain).contains("plain HTTP"));
        assert_eq!(endpoint(&format!("{plain} AWS_ALLOW_HTTP=true")), "http://example.com/b/");
        assert!(endpoint(&format!("{plain} AWS_ALLOW_HTTP=true AWS_SESSION_TOKEN=t")).contains("plain HTTP"));
    }
}
