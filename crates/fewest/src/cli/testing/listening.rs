//! The sounds of a plugin's failures, and its own words for their values.

use std::path::{Path, PathBuf};
use std::{fs, io};

use fewest::audio::{self, Listener, Model, Plugin};
use fewest::run::{NamedCause, Outcome, Report, RowTest, Test, Values};
use itertools::Itertools;

/// For how many failing tests without a cause sounds are written.
const MOST_TESTS_WITH_SOUNDS: usize = 3;

/// A test that no suite lists.
pub struct Loose {
    pub id: String,
    pub values: Values,
}

impl Test for Loose {
    fn id(&self) -> &str {
        &self.id
    }

    fn values(&self) -> Values {
        self.values.clone()
    }
}

/// Adds to each cause how the plugin shows its values, and writes the sounds of causes and of a few tests without one.
pub fn illustrate(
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
