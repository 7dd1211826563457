//! Replaces a baseline, whole or not at all.
//!
//! New outputs are added beside the old, and the other files are gathered in a folder of their own. Renaming that
//! folder is the one step that changes what readers see. All that follows it is tidying, which a later `accept` finishes.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use blake3::Hash;
use itertools::Itertools;
use walkdir::WalkDir;

use super::folder::{INCOMING, ORIGIN, OUTPUTS, TEMPORARY};
use super::{Folder, FolderError, LOG, MANIFEST, Origin, REPORT, Results, SUITE, Shelf};
use crate::output::about;

/// Makes `baseline`, which must be new, empty or a folder of results, hold `results`. Other files in it stay.
///
/// Returns the number of tests.
pub fn accept(results: &Results, baseline: &Path) -> Result<usize, FolderError> {
    let tests = results.whole_suite()?.len();
    let folder = Folder(baseline.to_owned());
    if baseline.canonicalize().is_ok_and(|own| results.path().canonicalize().is_ok_and(|other| own == other)) {
        return Err(folder.refusal("is both the results and the baseline"));
    }
    // A file of the same name is not enough to show that a folder is ours to replace.
    folder.has_manifest().then(|| super::read_manifest(&folder)).transpose()?;
    let _lock = folder.claim()?;
    settle(&folder)?;
    folder.tidy()?;
    let before = stored_outputs(&folder);
    let needed = add_outputs(results, &folder).map_err(FolderError::from);
    let needed = needed.and_then(|needed| commit(results, &folder).map(|()| needed));
    // After a failure, most likely a full disk, the space is given back.
    let kept = needed.as_ref().unwrap_or(&before);
    let removed =
        stored_outputs(&folder).difference(kept).try_for_each(|&hash| fs::remove_file(folder.output_path(hash)));
    needed?;
    removed.map_err(about(baseline))?;
    settle(&folder)?;
    replace_sounds(results, &folder)?;
    Ok(tests)
}

/// Gives the hashes of all that `results` need.
fn add_outputs(results: &Results, folder: &Folder) -> io::Result<HashSet<Hash>> {
    // What replaces something must be on the disk first.
    let (is_durable, outputs) = (folder.has_manifest(), results.outputs()?);
    let mut absent =
        outputs.iter().map(|&(hash, size)| results.output(hash, size)).filter(|output| !folder.holds(output));
    match &results.remote {
        Some(remote) => {
            let shelf = Shelf { folder: folder.clone(), is_durable };
            remote.supplier.supply(&absent.map(|output| output.hash()).collect_vec(), &shelf)?;
        }
        None => absent.try_for_each(|output| folder.store(&output, is_durable))?,
    }
    Ok(outputs.iter().map(|output| output.0).collect())
}

/// Sounds only illustrate the report, so they follow the commit.
fn replace_sounds(results: &Results, folder: &Folder) -> io::Result<()> {
    folder.sounds().iter().try_for_each(|name| fs::remove_file(folder.0.join(name))).map_err(about(&folder.0))?;
    let copy =
        |name: &String| folder.put(&folder.0.join(name), |file| io::copy(&mut results.file(name)?, file).map(drop));
    results.folder.sounds().iter().try_for_each(copy)
}

fn stored_outputs(folder: &Folder) -> HashSet<Hash> {
    let entries = WalkDir::new(folder.0.join(OUTPUTS)).follow_root_links(false).min_depth(2).max_depth(2);
    entries
        .into_iter()
        .flatten()
        .filter_map(|entry| hash_of(entry.path()).filter(|&hash| folder.output_path(hash) == entry.path()))
        .collect()
}

fn hash_of(path: &Path) -> Option<Hash> {
    Hash::from_hex([path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?].concat()).ok()
}

fn commit(results: &Results, folder: &Folder) -> Result<(), FolderError> {
    let mut gathered = tempfile::Builder::new().prefix(TEMPORARY).tempdir_in(&folder.0).map_err(about(&folder.0))?;
    let gather = |name: &&str| {
        let mut copy = File::create_new(gathered.path().join(name))?;
        io::copy(&mut results.file(name)?, &mut copy).and_then(|_| copy.sync_data())
    };
    Results::FILES.iter().try_for_each(gather).map_err(about(&folder.0))?;
    Origin::extend(folder, results.origin()?, &Folder(gathered.path().to_owned()))?;
    fs::rename(gathered.path(), folder.0.join(INCOMING)).map_err(about(&folder.0))?;
    gathered.disable_cleanup(true);
    Ok(())
}

/// Moves committed files into place.
fn settle(folder: &Folder) -> io::Result<()> {
    let incoming = folder.0.join(INCOMING);
    if !incoming.symlink_metadata().is_ok_and(|own| own.is_dir()) {
        return Ok(());
    }
    let waiting = [SUITE, LOG, REPORT, ORIGIN, MANIFEST].into_iter().filter(|name| incoming.join(name).exists());
    let moved = waiting.into_iter().try_for_each(|name| fs::rename(incoming.join(name), folder.0.join(name)));
    moved.and_then(|()| fs::remove_dir(&incoming)).map_err(about(&folder.0))
}
