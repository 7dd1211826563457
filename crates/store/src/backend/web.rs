//! HTTP for the client of our server and that of S3.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::{Method, Request, Response, StatusCode, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body, SendBody};
use url::Url;

use crate::Error;
use crate::address::is_loopback;
use crate::blob::{Blob, CHUNK};
use crate::error::{busy, passing};

const CONNECTING: Duration = Duration::from_secs(20);

/// How long the other side may be silent. It may be syncing a large blob.
const SILENCE: Duration = Duration::from_secs(120);

pub struct Web {
    agent: Agent,
    /// What messages call the other side. A URL that is signed must not stand in them.
    pub name: String,
}

/// What is sent with a request: its size and its bytes.
pub type Content<'a> = Option<(u64, &'a mut dyn Read)>;

impl Web {
    pub fn new(url: &Url, name: &str) -> Web {
        #[allow(
            deprecated,
            reason = "it lacks post-quantum key exchange, but the other provider takes minutes to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        if url.scheme() == "https" {
            let roots = rustls_native_certs::load_native_certs().certs;
            let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
            tls = tls.root_certs(RootCerts::Specific(Arc::new(roots.collect())));
        }
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            // A redirect could take the credentials elsewhere.
            .max_redirects(0)
            .timeout_connect(Some(CONNECTING))
            .timeout_per_read(Some(SILENCE))
            .timeout_per_write(Some(SILENCE))
            .input_buffer_size(CHUNK)
            .output_buffer_size(CHUNK)
            .max_idle_connections_per_host(10)
            .user_agent(concat!("fewest/", env!("CARGO_PKG_VERSION")));
        // A proxy from the environment would see what was meant to stay on this machine.
        let config = if is_loopback(url) { config.proxy(None) } else { config };
        Web { agent: config.build().new_agent(), name: name.to_owned() }
    }

    /// Gives any answer but those that say to try later.
    pub fn send(
        &self,
        method: Method,
        url: &str,
        headers: &[(&str, &str)],
        content: Content,
    ) -> Result<Response<Body>, Error> {
        let start = Request::builder().method(method).uri(url);
        let request = headers.iter().fold(start, |request, &(name, value)| request.header(name, value));
        let run = || match content {
            Some((size, bytes)) => {
                self.agent.run(request.header(header::CONTENT_LENGTH, size).body(SendBody::from_reader(bytes))?)
            }
            None => self.agent.run(request.body(())?),
        };
        let answer = run().map_err(|error| self.failure(error))?;
        match answer.status().as_u16() {
            408 | 429 | 500 | 502..=504 => Err(busy(format!("{} answers {}", self.name, answer.status())).into()),
            _ => Ok(answer),
        }
    }

    fn failure(&self, error: ureq::Error) -> Error {
        let name = &self.name;
        match error {
            ureq::Error::Http(_) | ureq::Error::BadUri(_) => {
                Error::Refused(format!("no valid request can be made for {name}"))
            }
            ureq::Error::Io(error) if error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                let cure = "SSL_CERT_FILE names the certificates to trust, and `fewest serve` itself speaks plain HTTP";
                io::Error::other(format!("no secure connection to {name}: {error}; {cure}")).into()
            }
            // Our own content has failed its check.
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::InvalidData => error.into(),
            ureq::Error::Io(error) => passing(format!("cannot reach {name}: {error}")).into(),
            error => passing(format!("cannot reach {name}: {error}")).into(),
        }
    }

    /// The first `most` bytes of an answer.
    pub fn start_of(&self, answer: Response<Body>, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.download(answer).take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The bytes in `range`, from the answer to a request for them.
    pub fn part_of(&self, answer: Response<Body>, range: Range<u64>) -> io::Result<Box<dyn Read + Send>> {
        // Some proxies drop the range, and give all.
        let before = if answer.status() == StatusCode::PARTIAL_CONTENT { 0 } else { range.start };
        let mut download = self.download(answer);
        io::copy(&mut (&mut download).take(before), &mut io::sink())?;
        Ok(Box::new(download))
    }

    fn download(&self, answer: Response<Body>) -> Download {
        Download { body: answer.into_body().into_reader(), name: self.name.clone() }
    }
}

pub fn range_header(range: &Range<u64>) -> String {
    format!("bytes={}-{}", range.start, range.end - 1)
}

/// Whether the answer to a `HEAD` states the size of `blob`.
pub fn has_size_of(answer: &Response<Body>, blob: Blob) -> bool {
    answer.headers().get(header::CONTENT_LENGTH).is_some_and(|size| *size == blob.size.to_string())
}

/// A body whose errors are known to be the network's.
struct Download {
    body: ureq::BodyReader<'static>,
    name: String,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.body.read(buffer).map_err(|error| passing(format!("lost the connection to {}: {error}", self.name)))
    }
}
