//! Where a baseline lies, and which of its versions is meant.

use std::path::{Path, PathBuf};

use url::{Host, Url};

use crate::Error;
use crate::backend::folder;

const LONGEST_NAME: usize = 100;

/// `https://HOST/NAME`, `s3://BUCKET/PREFIX` or a folder, and after `@` perhaps the number of a version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub(crate) place: Place,
    pub(crate) number: Option<u64>,
    /// As the user wrote it, without the version.
    pub(crate) name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Server(Url),
    Bucket { bucket: String, prefix: String },
    Folder(PathBuf),
}

impl Address {
    /// Reads an address. One that could leak a token or lead to another baseline than it seems to is refused.
    pub fn parse(path: &Path) -> Result<Address, Error> {
        let Some(text) = path.to_str() else { return Ok(Address::of_folder(path)) };
        let numbered = text.rsplit_once('@').and_then(|(name, number)| Some((name, Some(number.parse().ok()?))));
        let (name, number) = numbered.filter(|_| !path.exists()).unwrap_or((text, None));
        let Some((scheme, rest)) = name.split_once("://") else {
            refuse_bare_host(name)?;
            if name.rsplit_once('@').is_some_and(|(folder, _)| !folder.ends_with('/') && Path::new(folder).is_dir())
                && !Path::new(name).exists()
            {
                return Err(Error::Refused(format!("{name} names no version: that is a number, as in FOLDER@3")));
            }
            return Ok(Address { number, ..Address::of_folder(name.as_ref()) });
        };
        let (name, rest) = (name.trim_end_matches('/'), rest.trim_end_matches('/'));
        // What follows would repeat the address, and with it any secret that it holds.
        if rest.contains(['@', '?', '#']) {
            let cure = "secrets come from the environment, and a version is a number, as in URL@3";
            return Err(Error::Refused(format!("the URL of a baseline has no user, password or query: {cure}")));
        }
        let (host, steps) = rest.split_once('/').unwrap_or((rest, ""));
        if !host.is_ascii() || host.contains('%') {
            return Err(Error::Refused(format!("the host of {name} must be written in ASCII, if need be as Punycode")));
        }
        let named = || check_names(name, steps);
        let place = match scheme.to_ascii_lowercase().as_str() {
            "http" | "https" => named().and_then(|()| server(name))?,
            "s3" if is_name(host) => named().map(|()| Place::Bucket { bucket: host.into(), prefix: steps.into() })?,
            "s3" => return Err(Error::Refused(format!("{name} names no bucket"))),
            "file" => {
                let path = Url::parse(name).ok().and_then(|url| url.to_file_path().ok());
                Place::Folder(path.ok_or_else(|| Error::Refused(format!("{name} is no folder; write its path")))?)
            }
            _ => {
                return Err(Error::Refused(format!(
                    "a baseline is at https://, http://, s3:// or in a folder, not at {scheme}://"
                )));
            }
        };
        Ok(Address { place, number, name: name.to_owned() })
    }

    pub(crate) fn of_folder(path: &Path) -> Address {
        Address { place: Place::Folder(path.to_owned()), number: None, name: path.display().to_string() }
    }

    /// The path, if it is one without a version that no push has gone to, such as that of a plain folder of results.
    pub fn plain_path(&self) -> Option<&Path> {
        match (&self.place, self.number) {
            (Place::Folder(path), None) if !folder::is_store(path) => Some(path),
            _ => None,
        }
    }
}

/// Whether a baseline may be called so. Such a name is safe in a path, a URL and a page.
pub(crate) fn is_name(name: &str) -> bool {
    let is_fit = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    name.len() <= LONGEST_NAME
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(is_fit)
        && !name.contains("..")
}

pub(crate) fn name_rule() -> String {
    format!(
        "a name has up to {LONGEST_NAME} letters, digits, `-`, `_` and `.`, starts with a letter or digit, and holds no `..`"
    )
}

/// A push to `HOST/NAME` would seem to succeed, and leave the baseline in a new folder on this machine.
fn refuse_bare_host(path: &str) -> Result<(), Error> {
    let is_host =
        |first: &str| first.len() > 2 && !first.starts_with('.') && first.contains([':', '.']) && !first.contains('\\');
    match path
        .split_once('/')
        .is_some_and(|(first, rest)| !rest.is_empty() && is_host(first) && !Path::new(first).exists())
    {
        true => Err(Error::Refused(
            "a URL starts with https://, http:// or s3://; if a folder is meant, start its path with ./".to_owned(),
        )),
        false => Ok(()),
    }
}

/// Comes before any parser of URLs, which would resolve `..` in silence.
fn check_names(address: &str, steps: &str) -> Result<(), Error> {
    match steps.split('/').find(|step| !is_name(step)) {
        None => Ok(()),
        Some(_) if steps.is_empty() => {
            Err(Error::Refused(format!("{address} names no baseline; write {address}/NAME")))
        }
        Some(step) => Err(Error::Refused(format!("`{}` cannot name a baseline: {}", step.escape_debug(), name_rule()))),
    }
}

fn server(address: &str) -> Result<Place, Error> {
    let url = Url::parse(address).map_err(|error| Error::Refused(format!("{address} is no URL: {error}")))?;
    if is_exposed(&url) {
        let cure = "use https:// through a proxy, or a tunnel to 127.0.0.1";
        return Err(Error::Refused(format!(
            "{address} would get the token over plain HTTP, where others can read it; {cure}"
        )));
    }
    Ok(Place::Server(url))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// Whether requests to it leave the machine unencrypted.
pub(crate) fn is_exposed(url: &Url) -> bool {
    url.scheme() != "https" && !is_loopback(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Address, String> {
        Address::parse(text.as_ref()).map_err(|error| error.to_string())
    }

    #[test]
    fn each_kind_of_place_takes_a_version() {
        for name in ["http://[::1]:80/a", "HTTP://LOCALHOST/a", "https://example.com/ci/a-1.0", "s3://b/c/d", "../a@b"]
        {
            assert_eq!(parse(&format!("{name}@12")).map(|own| (own.name, own.number)), Ok((name.into(), Some(12))));
            assert_eq!(parse(name).unwrap().number, None);
        }
        assert_eq!(parse("s3://b/c/d/").unwrap().place, Place::Bucket { bucket: "b".into(), prefix: "c/d".into() });
    }

    #[test]
    fn what_could_leak_or_mislead_is_refused_without_repeating_a_secret() {
        for (text, part) in [
            ("http://example.com/a", "plain HTTP"),
            ("http://localhost.example.com/a", "plain HTTP"),
            ("http://127.0.0.1.example.com/a", "plain HTTP"),
            ("http://example.com\\.localhost/a", "plain HTTP"),
            ("https://me:hunter2@example.com/a", "no user"),
            ("https://example.com/a?token=hunter2", "no user"),
            ("https://example.com/a/../b", "cannot name"),
            ("https://example.com/%2e%2e/b", "cannot name"),
            ("s3://bucket/../b", "cannot name"),
            ("https://example.com/", "names no baseline"),
            ("s3://bucket", "names no baseline"),
            ("gs://bucket/a", "not at gs://"),
            ("localhost:8750/a", "a URL starts with"),
            ("me:hunter2@example.com/a", "a URL starts with"),
            ("https:/example.com/a", "a URL starts with"),
        ] {
            let message = parse(text).unwrap_err();
            assert!(message.contains(part) && !message.contains("hunter2"), "{text}: {message}");
        }
    }
}
