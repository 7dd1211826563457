//! What a browser sees. Links are relative, so a proxy may put the server under any path.

use std::io;
use std::sync::PoisonError;

use fewest_run::Results;
use hyper::StatusCode;
use hyper::header::{CONTENT_SECURITY_POLICY, HeaderValue};
use itertools::Itertools;

use super::Site;
use super::bodies::Download;
use super::routes::{Answer, Refusal, absent, reply};
use crate::address::is_name;
use crate::{Store, Version};

/// Older versions are not listed, but their reports are still served.
const MOST_LISTED: usize = 1000;

/// One line of a list of baselines or of versions.
#[derive(Clone, Debug)]
pub struct Entry {
    /// What the link says.
    pub name: String,
    /// Where it leads, relative to the page.
    pub link: String,
    /// The version that it stands for.
    pub version: Version,
}

/// Draws pages as HTML. All that it is given is users' text.
pub trait Pages: Send + Sync {
    /// A page of links.
    fn list(&self, title: &str, entries: &[Entry]) -> String;

    /// The report of one version.
    fn report(&self, results: &Results) -> io::Result<String>;

    /// The Content-Security-Policy under which the pages work.
    fn policy(&self) -> &str;
}

fn wanted(store: &Store) -> Result<Version, Refusal> {
    store.wanted().map_err(|error| Refusal(absent().0, error.to_string()))
}

impl Site {
    pub(super) fn list_baselines(&self) -> Answer {
        let names = self.settings.folder.read_dir()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let entry = |name: String| {
            Some(Entry { version: self.store(&name, None).wanted().ok()?, link: format!("{name}/"), name })
        };
        let entries = names.filter(|name| is_name(name)).sorted().filter_map(entry).collect_vec();
        self.page(self.settings.pages.list("Baselines", &entries), "")
    }

    /// Links from `/NAME` must repeat the name, unlike those from `/NAME/`.
    pub(super) fn list_versions(&self, name: &str, lacks_slash: bool) -> Answer {
        let (store, folder) = (self.store(name, None), if lacks_slash { name } else { "." });
        wanted(&store)?;
        let entry = |version: Version| {
            let number = version.number;
            Entry { name: format!("version {number}"), link: format!("{folder}/reports/{number}"), version }
        };
        let entries = store.versions(MOST_LISTED)?.into_iter().map(entry).collect_vec();
        self.page(self.settings.pages.list(name, &entries), "")
    }

    pub(super) fn report(&self, name: &str, number: Option<u64>) -> Answer {
        let (store, _turn) = (self.store(name, number), self.easel.lock().unwrap_or_else(PoisonError::into_inner));
        let html = self.settings.pages.report(&store.results(&wanted(&store)?)?)?;
        // A report shows what programs printed. Should any of that ever run, it has no access to the server.
        self.page(html, "sandbox allow-scripts allow-downloads; ")
    }

    fn page(&self, html: String, sandbox: &str) -> Answer {
        let policy =
            HeaderValue::try_from(sandbox.to_owned() + self.settings.pages.policy()).map_err(io::Error::other)?;
        let mut response = reply(StatusCode::OK, "text/html; charset=utf-8", Download::of_bytes(html));
        response.headers_mut().insert(CONTENT_SECURITY_POLICY, policy);
        Ok(response)
    }
}
