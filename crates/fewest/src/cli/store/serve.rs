//! `fewest serve`.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use fewest::report::{self, Page};
use fewest::run::Results;
use fewest::store::{Entry, Pages, Server, Settings, Token};
use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::cli::outcome::{Failure, Verdict};
use crate::cli::terminal;
use crate::cli::wording::printable;

const READ_TOKEN: &str = "FEWEST_READ_TOKEN";

#[derive(clap::Args)]
#[command(after_help = "Every request needs the token in FEWEST_TOKEN, or to read only, the one in FEWEST_READ_TOKEN.")]
pub struct Arguments {
    /// The folder for the baselines; it is made if need be
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// HOST:PORT, or a port of 127.0.0.1. Port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8750", value_parser = address)]
    listen: SocketAddr,
    /// Allow an address beyond loopback, for an HTTPS proxy in another container or on another machine
    #[arg(long)]
    behind_proxy: bool,
    /// Refuse a version of more than this many MiB
    #[arg(long, value_name = "MIB", default_value_t = 16_384)]
    max_size: u64,
}

fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok(([127, 0, 0, 1], port).into());
    }
    let found = text.to_socket_addrs().map_err(|error| format!("{error}; write HOST:PORT, such as 127.0.0.1:8750"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that name has no address".to_owned())
}

/// The pages of `fewest report`.
struct Reports;

impl Pages for Reports {
    fn list(&self, title: &str, entries: &[Entry]) -> String {
        let entry = |Entry { name, link, version }: &Entry| {
            let details = super::details(version).into_iter().filter(|detail| !detail.is_empty()).collect();
            report::Entry { name: name.clone(), link: link.clone(), details }
        };
        report::index(title, &entries.iter().map(entry).collect_vec())
    }

    fn report(&self, results: &Results) -> io::Result<String> {
        Ok(Page::of_results(&results.name(), results).map_err(io::Error::other)?.html())
    }

    fn policy(&self) -> &str {
        report::POLICY
    }
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    let lack =
        || Failure::BadInput(format!("set {} to a secret, such as `openssl rand -hex 32` makes", Token::VARIABLE));
    let server = Server::bind(Settings {
        folder: arguments.dir.clone(),
        address: arguments.listen,
        is_behind_proxy: arguments.behind_proxy,
        token: Token::read(Token::VARIABLE, &super::variable)?.ok_or_else(lack)?,
        read_token: Token::read(READ_TOKEN, &super::variable)?,
        most_bytes: arguments.max_size.saturating_mul(1 << 20),
        pages: Box::new(Reports),
        log: Box::new(|line| terminal::say(&printable(line))),
    })?;
    // The first process of a container has no default for these.
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 0, Arc::new(true.into()))?;
    }
    terminal::print(format!("http://{}\n", server.address()?).as_bytes())?;
    terminal::say(&format!("serving the baselines in {}; Ctrl-C stops", arguments.dir.display()));
    match server.run()? {}
}
