//! The server: a folder of baselines behind a token.

mod access;
mod bodies;
mod pages;
mod routes;

use std::convert::Infallible;
use std::fs::{self, File, TryLockError};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

use self::bodies::{Download, Upload};
pub use self::pages::{Entry, Pages};
use crate::backend::folder::INCOMING;
use crate::blob::CHUNK;
use crate::error::about;
use crate::{Error, Token};

const LOCK: &str = ".fewest-server";

/// The shortest token for a server that other machines can reach.
const SHORTEST_EXPOSED_TOKEN: usize = 16;

/// How long a client may be silent.
const SILENCE: Duration = Duration::from_secs(60);

/// How a server is to work.
pub struct Settings {
    /// Gets a folder for each baseline.
    pub folder: PathBuf,
    /// The address to listen at. Port 0 takes a free one.
    pub address: SocketAddr,
    /// Whether the address may be other than loopback, as a proxy on another machine needs.
    pub is_behind_proxy: bool,
    /// Lets a request read and push.
    pub token: Token,
    /// Lets it only read.
    pub read_token: Option<Token>,
    /// The most for one version, and so for one upload.
    pub most_bytes: u64,
    /// Draws what browsers see.
    pub pages: Box<dyn Pages>,
    /// Hears a line for each new version and each refusal.
    pub log: Box<dyn Fn(&str) + Send + Sync>,
}

/// A server that has its address and its folder.
pub struct Server {
    listener: TcpListener,
    site: Site,
}

struct Site {
    settings: Settings,
    /// Reports are drawn one at a time, since each holds all its tests in memory.
    easel: Mutex<()>,
    _lock: File,
}

impl Server {
    /// Takes the folder and the address. Connections wait until [`Server::run`].
    pub fn bind(settings: Settings) -> Result<Server, Error> {
        let Settings { folder, address, token, read_token, .. } = &settings;
        if !address.ip().to_canonical().is_loopback() {
            if !settings.is_behind_proxy {
                let cure =
                    "keep to 127.0.0.1 with a proxy for HTTPS, and add --behind-proxy only if that runs elsewhere";
                return Err(Error::Refused(format!(
                    "{address} is open to other machines, and the server speaks plain HTTP; {cure}"
                )));
            }
            if read_token.iter().chain([token]).any(|token| token.secret().len() < SHORTEST_EXPOSED_TOKEN) {
                return Err(Error::Refused(format!(
                    "beyond loopback a token needs {SHORTEST_EXPOSED_TOKEN} characters"
                )));
            }
        }
        if read_token.as_ref().is_some_and(|own| token.is(own.secret().as_bytes())) {
            return Err(Error::Refused("the token for reading must not be the one for pushing".to_owned()));
        }
        if folder.is_file() {
            return Err(Error::Refused(format!("{} is a file, and baselines need a folder", folder.display())));
        }
        let listener = TcpListener::bind(address).map_err(about(format_args!("cannot listen at {address}")))?;
        let lock = fs::create_dir_all(folder.join(INCOMING)).and_then(|()| File::create(folder.join(LOCK)));
        let lock = lock.map_err(about(folder.display()))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Refused(format!("another server uses {}", folder.display())));
        }
        // What a killed server was receiving.
        folder.join(INCOMING).read_dir()?.try_for_each(|entry| fs::remove_file(entry?.path()))?;
        Ok(Server { listener, site: Site { settings, easel: Mutex::default(), _lock: lock } })
    }

    /// Where it listens.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves until the process ends, which it may do at any moment without harm.
    pub fn run(self) -> io::Result<Infallible> {
        self.listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let (listener, site) = (tokio::net::TcpListener::from_std(self.listener)?, Arc::new(self.site));
            loop {
                // Most likely there are too many connections, and some will end.
                let Ok((stream, _)) = listener.accept().await else {
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                };
                let _ = stream.set_nodelay(true);
                let site = site.clone();
                let service = service_fn(move |request| answer(site.clone(), request));
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(SILENCE).max_buf_size(CHUNK);
                tokio::spawn(http.serve_connection(TokioIo::new(stream), service));
            }
        })
    }
}

/// Only a request with a token gets a thread.
async fn answer(site: Arc<Site>, request: Request<Incoming>) -> Result<Response<Download>, tokio::task::JoinError> {
    let (head, body) = request.into_parts();
    let Some(access) = access::granted(&site.settings, &head.headers) else {
        if head.headers.contains_key(hyper::header::AUTHORIZATION) {
            (site.settings.log)("refused a wrong token");
        }
        return Ok(routes::text(StatusCode::UNAUTHORIZED, "give the token; in a browser, as the password of any user"));
    };
    let mut upload = Upload::new(body);
    tokio::task::spawn_blocking(move || site.respond(&head, access, &mut upload)).await
}
