//! Audio plugins: our own with planted faults, and Debian's.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::{Folder, Ran};

/// The endings of CLAP, VST3, LV2, VST2 and LADSPA.
const FORMATS: [&str; 5] = ["clap", "vst3", "lv2", "vst", "so"];

/// Those that take MIDI and have a state.
const MUSICAL: [&str; 4] = ["clap", "vst3", "lv2", "vst"];

/// Short tests, as the fixture is not optimised.
const QUICK: &str = "--length 20ms -n 16";

/// A folder with a clean build `old` and a build `new` with `faults`, in all formats.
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
    fs::create_dir(folder.path(&format!("{name}.lv2"))).unwrap();
    folder.write(&format!("{name}.lv2/manifest.ttl"), fewest_audio_fixture::MANIFEST);
    for ending in ["clap", "vst", "lv2/plugin.so"] {
        fs::hard_link(inner.join("plugin.so"), folder.path(&format!("{name}.{ending}"))).unwrap();
    }
    fs::write(folder.path(&format!("{name}.so")), fewest_audio_fixture::build_ladspa(faults)).unwrap();
}

/// Runs a comparison that finds something. Its sounds go to the folder, without the wait for the clock that `-o` has.
#[track_caller]
fn differs(folder: &Folder, words: &str) -> Value {
    let ran =
        Ran::from(folder.command(&format!("run {words} --json")).env("TMPDIR", folder.path("")).output().unwrap());
    assert_eq!(ran.code, Some(1), "{words}\n{}{}", ran.out, ran.err);
    ran.json()
}

/// The old sound that a cause or a failure names.
fn old_sound(finding: &Value) -> Vec<f32> {
    let files = finding["excerpt"].as_str().unwrap().split_once("listen: ").unwrap().1;
    samples(Path::new(&files.replace("{old,new,difference}", "old")))
}

/// The one cause of the difference that `faults` make.
#[track_caller]
fn cause(faults: &str, format: &str, flags: &str) -> Value {
    let report = differs(&builds(faults), &format!("new.{format} --against old.{format} {QUICK} {flags}"));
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
        let names = info["parameters"].as_array().unwrap().iter().map(|own| own["name"].as_str().unwrap());
        assert_eq!(Vec::from_iter(BTreeSet::from_iter(names)), ["Choice", "Gain", "Mode", "Spare", "Tone"], "{format}");
        let default =
            |name| &info["parameters"].as_array().unwrap().iter().find(|own| own["name"] == name).unwrap()["default"];
        assert_eq!(["Gain", "Mode", "Tone"].map(default), [0.5, 0.0, 1.0].map(|own| json!(own)).each_ref(), "{format}");
        assert_eq!(info["settings"]["host.layout"], json!(["2in-2out"]));
        assert_eq!(folder.ok(&format!("info old.{format}")).out.contains("stepped"), format != "vst");
        let suite = folder.ok(&format!("gen old.{format}"));
        assert_eq!(suite.tests(), 30);
        assert!(
            suite.out.split_whitespace().all(|cell| cell.len() <= 6 || cell.parse::<f64>().is_err()),
            "{}",
            suite.out
        );
    }
    folder.ok("gen old.clap -t 2 --fast -o suite.csv");
    folder.ok("cover old.clap suite.csv");
    folder.ok("run new.clap --against old.clap --suite suite.csv --length 10ms");
}

#[test]
fn info_tells_what_cannot_be_automated_and_how_values_are_shown() {
    let folder = builds("manual worded");
    assert!(!folder.ok("info old.clap").out.contains("not automatable"));
    assert!(folder.ok("info new.clap").out.contains("not automatable"));
    assert!(folder.ok("info new.vst3").out.contains("0 percent / 50 percent / 100 percent"));
}

#[test]
fn a_bundle_of_several_libraries_loads_the_one_with_its_name() {
    let (folder, inner) = (builds(""), format!("Contents/{}-linux", std::env::consts::ARCH));
    fs::rename(folder.path(&format!("new.vst3/{inner}/plugin.so")), folder.path(&format!("new.vst3/{inner}/new.so")))
        .unwrap();
    fs::copy(folder.path("new.so"), folder.path(&format!("new.vst3/{inner}/helper.so"))).unwrap();
    assert!(folder.ok("info new.vst3").out.contains("Gain"));
}

