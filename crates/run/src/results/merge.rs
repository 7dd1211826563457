//! Joins the folders of shards into that of one run.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use super::folder::WHOLE_SUITE;
use super::{FolderError, Journal, ListedTest, Manifest, Results, Shard};
use crate::runner::MOST_EXCERPTS;
use crate::{Change, Report, Test, Verdict};

/// Shards that were shown to hold each test of one suite exactly once.
pub struct Shards {
    shards: Vec<(Shard, Results)>,
    listing: Vec<u8>,
    tests: Vec<ListedTest>,
    /// For each test, the place of its shard in `shards`.
    holders: Vec<usize>,
}

/// What a shard has found apart from the outcomes of its tests.
#[derive(Deserialize)]
struct Remarks {
    tests: usize,
    warnings: Vec<String>,
    changes: Vec<Change>,
}

impl Shards {
    /// Refuses `folders` unless they are all the finished shards of one job. There must be at least one.
    pub fn prove(folders: Vec<Results>) -> Result<Shards, FolderError> {
        let mut shards: Vec<_> =
            folders.into_iter().map(|own| finished_shard(&own).map(|it| (it, own))).try_collect()?;
        shards.sort_by_key(|own| own.0.index);
        let (Shard { count, .. }, first) = &shards[0];
        shards.iter().try_for_each(|own| refuse_other_job(&shards[0], own))?;
        if let Some(((shard, one), (_, other))) = shards.iter().tuple_windows().find(|(one, other)| one.0 == other.0) {
            return Err(one.refusal(format!("and {} both hold shard {shard}", other.name())));
        }
        let is_absent = |index: &usize| shards.binary_search_by_key(index, |own| own.0.index).is_err();
        let absent = (1..=*count).filter(is_absent).take(10).join(", ");
        if !absent.is_empty() {
            return Err(first.refusal(format!("is one of {count} shards, and these are missing: {absent}")));
        }
        let path = first.folder.current(WHOLE_SUITE);
        let (tests, listing) = (first.listed_in(WHOLE_SUITE)?, fs::read(path)?);
        let holders = holders(&shards, &tests)?;
        Ok(Shards { shards, listing, tests, holders })
    }

    /// Writes the folder that one run without trials would have written, and gives its report.
    pub fn merge(&self, path: &Path) -> Result<Report<'_, ListedTest>, FolderError> {
        let first = &self.shards[0].1;
        let journal = Journal::begin(path, &Manifest { shard: None, ..first.manifest().clone() }, &self.listing)?;
        journal.descend_from(first)?;
        let (mut verdicts, mut excerpts) = (Vec::with_capacity(self.tests.len()), 0);
        for (test, &holder) in self.tests.iter().zip(&self.holders) {
            let run = self.shards[holder].1.run(test.id(), 0)?;
            if journal.earlier().runs(test.id()) == 0 {
                journal.record(test.id(), None, &run)?;
            } else if journal.earlier().run(test.id(), 0)?.execution.duration != run.execution.duration {
                return Err(journal
                    .earlier()
                    .refusal("holds an unfinished run that is not of these shards; name a new folder"));
            }
            let verdict = Verdict::from(run);
            excerpts += usize::from(!verdict.excerpt.is_empty());
            verdicts.push(if excerpts > MOST_EXCERPTS {
                Verdict { excerpt: String::new(), ..verdict }
            } else {
                verdict
            });
        }
        let mut report = Report::new(&self.tests, verdicts);
        (report.executions, report.is_complete) = (self.tests.len(), report.failed() == 0);
        report.rank_suspects();
        self.add_remarks(&mut report)?;
        journal.finish(|out| report.write_json(out, false))?;
        Ok(report)
    }

    fn add_remarks(&self, report: &mut Report<ListedTest>) -> io::Result<()> {
        let read = |(shard, results): &(Shard, Results)| {
            io::Result::Ok((*shard, serde_json::from_slice::<Remarks>(&results.report_json()?)?))
        };
        let mut all: Vec<_> = self.shards.iter().map(read).try_collect()?;
        all.retain(|own| own.1.tests > 0);
        let worded = |shard: &Shard, warning: &String| match all.iter().all(|own| own.1.warnings.contains(warning)) {
            true => warning.clone(),
            false => format!("in shard {shard}, {warning}"),
        };
        let warnings = all.iter().flat_map(|(shard, own)| own.warnings.iter().map(|warning| worded(shard, warning)));
        report.warnings = warnings.unique().collect();
        report.changes = all.first().map(|own| own.1.changes.clone()).unwrap_or_default();
        Ok(())
    }
}

fn finished_shard(results: &Results) -> Result<Shard, FolderError> {
    let shard = results.manifest().shard.filter(|own| (1..=own.count).contains(&own.index));
    let shard = shard.ok_or_else(|| results.refusal("holds no shard; `fewest run --shard I/N -o DIR` records one"))?;
    results.refuse_unfinished().map(|()| shard)
}

fn refuse_other_job((shard, first): &(Shard, Results), (own, other): &(Shard, Results)) -> Result<(), FolderError> {
    let (one, two) = (first.manifest(), other.manifest());
    let pairs = [(&one.job, &two.job), (&one.target, &two.target), (&one.oracle, &two.oracle)];
    let mut changes = pairs.iter().flat_map(|(one, two)| one.changes(two).chain(two.changes(one))).collect_vec();
    changes.extend((one.platform != two.platform).then_some("platform"));
    changes.extend((shard.count != own.count).then_some("number of shards"));
    match changes.into_iter().unique().join(", ") {
        changes if changes.is_empty() => Ok(()),
        changes => Err(other.refusal(format!(
            "is no shard of the same job as {}, as these differ: {changes}; \
             give every shard the same build, model, flags and version of the baseline",
            first.name()
        ))),
    }
}

/// Which shard holds each test. Goes by the logs, so it does not rest on how the suite was split.
fn holders(shards: &[(Shard, Results)], tests: &[ListedTest]) -> Result<Vec<usize>, FolderError> {
    let cure = "shards split a suite alike only if they have the same --durations or --baseline";
    let places: HashMap<_, _> = tests.iter().map(Test::id).zip(0..).collect();
    let mut holders = vec![None; tests.len()];
    for (at, (_, results)) in shards.iter().enumerate() {
        for (id, runs) in results.places.iter().sorted_by_key(|own| own.1[0].start) {
            let Some(&test) = places.get(&**id) else {
                return Err(results.refusal("is damaged: it holds a test that its suite lacks"));
            };
            if let Some(other) = holders[test].replace(at).or((runs.len() > 1).then_some(at)) {
                let other = shards[other].1.name();
                return Err(results.refusal(format!("and {other} both hold test {}; {cure}", test + 1)));
            }
        }
    }
    let absent = holders.iter().positions(Option::is_none).collect_vec();
    match absent.first() {
        None => Ok(holders.into_iter().flatten().collect()),
        Some(test) => Err(shards[0].1.refusal(format!(
            "and the other shards have no result for {} of {} tests, first for test {}; {cure}",
            absent.len(),
            tests.len(),
            test + 1
        ))),
    }
}
