//! Tests an audio plugin.

use std::path::{Path, PathBuf};
use std::{fs, io};

use fewest::audio::{self, Listener, Model, Plugin, Recorded, Renderer};
use fewest::model::{Criteria, SuiteFormat};
use fewest::run::{
    Baseline, End, Execution, Identity, Inquiry, Judgement, NamedCause, Outcome, Plan, Report, RowTest, Run, Test,
    Values, investigate,
};
use itertools::Itertools;

use super::job::{JobFlags, Session, platform, refuse_strange_baseline, stop_on_signals};
use super::platform_warning;
use super::suite::{Source, SuiteFlags};
use crate::cli::audio::compare::tolerance;
use crate::cli::input::ModelFlags;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::sample::refuse;
use crate::cli::wording::counted;

/// For how many failing tests without a cause sounds are written.
const MOST_TESTS_WITH_SOUNDS: usize = 3;

/// A change in rounding can make a filter differ in countless corners, each of which looks like a cause.
const MOST_CAUSES: usize = 12;

/// A test that no suite lists.
struct Loose {
    id: String,
    values: Values,
}

impl Test for Loose {
    fn id(&self) -> &str {
        &self.id
    }

    fn values(&self) -> Values {
        self.values.clone()
    }
}

pub fn test_plugin(named: &ModelFlags, flags: &SuiteFlags, source: Source, job: &JobFlags) -> Result<Verdict, Failure> {
    refuse(&job.command.for_commands(), "is not for plugins")?;
    let (limits, name) = (job.command.limits(None)?, named.path.display().to_string());
    let baseline = job.open_baseline()?;
    let tolerance = tolerance(&job.criteria, None, baseline.as_ref(), &platform())?;
    let earlier = if let Source::Results(results) = source { Some(results) } else { None };
    let (recorded, clips) = (baseline.as_ref().map(Recorded::read).transpose()?, named.plugin.clips()?);

    stop_on_signals(&limits.stop)?;
    let recorded_id = recorded.as_ref().map(|own| own.description.id.as_str());
    let new = match named.plugin.open(&named.path, recorded_id, &limits) {
        Err(audio::Error::Broken { message, execution }) => return report_broken(job, &name, message, execution),
        opened => opened?,
    };
    let open_old = |path: &str| named.plugin.open(Path::new(path), recorded_id, &limits);
    let old = job.command.against.as_deref().map(open_old).transpose()?;
    let before = recorded.as_ref().map(|own| &own.description).or(old.as_ref().map(Plugin::description));
    let model = match earlier.map(Recorded::read).transpose()?.or(recorded.clone()) {
        Some(Recorded { model, .. }) => recorded_model(named, model, &clips)?,
        None => named.plugin.model(new.description(), before, &clips)?,
    };
    let mut target = Renderer::new(&new, &model, &clips)?;
    target.is_recording = job.output.is_some();
    let reference = old.as_ref().map(|old| target.for_build(old)).transpose()?;

    let mut space = model.space();
    let identity = Identity::default().with("model", serde_json::to_vec(&model).map_err(io::Error::from)?);
    flags.ranges.apply(&mut space)?;
    let mut chosen = flags.choose(named, &mut space, &identity, source, baseline.as_ref(), job.threads())?;
    chosen.suite.list_numbers(&mut space).map_err(|error| Failure::Diagnosed(error.to_string()))?;
    let plan = Plan::new(&space);
    let tests = plan.tests(&space, &mut chosen.suite).map_err(|error| Failure::BadInput(error.to_string()))?;
    let listing = job.output.as_ref().map(|_| chosen.suite.write(&space, SuiteFormat::Json)).transpose();
    let baseline = baseline.map(|results| Baseline { results, former_ids: Default::default() });
    refuse_strange_baseline(baseline.as_ref().filter(|_| old.is_none()), &tests)?;

    let listener = Listener { new: &target, old: reference.as_ref(), baseline: baseline.as_ref(), tolerance };
    let session = Session {
        name,
        tests: &tests,
        listing: listing.map_err(|error| Failure::BadInput(error.to_string()))?.unwrap_or_default(),
        model: identity,
        strength: chosen.strength,
        target: &target,
        oracle: &listener,
        has_reference: before.is_some(),
        baseline: baseline.as_ref(),
        limits: &limits,
        criteria: Criteria { tolerance: job.criteria.tolerance, ..Criteria::default() },
        earlier,
    };
    let (strength, most_trials) = (flags.strength(chosen.strength), job.most_trials(tests.len()));
    job.carry_out(session, |runner, own| {
        if target.is_recording {
            target.notice_clock(&tests)?;
        }
        let mut report = investigate(
            runner,
            &plan,
            own,
            Inquiry { strength, seed: flags.seed, most_trials, most_causes: MOST_CAUSES },
        )?;
        fail_if_nothing_sounded(&mut report);
        report.changes = before.map(|before| audio::changes(before, new.description())).unwrap_or_default();
        report.warnings.extend(baseline.as_ref().and_then(|own| platform_warning(&own.results, &platform())));
        report.warnings.extend(blind_spots(&new, &model, baseline.as_ref().filter(|_| old.is_none()), &tests));
        let silence = "no test gave any sound or MIDI, so little was tested";
        report.warnings.extend(target.was_silent().then(|| silence.to_owned()));
        if !report.was_interrupted {
            illustrate(&mut report, (&new, &model), &listener, job.output.as_deref())?;
        }
        Ok(report)
    })
}

/// Recorded tests mean what their own model says, so flags may only repeat it.
fn recorded_model(named: &ModelFlags, model: Model, clips: &[audio::Clip]) -> Result<Model, Failure> {
    if named.plugin.shape(model.clone())? != model || clips.iter().any(|clip| !model.plays(&clip.name)) {
        let cure = "leave them out, or record anew with -o alone";
        return Err(Failure::BadInput(format!(
            "the results were recorded with another --set, --length or --input; {cure}"
        )));
    }
    Ok(model)
}

