//! Audio plugins: our own with planted faults, and Debian's.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::Folder;

const FORMATS: [&str; 2] = ["clap", "vst3"];

/// Short tests, as the fixture is not optimised.
const QUICK: &str = "--length 20ms -n 16";

/// A folder with a clean build `old` and a build `new` with `faults`, in both formats.
pub fn builds(faults: &str) -> Folder {
    let folder = Folder::with_model("a: 1");
    install(&folder, "old", "");
    install(&folder, "new", faults);
    folder
}

fn install(folder: &Folder, name: &str, faults: &str) {
    let inner = folder.path(&format!("{name}.vst3/Contents/{}-linux", std::env::consts::ARCH));
    fs::create_dir_all(&inner).unwrap();
    fs::write(inner.join("plugin.so"), fewest_audio_fixture::build(faults)).unwrap();
    fs::hard_link(inner.join("plugin.so"), folder.path(&format!("{name}.clap"))).unwrap();
}

/// The one cause of the difference that `faults` make.
#[track_caller]
fn cause(faults: &str, format: &str, flags: &str) -> Value {
    let words = format!("run new.{format} --against old.{format} {QUICK} --json -o out {flags}");
    let report = builds(faults).exits(1, &words).json();
    assert_eq!(report["causes"].as_array().unwrap().len(), 1, "{report:#}");
    report["causes"][0].clone()
}

#[track_caller]
fn assert_holds(text: &Value, part: &str) {
    assert!(text.as_str().unwrap().contains(part), "no `{part}` in {text}");
}

fn samples(path: &Path) -> Vec<f32> {
    hound::WavReader::open(path).unwrap().into_samples().map(Result::unwrap).collect()
}

#[test]
fn info_lists_what_can_be_set_and_gen_covers_it() {
    let folder = builds("");
    for format in FORMATS {
        let info = folder.ok(&format!("info old.{format} --json")).json();
        let names: Vec<_> = info["parameters"].as_array().unwrap().iter().map(|own| &own["name"]).collect();
        assert_eq!(names, ["Gain", "Mode", "Tone", "Spare", "Choice"]);
        assert_eq!(info["settings"]["host.layout"], json!(["2in-2out"]));
        assert!(folder.ok(&format!("info old.{format}")).out.contains("stepped"));
        assert_eq!(folder.ok(&format!("gen old.{format}")).tests(), 30);
    }
    folder.ok("gen old.clap -t 2 --fast -o suite.csv");
    folder.ok("cover old.clap suite.csv");
    folder.ok("run new.clap --against old.clap --suite suite.csv --length 10ms");
}

#[test]
fn builds_that_sound_the_same_pass() {
    for (faults, flags) in [("", "--no-fork"), ("prints", ""), ("renamed", ""), ("thread", "--timeout 20s")] {
        let folder = builds(faults);
        for format in FORMATS {
            folder.ok(&format!("run new.{format} --against old.{format} {QUICK} {flags}")).says("16 pass");
        }
    }
}

#[test]
fn a_difference_is_shrunk_and_named() {
    let faults = [
        ("louder", "channels 1, 2: gain +6.021 dB"),
        ("late", "latency +7 samples"),
        ("left", "channel 1: polarity inverted"),
        ("rounding", "rounding only"),
        ("nan", "channel 2: NaN"),
        ("mute", "silence"),
    ];
    for ((fault, words), format) in faults.into_iter().zip(FORMATS.into_iter().cycle()) {
        let cause = cause(fault, format, "");
        assert_eq!(cause["values"], json!({"Mode": 2}), "{fault}");
        assert_holds(&cause["excerpt"], words);
    }
}

#[test]
fn rounding_everywhere_does_not_hide_a_cause() {
    assert_eq!(cause("louder recompiled", "clap", "")["values"], json!({"Mode": 2}));
}

#[test]
fn settings_notes_and_automation_are_shrunk_like_parameters() {
    for format in FORMATS {
        let rate = cause("rate", format, "--set host.rate=44100,96000");
        assert_eq!(rate["values"], json!({"Mode": 1, "host.rate": 96000}));
        assert_eq!(
            cause("velocity", format, "--set host.notes=none,melody")["values"],
            json!({"host.notes": "melody"})
        );
        let coarse =
            cause("coarse", format, "--set Gain=0.5 --set Tone=1 --set Mode=0,2 --set host.automation=none,jumps");
        assert_eq!(coarse["values"], json!({"Mode": 2, "host.automation": "jumps"}));
    }
}

