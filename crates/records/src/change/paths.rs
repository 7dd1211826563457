//! Finds a file of a diff among the files of coverage, which tools name in their own ways.

use std::path::Path;

/// The one of `files` that is the file at `path` in the repository.
pub(super) fn find(path: &str, files: &[String]) -> Option<usize> {
    let exact = files.iter().position(|file| file == path);
    exact.or_else(|| under_a_root(path, files)).or_else(|| within_the_repository(path, files))
}

/// What stands before `end` in `path`, if that ends with whole names.
fn before<'a>(path: &'a str, end: &str) -> Option<&'a str> {
    path.strip_suffix(end).filter(|start| start.ends_with('/'))
}

fn is_absolute(file: &str) -> bool {
    file.starts_with(['/', '.']) || file.get(1..3) == Some(":/")
}

/// Coverage with absolute paths, or with Go's import paths. The root must be here, or hold half of the files, so that a
/// new `src/lib.rs` is not taken for that of some other package.
fn under_a_root(path: &str, files: &[String]) -> Option<usize> {
    let is_root = |root: &&str| {
        let is_here = std::env::current_dir().is_ok_and(|here| here.starts_with(root));
        is_here || 2 * files.iter().filter(|file| file.starts_with(root)).count() >= files.len()
    };
    let rooted = files.iter().enumerate().filter(|(_, file)| is_absolute(file) || file.ends_with(".go"));
    rooted.filter_map(|(at, file)| Some((before(file, path).filter(is_root)?.len(), at))).min().map(|(_, at)| at)
}

/// Coverage from a folder of the repository, by Java's packages, of an installed copy, or of a Go module in a folder.
fn within_the_repository(path: &str, files: &[String]) -> Option<usize> {
    let module = files.first().map_or("", |first| {
        let mut folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
        folders.find(|folder| files.iter().all(|file| file.starts_with(folder))).unwrap_or("")
    });
    let fitting = files.iter().enumerate().filter_map(|(at, file)| {
        let own = match file.rsplit_once("-packages/") {
            Some((_, installed)) => installed,
            None if file.ends_with(".go") => &file[module.len()..],
            // If both are files here, they are two.
            None if Path::new(file).is_file() && Path::new(path).is_file() => return None,
            None => file,
        };
        (own == path || before(path, own).is_some()).then_some((own.len(), at))
    });
    fitting.max().map(|(_, at)| at)
}

/// Whether a test's name says that it stands in the file at `path`.
pub(super) fn holds_test(path: &str, test: &str) -> bool {
    if let Some((file, _)) = test.split_once("::").filter(|(file, _)| file.contains('.')) {
        return file == path || before(path, file).is_some();
    }
    let Some((stem, ending)) = path.rsplit('/').next().and_then(|name| name.rsplit_once('.')) else { return false };
    match ending {
        "java" | "kt" | "scala" => test.split(['.', '#', '$']).any(|part| part == stem),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(path: &str, files: &[&str]) -> Option<usize> {
        find(path, &files.iter().map(|&file| file.to_owned()).collect::<Vec<_>>())
    }

    #[test]
    fn a_file_is_found_under_any_tools_name() {
        assert_eq!(found("src/lib.rs", &["/ci/p/crates/a/src/lib.rs", "/ci/p/src/lib.rs"]), Some(1));
        assert_eq!(found("pkg/a.go", &["example.com/m/a.go", "example.com/m/pkg/a.go"]), Some(1));
        assert_eq!(found("service/pkg/a.go", &["example.com/m/a.go", "example.com/m/pkg/a.go"]), Some(1));
        assert_eq!(found("core/src/main/java/org/x/Y.java", &["org/x/Y.java"]), Some(0));
        assert_eq!(found("src/p/a.py", &["/venv/lib/site-packages/p/a.py"]), Some(0));
    }

    #[test]
    fn a_file_of_the_same_name_elsewhere_is_another() {
        assert_eq!(found("utils.py", &["p/utils.py"]), None);
        assert_eq!(found("crates/b/src/lib.rs", &["/ci/p/crates/a/src/lib.rs"]), None);
        assert_eq!(found("src/lib.rs", &["/ci/p/a/src/lib.rs", "/ci/p/b/src/x.rs", "/ci/p/c/src/y.rs"]), None);
    }
}