/// A plugin that cannot even describe itself has failed the one test that there can be.
fn report_broken(job: &JobFlags, name: &str, message: String, execution: Execution) -> Result<Verdict, Failure> {
    let outcome = execution.mishap().unwrap_or_else(|| Outcome::Fail("a refusal".to_owned()));
    let judgement = Judgement { excerpt: message, ..Judgement::of(outcome) };
    let tests = [Loose { id: "load".to_owned(), values: Values::new() }];
    let mut report = Report::new(&tests, vec![Run { execution: Execution::ended(End::Exit(1)), judgement }.into()]);
    report.executions = 1;
    job.report.open()?.print(&report, name, "")
}

/// A test that both builds refuse passes, but a run of nothing else has shown nothing.
fn fail_if_nothing_sounded(report: &mut Report<RowTest>) {
    if report.failed() == 0 && !report.verdicts.iter().any(|verdict| verdict.has_exited_well) {
        for verdict in &mut report.verdicts {
            verdict.outcome = Outcome::Fail("a refusal".to_owned());
            verdict.excerpt = "both builds refuse every test; a run without a reference shows why".to_owned();
        }
    }
}

fn blind_spots(plugin: &Plugin, model: &Model, baseline: Option<&Baseline>, tests: &[RowTest]) -> Vec<String> {
    let Some(baseline) = baseline else { return Vec::new() };
    let is_unset = |own: &&audio::Control| model.controls().iter().all(|known| known.id != own.id);
    let unset = plugin.description().parameters.iter().filter(is_unset).count() as u64;
    let unknown = tests.iter().filter(|&test| baseline.id_of(test).is_none()).count() as u64;
    let unset = (unset > 0).then(|| {
        format!("the baseline's tests leave out {}; record a new one with -o alone", counted(unset, "parameter"))
    });
    let unknown = (unknown > 0).then(|| {
        format!("the baseline lacks {}, so only crashes and NaN were looked for there", counted(unknown, "test"))
    });
    unset.into_iter().chain(unknown).collect()
}

/// Adds to each cause how the plugin shows its values, and writes the sounds of causes and of a few tests without one.
fn illustrate(
    report: &mut Report<RowTest>,
    (plugin, model): (&Plugin, &Model),
    listener: &Listener,
    output: Option<&Path>,
) -> io::Result<()> {
    let mut folder = output.map(|output| output.join("sounds"));
    let mut write = |stem: String, test: Loose, outcome: &Outcome, excerpt: &mut String| {
        if matches!(outcome, Outcome::Differ(_) | Outcome::Fail(_)) {
            excerpt.extend(write_sounds(&mut folder, &stem, listener.sounds(&test)?)?);
        }
        io::Result::Ok(())
    };
    let (base, explanations) = (report.base.clone().unwrap_or_default(), report.explanations());
    for (cause, number) in report.causes.iter_mut().zip(1..) {
        cause.excerpt += &shown(cause, plugin, model)?;
        let values = base.iter().chain(&cause.values).map(|own| (own.name.clone(), own.value.clone())).collect();
        write(format!("cause-{number}"), Loose { id: cause.id.clone(), values }, &cause.outcome, &mut cause.excerpt)?;
    }
    let all = report.tests.iter().zip(&mut report.verdicts).zip(explanations).zip(1..);
    let open = all.filter(|(((_, verdict), causes), _)| verdict.outcome.is_failure() && causes.is_empty());
    for (((test, verdict), _), number) in open.take(MOST_TESTS_WITH_SOUNDS) {
        let test = Loose { id: test.id().to_owned(), values: test.values() };
        write(format!("test-{number}"), test, &verdict.outcome, &mut verdict.excerpt)?;
    }
    report.sounds = folder;
    Ok(())
}

fn shown(cause: &NamedCause, plugin: &Plugin, model: &Model) -> io::Result<String> {
    let id = |name: &str| model.controls().iter().find(|own| own.name == name).map(|own| own.id.as_str());
    let (names, values): (Vec<_>, Vec<_>) =
        cause.values.iter().filter_map(|own| Some((&own.name, (id(&own.name)?, own.value.as_f64()?)))).unzip();
    let texts = names.iter().zip(plugin.show(&values)?).filter_map(|(name, text)| Some(format!("{name} {}", text?)));
    let texts = texts.collect_vec();
    Ok(if texts.is_empty() { String::new() } else { format!("\nthe plugin shows: {}", texts.join(", ")) })
}

/// Gives a line that names the files. Without a folder, a temporary one is made that stays.
fn write_sounds(
    folder: &mut Option<PathBuf>,
    stem: &str,
    [old, new]: [Option<audio::Sound>; 2],
) -> io::Result<Option<String>> {
    let difference = new.as_ref().zip(old.as_ref()).map(|(new, old)| new.minus(old));
    let sounds = [("old", old), ("new", new), ("difference", difference)];
    let sounds = sounds.into_iter().filter_map(|(name, sound)| Some((name, sound?))).collect_vec();
    if sounds.is_empty() {
        return Ok(None);
    }
    let folder = match folder {
        Some(folder) => folder,
        None => folder.insert(tempfile::TempDir::with_prefix("fewest-sounds-")?.keep()),
    };
    fs::create_dir_all(&folder)?;
    for (name, sound) in &sounds {
        fs::write(folder.join(format!("{stem}-{name}.wav")), sound.to_wav())?;
    }
    let names = sounds.iter().map(|own| own.0).join(",");
    Ok(Some(format!("\nlisten: {}-{{{names}}}.wav", folder.join(stem).display())))
}
