//! Tests an audio plugin.

use std::io;
use std::path::Path;

use fewest::audio::{self, Listener, Model, Plugin, Recorded, Renderer};
use fewest::model::Criteria;
use fewest::run::{
    Baseline, End, Execution, Identity, Inquiry, Judgement, Outcome, Plan, Report, RowTest, Run, Values, investigate,
};

use super::doubts::{platform_warning, refuse_strange_baseline};
use super::job::{JobFlags, Session, platform, stop_on_signals};
use super::listening::{Loose, illustrate};
use super::suite::Source;
use crate::cli::audio::compare::tolerance;
use crate::cli::flags::refuse;
use crate::cli::flags::suite::SuiteFlags;
use crate::cli::input::ModelFlags;
use crate::cli::outcome::{Failure, Verdict, bad_input, diagnosed};
use crate::cli::wording::counted;

/// A change in rounding can make a filter differ in countless corners, each of which looks like a cause.
const MOST_CAUSES: usize = 12;

pub fn test_plugin(named: &ModelFlags, flags: &SuiteFlags, source: Source, job: &JobFlags) -> Result<Verdict, Failure> {
    refuse(&job.command.for_commands(), "is not for plugins")?;
    refuse(&[&named.machines.given()[..], &flags.leaves.given()].concat(), "is for state machines")?;
    let (limits, name) = (job.command.limits(None)?, named.path.display().to_string());
    let baseline = job.open_baseline()?;
    let tolerance = tolerance(&job.criteria, None, baseline.as_ref(), &platform())?;
    let earlier = source.earlier();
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
    chosen.suite.list_numbers(&mut space).map_err(diagnosed)?;
    let plan = Plan::new(&space);
    let tests = plan.tests(&space, &mut chosen.suite).map_err(bad_input)?;
    let listing = job.listing(|format| chosen.suite.write(&space, format).map_err(bad_input))?;
    let baseline = baseline.map(|results| Baseline { results, former_ids: Default::default() });
    refuse_strange_baseline(baseline.as_ref().filter(|_| old.is_none()), &tests)?;

    let listener = Listener { new: &target, old: reference.as_ref(), baseline: baseline.as_ref(), tolerance };
    let session = Session {
        name,
        tests: &tests,
        listing,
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
