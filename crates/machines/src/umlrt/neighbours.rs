//! The other files that a model's files name: headers, fragments and further models. All lie within the model's folder.

use std::path::{Path, PathBuf};

use fewest_model::Source;
use rustc_hash::FxHashSet;

use super::{XMI, folder, has_ending};

/// How many files are read for being named.
const MOST_FILES: usize = 2000;

pub(super) struct Neighbours {
    /// `None` for a text that has no folder.
    root: Option<PathBuf>,
    seen: FxHashSet<PathBuf>,
}

/// The paths between `opener` and `closer`, on one line.
fn between<'t>(text: &'t str, opener: &'t str, closer: char) -> impl Iterator<Item = &'t str> {
    text.split(opener).skip(1).filter_map(move |rest| rest.lines().next()?.split_once(closer)).map(|(path, _)| path)
}

/// What is named by `#include`, in Art, C++ or XML.
pub(super) fn included(source: &Source) -> impl Iterator<Item = &str> {
    source.text().split("#include").skip(1).filter_map(|rest| {
        let rest = rest.trim_start_matches([' ', '\t']);
        let path = ["\"", "<", "&quot;", "&lt;"].into_iter().find_map(|opener| rest.strip_prefix(opener))?;
        path.split(['"', '>', '&', '\n']).next()
    })
}

impl Neighbours {
    pub fn new(root: Option<&Path>, sources: &[Source]) -> Neighbours {
        let seen = sources.iter().filter_map(|source| Path::new(source.name()).canonicalize().ok()).collect();
        Neighbours { root: root.and_then(|root| root.canonicalize().ok()), seen }
    }

    /// Reads a file once. One that cannot be read is as good as missing, and is reported where it is needed.
    fn read(&mut self, path: &Path) -> Option<Source> {
        let real = path
            .canonicalize()
            .ok()
            .filter(|real| real.is_file() && self.root.as_ref().is_some_and(|root| real.starts_with(root)))?;
        (self.seen.len() < MOST_FILES && self.seen.insert(real)).then(|| Source::read(path).ok())?
    }

    /// The Art files beside `source`.
    pub fn art_beside(&mut self, source: &Source) -> Vec<Source> {
        let folder = folder(source);
        let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<_> =
            entries.map(|entry| folder.join(entry.file_name())).filter(|path| has_ending(path, &["art"])).collect();
        paths.sort();
        paths.iter().filter_map(|path| self.read(path)).collect()
    }

    /// The XMI files that these refer to, and so on.
    pub fn referred(&mut self, sources: &[&Source]) -> Vec<Source> {
        self.closure(sources, |source| {
            let paths = between(source.text(), "href=\"", '#')
                .filter(|path| !path.contains(':') || path.starts_with("platform:/resource/"));
            let paths =
                paths.map(|path| if path.contains(':') { path.splitn(4, '/').last().unwrap_or(path) } else { path });
            paths.map(|path| PathBuf::from(super::xmi::unescaped(path))).filter(|path| has_ending(path, XMI)).collect()
        })
    }

    /// The headers that these include, and so on, each with the source file of the same name.
    pub fn headers(&mut self, sources: &[&Source]) -> Vec<Source> {
        self.closure(sources, |source| {
            let headers = included(source).map(Path::new).filter(|path| has_ending(path, &["h", "hh", "hpp", "hxx"]));
            headers.flat_map(|path| [path.to_owned(), path.with_extension("cpp"), path.with_extension("cc")]).collect()
        })
    }

    fn closure(&mut self, sources: &[&Source], named: impl Fn(&Source) -> Vec<PathBuf>) -> Vec<Source> {
        let paths =
            |source: &Source| named(source).into_iter().map(|path| folder(source).join(path)).collect::<Vec<_>>();
        let (mut waiting, mut found) =
            (sources.iter().flat_map(|source| paths(source)).collect::<indexmap::IndexSet<_>>(), Vec::new());
        let mut at = 0;
        while let Some(path) = waiting.get_index(at).cloned() {
            at += 1;
            if let Some(source) = self.read(&path) {
                waiting.extend(paths(&source));
                found.push(source);
            }
        }
        found
    }
}