#[test]
fn a_crash_an_exit_and_a_hang_cost_one_test_each() {
    let cases = [
        ("crash", "", "crashes with SIGABRT"),
        ("crash", "--no-fork", "crashes with SIGABRT"),
        ("exit", "", "exit(0)"),
        ("hang", "--timeout 500ms --set Mode=0,2 --max-trials 12 -j 8", "times out"),
    ];
    for (fault, flags, detail) in cases {
        let cause = cause(fault, "clap", flags);
        assert_eq!(cause["values"], json!({"Mode": 2}));
        assert_holds(&cause["detail"], detail);
    }
}

#[test]
fn a_plugin_that_does_not_load_fails_one_test() {
    for (fault, words) in [("dies", "SIGABRT as it is loaded"), ("refuses", "its entry point refuses")] {
        let report = builds(fault).exits(1, "run new.clap --against old.clap --json").json();
        assert_eq!((&report["tests"], &report["failed"]), (&json!(1), &json!(1)));
        assert_holds(&report["failures"][0]["excerpt"], words);
    }
}

#[test]
fn builds_that_refuse_every_test_do_not_pass() {
    let folder = builds("idle");
    assert!(folder.exits(1, &format!("run new.clap --against new.clap {QUICK}")).out.contains("refuse every test"));
    assert!(folder.exits(1, &format!("run new.clap {QUICK}")).out.contains("refuses to be activated"));
}

#[test]
fn an_old_state_must_sound_the_same_in_the_new_build() {
    for format in FORMATS {
        let cause = cause("format", format, "--set Choice=0 --set Mode=0,2 --set host.state=fresh,restored");
        assert_eq!(cause["values"], json!({"Mode": 2, "host.state": "restored"}));
        assert_holds(&cause["detail"], "with the state that the old build saved");
    }
}

#[test]
fn changes_to_the_interface_are_findings() {
    let folder = builds("interface");
    let report = folder.exits(1, &format!("run new.clap --against old.clap {QUICK} --json --junit j.xml")).json();
    let changes = report["changes"].as_array().unwrap().iter().map(|own| json!([own["kind"], own["subject"]]));
    assert_eq!(changes.collect::<Value>(), json!([["removed", "3"], ["range", "4"], ["default", "4"], ["added", "5"]]));
    assert_eq!(report["failed"], 0);
    assert_eq!(folder.read("j.xml").matches("type=\"change\"").count(), 4);
    assert_eq!(cause("reports", "vst3", "")["detail"], "differs in reported latency");
}

#[test]
fn noise_is_compared_with_the_spread_of_the_reference() {
    let folder = builds("dither");
    install(&folder, "loud", "dither louder");
    folder.ok("run new.clap --against new.clap --length 20ms -n 4");
    let flags = "--length 20ms -n 2 --set Mode=2 --no-shrink -o";
    let louder = folder.exits(1, &format!("run loud.clap --against new.clap {flags} a"));
    assert!(louder.out.contains("the reference's own runs differ"), "{}", louder.out);
    let restless = folder.exits(1, &format!("run new.clap --against old.clap {flags} b"));
    assert!(restless.out.contains("differs in repeatability"), "{}", restless.out);
}

#[test]
fn noise_that_follows_the_clock_agrees_with_its_baseline() {
    let folder = builds("clock");
    folder.ok("run new.clap --length 20ms -n 1 -o base");
    folder.ok("run new.clap --baseline base");
}

#[test]
fn a_tolerance_admits_what_is_near_but_never_nan() {
    let folder = builds("rounding");
    install(&folder, "nan", "nan");
    let run = |code, name, flags| folder.exits(code, &format!("run {name}.clap --against old.clap {QUICK} {flags}"));
    run(0, "new", "--tolerance 0.001");
    run(0, "new", "--spectral-tolerance 0.01");
    run(1, "new", "--tolerance 0.001 --peak-tolerance 1e-9 --no-shrink -o a");
    run(1, "nan", "--spectral-tolerance 1000 --no-shrink -o b");
    folder.exits(1, &format!("run nan.clap {QUICK} -o c")).says("1 cause");
}

