//! Pages in Chromium, which `.ci/browser.sh` installs.

use fewest_testkit::Browser;
use serde_json::json;

use super::{MARKUP, PRICES, failed_run};
use crate::{BROWSERS, Folder, uniform};

/// The least contrast of any text with what lies behind it, as WCAG measures it.
const LEAST_CONTRAST: &str = r#"{
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const luminance = (colours) => {
        colours.forEach((colour) => { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); });
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((own) => ((own / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (own) => own ? [...behind(own.parentElement), getComputedStyle(own).backgroundColor] : [];
    const hasText = (own) => own.checkVisibility() && [...own.childNodes].some((node) => node.nodeValue?.trim());
    const contrast = (own) =>
        Math.exp(Math.abs(Math.log(luminance(behind(own)) / luminance([getComputedStyle(own).color]))));
    Math.min(...$$("body *:not(svg *)").filter(hasText).map(contrast));
}"#;

/// Opens a page, and checks what holds for every one: no error, no request, no overflow on a phone, legible text.
#[track_caller]
fn open(browser: &mut Browser, folder: &Folder, name: &str) {
    browser.open(&folder.path(name));
    for (size, scheme) in [([360, 700], "dark"), ([1100, 800], "light")] {
        browser.emulate(size, scheme);
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), size[0], "{name}");
        let contrast = browser.evaluate(LEAST_CONTRAST).as_f64().unwrap();
        assert!(contrast >= 4.5, "{name} has a contrast of {contrast} in {scheme}");
    }
    assert_eq!(browser.complaints(), [""; 0], "{name}");
}

fn text(browser: &mut Browser, selector: &str) -> String {
    browser.evaluate(&format!("$({}).textContent", json!(selector))).as_str().unwrap().to_owned()
}

fn texts(browser: &mut Browser, selector: &str) -> serde_json::Value {
    browser.evaluate(&format!("$$({}).map((own) => own.textContent)", json!(selector)))
}

fn count(browser: &mut Browser, selector: &str) -> u64 {
    browser.evaluate(&format!("$$({}).length", json!(selector))).as_u64().unwrap()
}

#[track_caller]
fn tab_to(browser: &mut Browser, selector: &str) {
    let is_there = |_| {
        browser.press("Tab");
        browser.evaluate(&format!("document.activeElement.matches({})", json!(selector))) == true
    };
    assert!((0..80).any(is_there), "Tab never reaches {selector}");
}