#[test]
fn builds_that_sound_the_same_pass() {
    for (faults, flags) in [("", "--no-fork"), ("prints", ""), ("renamed", ""), ("thread", "--timeout 20s")] {
        let folder = builds(faults);
        // These two know their parameters by position.
        for format in FORMATS.into_iter().filter(|&format| faults != "renamed" || !["vst", "so"].contains(&format)) {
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
        let cause = cause(fault, format, if format == "vst" { "--set Mode=0,1" } else { "" });
        assert_eq!(cause["values"], if format == "vst" { json!({"Mode": 1.0}) } else { json!({"Mode": 2}) }, "{fault}");
        assert_holds(&cause["excerpt"], words);
    }
}

#[test]
fn rounding_everywhere_does_not_hide_a_cause() {
    assert_eq!(cause("louder recompiled", "clap", "")["values"], json!({"Mode": 2}));
}

#[test]
fn settings_and_automation_are_shrunk_like_parameters() {
    for format in ["clap", "vst3"] {
        let rate = cause("rate", format, "--set host.rate=44100,96000");
        assert_eq!(rate["values"], json!({"Mode": 1, "host.rate": 96000}));
        let coarse =
            cause("coarse", format, "--set Gain=0.5 --set Tone=1 --set Mode=0,2 --set host.automation=none,jumps");
        assert_eq!(coarse["values"], json!({"Mode": 2, "host.automation": "jumps"}));
    }
}

#[test]
fn notes_and_controllers_reach_every_format_that_takes_them() {
    for format in MUSICAL {
        let notes = cause("velocity", format, "--set host.notes=none,melody");
        assert_eq!(notes["values"], json!({"host.notes": "melody"}), "{format}");
        assert_eq!(cause("bend", format, "")["values"], json!({"host.controllers": "wheels"}), "{format}");
    }
}

#[test]
fn the_midi_that_a_plugin_sends_is_compared_unless_it_is_random() {
    let folder = builds("echo sharp");
    install(&folder, "echo", "echo");
    install(&folder, "random", "echo improvises");
    let flags = "--length 20ms -n 1 --no-shrink --set host.notes=chords --set host.rate=48000";
    for format in MUSICAL {
        let report = differs(&folder, &format!("new.{format} --against echo.{format} {flags}"));
        assert_holds(&report["failures"][0]["excerpt"], "message 1 is 90 3d 5a at sample 10 instead of 90 3c 5a at");
    }
    folder.ok(&format!("run random.clap --against random.clap {flags}"));
    let report = differs(&folder, &format!("random.clap --against echo.clap {flags}"));
    assert_eq!(report["failures"][0]["detail"], "differs in repeatability");
}

#[test]
fn shared_buffers_and_a_second_activation_are_tried_in_every_format() {
    for format in FORMATS {
        assert_eq!(cause("hasty", format, "")["values"], json!({"host.buffers": "shared"}), "{format}");
        let stale = cause("stale", format, "--set Tone=0 --set host.signal=noise");
        assert_eq!(stale["values"], json!({"host.state": "reused"}), "{format}");
    }
    let retuned = cause("retuned", "clap", "--set Tone=0 --set host.signal=noise");
    assert_eq!(retuned["values"], json!({"host.state": "reused"}));
}

#[test]
fn a_value_sounds_the_same_in_every_format_and_after_a_restore() {
    let folder = builds("louder");
    let heard = |format: &str, state: &str| {
        let mode = if format == "vst" { 1 } else { 2 };
        let values = format!("--set Gain=0.25 --set Mode={mode} --set Tone=1 --set host.state={state}");
        let settings = "--set host.notes=none --set host.signal=noise --set host.rate=48000 --set host.automation=none";
        let flags = format!("{values} {settings} --set host.controllers=none --length 20ms -n 1 --no-shrink");
        old_sound(&differs(&folder, &format!("new.{format} --against old.{format} {flags}"))["failures"][0])
    };
    let noise = fewest::audio::Signal::Noise.generate(48000, 2, 960).channels;
    for (format, state) in MUSICAL.into_iter().flat_map(|format| [(format, "fresh"), (format, "restored")]) {
        let is_right = |(at, sample): (usize, f32)| (sample - noise[at % 2][at / 2]).abs() < 1e-6;
        assert!(heard(format, state).into_iter().enumerate().all(is_right), "{format}, {state}");
    }
}

#[test]
fn a_build_that_agrees_once_must_also_repeat_itself() {
    let flags = "--length 20ms -n 1 --no-shrink --set Tone=0 --set host.state=fresh";
    let report = differs(&builds("second"), &format!("new.clap --against old.clap {flags}"));
    assert_eq!(report["failures"][0]["detail"], "differs in repeatability");
}

#[test]
fn a_run_of_nothing_but_silence_is_doubted() {
    let folder = builds("mute");
    let is_doubted = |flags| folder.ok(&format!("run new.clap {QUICK} {flags}")).err.contains("no test gave any sound");
    assert!(is_doubted("--set Mode=2 --set host.automation=none") && !is_doubted(""));
}

#[test]
fn a_midi_file_is_played_at_its_own_tempo() {
    let folder = builds("velocity");
    // 100 ticks to a beat, of 0.1 s and from tick 50 on of 0.2 s. A key goes down at tick 10 and up at 60.
    let tempo = b"MTrk\0\0\0\x12\0\xff\x51\x03\x01\x86\xa0\x32\xff\x51\x03\x03\x0d\x40\0\xff\x2f\0";
    let notes = b"MTrk\0\0\0\x0b\x0a\x93\x3c\x40\x32\x3c\0\0\xff\x2f\0";
    fs::write(folder.path("a.mid"), [&b"MThd\0\0\0\x06\0\x01\0\x02\0\x64"[..], tempo, notes].concat()).unwrap();
    for format in MUSICAL {
        let flags = "--input a.mid --set host.signal=silence --set host.rate=1000 -n 1 --no-shrink";
        let heard =
            old_sound(&differs(&folder, &format!("new.{format} --against old.{format} {flags}"))["failures"][0]);
        let sounding: Vec<_> = (0..heard.len() / 2).filter(|at| heard[at * 2] > 0.01).collect();
        assert_eq!((heard.len() / 2, sounding), (570, Vec::from_iter(10..70)), "{format}");
    }
    folder.exits(2, "run new.so --input a.mid").says("has no input for MIDI");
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
    for (fault, words) in [
        ("dies", "SIGABRT as it is loaded"),
        ("complains dies", "after printing: no licence"),
        ("refuses", "its entry point refuses"),
    ] {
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
    for format in ["clap", "vst3"] {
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
    folder.exits(2, "run new.clap --input m.pict").says("is no WAV or MIDI file");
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
    folder.ok(&format!("run new.clap --plugin two {QUICK} -o base"));
    folder.ok("run new.clap --baseline base");
    folder.exits(2, "run new.vst").says("pass --plugin").says("00000002  (Two)");
    assert_eq!(folder.ok("info new.vst --plugin two --json").json()["id"], "00000002");
    folder.exits(2, "run old.lv2 --set Choice=3").says("one of 0, 4, 16");
    folder.exits(2, "run old.clap --set Mode=3").says("a whole number from 0 to 2");
    folder.exits(2, "run old.clap --set Gian=1").says("`Gain`");
    folder.exits(2, "run old.clap --length 2m").says("to 60 s");
    folder.exits(2, "run old.clap -- true").says("is not for plugins");
    folder.exits(2, "gen m.pict --plugin x").says("is for audio plugins");
}

#[test]
#[ignore = "needs the packages of .ci/plugins.sh"]
fn the_changes_from_zam_plugins_4_1_to_4_2_are_named() {
    let folder = Folder::with_model("a: 1");
    let newer = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/zam-plugins-4.2/usr/lib");
    std::os::unix::fs::symlink(newer, folder.path("new")).unwrap();
    let pair = |name: &str, format: &str, flags: &str| {
        format!("new/{format}/{name}.{format} --against /usr/lib/{format}/{name}.{format} --length 100ms {flags}")
    };
    let causes = |name, format| {
        let report = differs(&folder, &pair(name, format, ""));
        Value::from_iter(report["causes"].as_array().unwrap().iter().map(|own| own["values"].clone()))
    };
    for format in ["vst3", "clap"] {
        assert_eq!(causes("ZaMultiCompX2", format), json!([{"Detection (MAX/avg)": 0}]));
        assert_eq!(differs(&folder, &pair("ZamTube", format, "-n 4 --no-shrink"))["failed"], 4);
        let head = differs(&folder, &pair("ZamHeadX2", format, "-n 4 --no-shrink --set host.block=512"));
        assert!(head["failed"] != 0 && head["changes"][0]["kind"] == "range", "{head:#}");
        folder.ok(&format!("run {}", pair("ZaMultiComp", format, "")));
    }
    assert_eq!(causes("ZamCompX2", "vst3"), json!([{"Sidechain": 1}]));
    folder.ok(&format!("run {}", pair("ZamCompX2", "clap", "")));
}

/// mda's Vocoder reads memory that it has not set, and is then rightly found flaky in one run of ten.
const ZEROED_HEAP: &str = "glibc.malloc.tcache_count=0:glibc.malloc.perturb=255";

/// Every plugin must render, and agree with itself.
#[test]
#[ignore = "needs the packages of .ci/plugins.sh"]
fn debians_plugins_agree_with_themselves() {
    let folder = Folder::with_model("a: 1");
    let mut count = 0;
    for kind in ["vst3", "clap", "lv2", "vst", "ladspa"] {
        for path in fs::read_dir(format!("/usr/lib/{kind}")).unwrap().map(|entry| entry.unwrap().path()) {
            let listing = Ran::from(folder.command(&format!("info {}", path.display())).output().unwrap()).err;
            let ids = listing.lines().skip(1).filter_map(|line| line.split_whitespace().next());
            let choices: Vec<_> = ids.map(|id| format!("--plugin {id}")).collect();
            for choice in if choices.is_empty() { vec![String::new()] } else { choices } {
                let words = format!("run {0} --against {0} {choice} -n 2 --length 100ms", path.display());
                let ran = Ran::from(folder.command(&words).env("GLIBC_TUNABLES", ZEROED_HEAP).output().unwrap());
                assert_eq!(ran.code, Some(0), "fewest {words}\n{}{}", ran.out, ran.err);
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