#[test]
fn a_baseline_stands_in_for_the_old_build() {
    let folder = builds("louder renamed");
    folder.ok(&format!("run old.vst3 {QUICK} -o base"));
    folder.ok("run old.vst3 --baseline base").says("16 pass");
    let report = folder.exits(1, "run new.vst3 --baseline base -o next --json").json();
    assert_eq!(report["suspects"][0]["values"], json!({"Mode": 2}));
    assert_eq!(folder.exits(1, "compare base next --json").json()["failed"], report["failed"]);
    let shrunk = folder.exits(1, "shrink next --model new.vst3 --against old.vst3 -o why --json").json();
    assert_eq!(shrunk["causes"][0]["values"], json!({"Mode": 2}));
    let [old, new, difference] =
        ["old", "new", "difference"].map(|name| samples(&folder.path(&format!("why/sounds/cause-1-{name}.wav"))));
    assert_eq!((old.len(), &difference), (2 * 882, &old));
    assert_eq!(new, old.iter().map(|sample| sample * 2.0).collect::<Vec<_>>());
    folder.exits(2, "run new.vst3 --baseline base --length 1s").says("recorded with another");
    folder.exits(2, "run new.clap --baseline base").says("cannot be compared with a VST3");
    folder.ok("accept next base");
    folder.ok("run new.vst3 --baseline base");
}

#[test]
fn a_baseline_of_another_platform_admits_rounding() {
    let folder = builds("rounding");
    folder.ok(&format!("run old.clap {QUICK} -o base"));
    folder.exits(1, "run new.clap --baseline base -o next");
    folder.write("base/fewest-results.json", &folder.read("base/fewest-results.json").replace("linux", "macos"));
    folder.ok("run new.clap --baseline base").says("RMSE of 0.0001");
}

#[test]
fn a_wav_file_reaches_the_plugin_sample_for_sample() {
    let folder = builds("louder");
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 22050,
        bits_per_sample: 24,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(folder.path("in.wav"), spec).unwrap();
    (0..700).for_each(|at| writer.write_sample(at << 12).unwrap());
    writer.finalize().unwrap();
    folder.exits(1, "run new.clap --against old.clap --input in.wav --set host.notes=none -o out");
    let heard = samples(&folder.path("out/sounds/cause-1-old.wav"));
    assert_eq!(heard.len(), 1400);
    assert!(heard.iter().enumerate().all(|(at, sample)| (sample - (at / 2) as f32 / 2048.0 * 1.25).abs() < 1e-6));
    folder.exits(2, "run new.clap --baseline out").says("pass the same file with --input");
    folder.exits(2, "run new.clap --input m.pict").says("cannot be read as a WAV file");
}

#[test]
fn bad_input_says_what_to_pass() {
    let folder = builds("several");
    folder.write("text.clap", "hello");
    folder.exits(2, "info text.clap").says("pass a .vst3 or .lv2 bundle");
    folder.exits(2, "info m.pict").says("is no plugin");
    folder.exits(2, "run absent.vst3").says("cannot be read");
    folder.exits(2, "run .").says("is a folder of plugins");
    folder.exits(2, "run new.clap").says("pass --plugin").says("test.two  (Two)");
    folder.ok(&format!("run new.clap --plugin two {QUICK}"));
    folder.exits(2, "run old.clap --set Mode=3").says("a whole number from 0 to 2");
    folder.exits(2, "run old.clap --set Gian=1").says("`Gain`");
    folder.exits(2, "run old.clap --length 2m").says("to 60 s");
    folder.exits(2, "run old.clap -- true").says("is not for plugins");
    folder.exits(2, "gen m.pict --plugin x").says("is for audio plugins");
}

/// Every plugin must render, and agree with itself.
#[test]
#[ignore = "needs the packages of .ci/plugins.sh"]
fn debians_plugins_agree_with_themselves() {
    let folder = Folder::with_model("a: 1");
    let mut count = 0;
    for kind in ["vst3", "clap", "lv2", "vst", "ladspa"] {
        for path in fs::read_dir(format!("/usr/lib/{kind}")).unwrap().map(|entry| entry.unwrap().path()) {
            let listing = crate::Ran::from(folder.command(&format!("info {}", path.display())).output().unwrap()).err;
            let ids = listing.lines().skip(1).filter_map(|line| line.split_whitespace().next());
            let choices: Vec<_> = ids.map(|id| format!("--plugin {id}")).collect();
            for choice in if choices.is_empty() { vec![String::new()] } else { choices } {
                folder.ok(&format!("run {0} --against {0} {choice} -n 2 --length 100ms", path.display()));
                count += 1;
            }
        }
    }
    assert!(count >= 17 * 4 + 36 + 26, "only {count} plugins");
}

#[test]
fn three_shards_merged_give_the_results_and_causes_of_one_run() {
    let job = "--against old.clap --length 20ms";
    let report = crate::shards::assert_shards_equal_one_run(&builds("louder"), "new.clap", "-n 16", job);
    assert_eq!(report["causes"].as_array().unwrap().len(), 1);
}