#[test]
#[ignore = "starts Chromium"]
fn the_keyboard_works_the_slider_the_grid_and_the_table() {
    let (folder, browser) = (Folder::with_model(BROWSERS), &mut Browser::start());
    let suite = folder.ok("gen m.pict --report gen.html").out;
    open(browser, &folder, "gen.html");
    tab_to(browser, "#theme");
    browser.press("Enter");
    assert_eq!(browser.evaluate("getComputedStyle(document.body).backgroundColor"), "rgb(17, 21, 27)");

    tab_to(browser, "[type=range]");
    ["Home", "ArrowRight"].into_iter().for_each(|key| browser.press(key));
    assert_eq!(text(browser, "#stop output"), "6 of 35 pairs (17.1%)");
    assert_eq!([count(browser, "td.met:not(.late)"), count(browser, "td.barred")], [6, 2]);
    assert_eq!(count(browser, ".tests tr.late") as usize, suite.lines().count() - 2);

    tab_to(browser, ".pairs td");
    browser.press("ArrowDown");
    assert_eq!(text(browser, ".reading"), "OS=Windows|Win, Browser=Safari: impossible or not owed");
    ["ArrowUp", "Enter"].into_iter().for_each(|key| browser.press(key));
    let holders = suite.lines().filter(|line| line.starts_with("Win") && line.contains("Firefox")).count();
    assert_eq!(text(browser, ".pager output"), format!("1–{holders} of {holders}"));

    folder.write("m.pict", &uniform(30, 3));
    folder.write("s.tsv", &folder.ok("gen m.pict --fast -n 12").out);
    let missing = folder.exits(1, "cover m.pict s.tsv --report cover.html").out;
    open(browser, &folder, "cover.html");
    tab_to(browser, ".pairs td");
    let first = text(browser, ".reading").replace(": missing", "\n");
    assert!(missing.contains(&format!("missing: {first}")), "{first}");
    (0..90).for_each(|_| browser.press("ArrowDown"));
    assert!(text(browser, ".reading").contains("p29=2") && text(browser, ".pairs tbody").contains("p29"));
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
#[ignore = "starts Chromium"]
fn causes_come_first_and_markup_stays_text() {
    let (folder, browser) = (failed_run(MARKUP), &mut Browser::start());
    open(browser, &folder, "live.html");
    assert_eq!(text(browser, "main h2"), "Causes");
    assert_eq!(
        [text(browser, ".diff ins"), text(browser, ".diff ins mark")],
        [format!("+lost {MARKUP}\n"), "los".into()]
    );
    assert_eq!(text(browser, ".command code"), format!("sh new.sh mac full '{MARKUP}'"));
    tab_to(browser, "[data-filter]");
    browser.press("Enter");
    let shown = browser
        .evaluate("$$('.tests tbody tr').map((row) => [...row.cells].slice(1, 6).map((own) => own.textContent))");
    assert_eq!(shown[0], json!(["differ", "1", "mac", "full", MARKUP]));
    assert!(shown.as_array().unwrap().iter().all(|row| *row == shown[0]));

    folder.write("g.toml", &format!("[parameters]\n'{MARKUP}' = ['{MARKUP}', 'b']\nother = [1, 2]"));
    folder.write("t.csv", &format!("{PRICES}> 70, -,\"\"\"{MARKUP}\"\"\"\n"));
    folder.write("c.tsv", &format!("a\t1\n{MARKUP}\t1 2 3\n"));
    for (code, words) in
        [(0, "gen g.toml"), (0, "check g.toml"), (1, "check t.csv"), (0, "order c.tsv"), (0, "reduce c.tsv")]
    {
        folder.exits(code, &format!("{words} --report page.html"));
        open(browser, &folder, "page.html");
        assert!(browser.evaluate("document.body.innerText").as_str().unwrap().contains(MARKUP), "{words}");
        assert_eq!(count(browser, "img"), 0);
    }

    // Some CI servers forbid scripts in what they serve.
    browser.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    browser.open(&folder.path("live.html"));
    assert_eq!(browser.evaluate("[$('.card').checkVisibility(), $('#stop').checkVisibility()]"), json!([true, false]));
}

#[test]
#[ignore = "starts Chromium"]
fn a_hundred_thousand_tests_are_filtered_and_sorted_with_few_elements() {
    let (folder, browser) = (Folder::with_model(&uniform(3, 12)), &mut Browser::start());
    let suite = folder.ok("gen m.pict --method random -n 100000 --report gen.html").out;
    open(browser, &folder, "gen.html");
    assert!(count(browser, "*") < 2000);
    assert_eq!(text(browser, ".pager output"), "1–50 of 100,000");
    "/p0=11, p2!=3, p1=1".chars().for_each(|key| browser.press(&key.to_string()));
    let holders = suite.lines().filter(|line| line.starts_with("11\t1\t") && !line.ends_with("\t3")).count();
    assert_eq!(text(browser, ".pager output"), format!("1–50 of {holders}"));
    tab_to(browser, ".tests thead th:nth-child(4) button");
    ["Enter", "Enter"].into_iter().for_each(|key| browser.press(key));
    assert_eq!(text(browser, ".tests tbody td:nth-child(4)"), "11");
}

const LAMP: &str = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" name="lamp">
    <state id="off"><transition event="press" target="on"/></state>
    <state id="on">
        <transition event="cut" cond="'&lt;b>' != ''" target="off"/>
        <state id="low"><transition event="turn" target="high"/></state>
        <state id="high"/>
    </state>
    <state id="spare"><transition event="fix" target="off"/></state>
</scxml>"#;

#[test]
#[ignore = "starts Chromium"]
fn a_machine_shows_its_coverage_and_follows_the_slider() {
    let (folder, browser) = (Folder::with_model(BROWSERS), &mut Browser::start());
    folder.write("lamp.scxml", LAMP);
    let (press, turn) = (json!({"event": "press"}), json!({"event": "turn"}));
    folder.write("walks.json", &json!({"tests": [{"steps": [press]}, {"steps": [press, turn]}]}).to_string());
    folder.exits(1, "cover lamp.scxml walks.json --report cover.html");
    open(browser, &folder, "cover.html");
    let labels = ["good", "bad", "doubtful"].map(|tone| texts(browser, &format!(".label.{tone} text")));
    assert_eq!(labels, [json!(["press", "turn"]), json!(["cut ['<b>' != '']"]), json!(["fix"])]);
    tab_to(browser, "[type=range]");
    browser.press("ArrowLeft");
    assert_eq!(texts(browser, ".label.late text"), json!(["turn"]));
    for (code, command) in [(0, "gen"), (1, "check")] {
        folder.exits(code, &format!("{command} lamp.scxml --report page.html"));
        open(browser, &folder, "page.html");
        assert_eq!(texts(browser, ".state.doubtful text"), json!(["spare"]), "{command}");
    }
}

#[test]
#[ignore = "starts Chromium"]
fn conditions_stand_at_their_line_with_their_pairs() {
    let (folder, browser) = (Folder::with_model(BROWSERS), &mut Browser::start());
    folder.write("a.bool", "\nalarm = armed & (door | door_2)\n");
    folder.write("a.csv", "armed,door,door_2\n1,1,0\n0,1,0\n1,0,0\n");
    folder.exits(1, "cover a.bool a.csv --report mcdc.html");
    open(browser, &folder, "mcdc.html");
    assert_eq!([text(browser, ".line"), text(browser, "summary code")], ["2", "armed & (door | door_2)"]);
    assert_eq!(texts(browser, "mark.bad"), json!(["door_2"]));
    assert_eq!(texts(browser, ".values"), json!(["TTF", "T", "FTF", "F", "TTF", "T", "TFF", "F"]));
    tab_to(browser, "[type=range]");
    browser.press("ArrowLeft");
    assert_eq!(texts(browser, "mark.late"), json!(["door"]));
}

#[cfg(all(feature = "audio", target_os = "linux"))]
#[test]
#[ignore = "starts Chromium"]
fn the_players_hold_the_old_sound_the_new_and_their_difference() {
    let (folder, browser) = (crate::audio::builds("louder"), &mut Browser::start());
    folder.exits(1, "run new.clap --against old.clap --length 100ms -n 8 --report live.html");
    open(browser, &folder, "live.html");
    assert_eq!([count(browser, ".wave"), count(browser, ".spectra polyline")], [3, 3]);
    let heard = browser.evaluate(
        "Promise.all($$('audio').map(async (player) => {
            const load = (onloadedmetadata, onerror) => Object.assign(player, { onloadedmetadata, onerror });
            if (!player.readyState) await new Promise(load);
            const bytes = Uint8Array.from(atob(player.src.split(',')[1]), (own) => own.charCodeAt());
            const sound = await new OfflineAudioContext(2, 1, 44100).decodeAudioData(bytes.buffer);
            return [player.ariaLabel, player.duration, Math.hypot(...sound.getChannelData(0))];
        }))",
    );
    for (at, (name, level)) in [("Old", 1.0), ("New", 2.0), ("Difference", 1.0)].into_iter().enumerate() {
        let ratio = heard[at][2].as_f64().unwrap() / heard[0][2].as_f64().unwrap();
        assert!(heard[at][0] == name && heard[at][1] == 0.1 && (ratio - level).abs() < 0.01, "{heard}");
    }
}
