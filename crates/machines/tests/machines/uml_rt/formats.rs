//! The three formats: that they agree, what they take from other files, and how they refuse bad input.

use std::path::Path;

use fewest_machines::read::Model;
use fewest_model::Source;
use itertools::Itertools;

use super::{example, read, summaries, walks};

#[test]
fn the_three_formats_give_the_same_walks() {
    let [art, emx, uml] = ["art", "emx", "uml"].map(|ending| {
        let machines = read(&example(&format!("kettle/kettle.{ending}")));
        machines.iter().map(|machine| (machine.name.clone(), walks(machine))).collect_vec()
    });
    assert_eq!(art.iter().map(|own| &own.0).collect_vec(), ["Kettle", "WarmKettle"]);
    assert_eq!(art, emx);
    assert_eq!(art, uml);
}

#[test]
fn no_example_has_opaque_code() {
    let machines = read(&example(""));
    let names = machines.iter().map(|machine| machine.name.replace('\\', "/")).collect_vec();
    assert_eq!(names[..5], ["CashMachine", "InfusionPump", "Lift", "Meter", "kettle/kettle.art:Kettle"]);
    assert_eq!(names.len(), 10);
    machines.iter().for_each(|machine| assert_eq!(machine.opaque_transitions(), [0; 0], "{:?}", machine.opaque));
}

fn write(folder: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), text).unwrap();
    }
}

#[test]
fn an_art_file_draws_on_its_folder_and_on_nothing_outside() {
    let folder = tempfile::tempdir().unwrap();
    let capsule = "capsule C { [[rt::impl_preface]] `\n#include \"limits.h\"\n#include \"../secret.h\"\n#include \"shared.art.h\"\n`
        behavior port p : P; statemachine { state S; initial -> S `p.n(twice(INNER) + SHARED).send(); p.n(OUTER).send();`; }; };";
    write(
        folder.path(),
        &[
            ("secret.h", "const int OUTER = 1;"),
            ("model/capsule.art", capsule),
            (
                "model/protocol.art",
                "protocol P { out n(`int`); }; capsule Other { statemachine { state S; initial -> S; }; };",
            ),
            ("model/shared.art", "[[rt::decl]] `const int SHARED = 100;`"),
            ("model/unrelated.art", "[[rt::decl]] `const int INNER = 5;`"),
            ("model/limits.h", "#ifndef LIMITS_H\n#define LIMITS_H\n#define INNER 4\nint twice(int);\n#endif"),
            ("model/limits.cpp", "#include \"limits.h\"\nint twice(int x) { return 2 * x; }"),
        ],
    );
    let machine = read(&folder.path().join("model/capsule.art")).into_iter().exactly_one().unwrap();
    assert_eq!(summaries(&machine, &[], &[]), ["initial->S => S: p.n(108) p.n(?)"]);
}

#[test]
fn a_fragment_is_read_only_within_the_folder() {
    let whole = std::fs::read_to_string(example("kettle/kettle.emx")).unwrap();
    let start = whole.find("<subvertex xmi:type=\"uml:State\" xmi:id=\"_Off\"").unwrap();
    let end = start + whole[start..].find('\n').unwrap();
    let fragment = r#"<uml:State xmlns:xmi="http://www.omg.org/XMI" xmlns:uml="u" xmi:id="_Off" name="Off"/>"#;
    let split = |path| format!("{}<subvertex href=\"{path}#_Off?Kettle/Off?\"/>{}", &whole[..start], &whole[end..]);
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        &[
            ("off.efx", fragment),
            ("inside/parts/off state.efx", fragment),
            ("inside/kettle.emx", &split("parts/off%20state.efx")),
            ("outside/kettle.emx", &split("../off.efx")),
        ],
    );
    assert_eq!(
        walks(&read(&folder.path().join("inside/kettle.emx"))[0]),
        walks(&read(&example("kettle/kettle.emx"))[0])
    );
    let error = Model::read(&folder.path().join("outside/kettle.emx"), None).unwrap_err().to_string();
    assert!(error.contains("the state with the id `_Off` is not in the model"), "{error}");
}

#[test]
fn an_entity_reads_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let (secret, whole) =
        (folder.path().join("secret.txt"), std::fs::read_to_string(example("kettle/kettle.uml")).unwrap());
    let declared = format!("?>\n<!DOCTYPE x [<!ENTITY e SYSTEM \"file://{}\">]>", secret.display());
    let text = whole.replacen("?>", &declared, 1).replacen("controls.refused().send();", "&e;", 1);
    write(folder.path(), &[("secret.txt", "hidden words"), ("model/kettle.uml", &text)]);
    let error = Model::read(&folder.path().join("model"), None).unwrap_err().to_string();
    assert!(error.contains("not well-formed") && !error.contains("hidden"), "{error}");
}

/// Makes one change to a kettle, and checks the error and that it is on the line where `at` stands.
#[track_caller]
fn refuses(ending: &str, [old, new]: [&str; 2], at: &str, message: &str) {
    let name = format!("kettle.{ending}");
    let text = std::fs::read_to_string(example("kettle").join(&name)).unwrap().replacen(old, new, 1);
    let error = Model::parse(Source::new(&name, &text), None).unwrap_err().0.remove(0);
    let place = error.place.as_ref().unwrap();
    assert!(error.to_string().contains(message), "{error}");
    assert!(place.file == name && text.lines().nth(place.line - 1).unwrap().contains(at), "{error}");
}

#[test]
fn a_mistake_in_art_is_shown_where_it_is() {
    let art = |change, at, message| refuses("art", change, at, message);
    art(["On -> Lifted", "On -> Liftd"], "Liftd", "did you mean `Lifted`?");
    art(["controls.lift;", "control.lift;"], "control.lift", "there is no port `control`");
    art(["controls.lift;", "controls.ready;"], "controls.ready", "the port sends that event");
    art([": Controls;", ": Control;"], ": Control;", "there is no protocol `Control`");
    art(["initial -> Off;", ""], "capsule Kettle", "has no initial transition");
    art(["choice check;", "choice check; initial -> On;"], "initial -> Off", "already is an initial transition");
    art(["choice check;", "choice check, Off;"], "check, Off", "there already is a state or pseudostate `Off`");
    art(["choice check;", "choice check"], "initial", "expected `;`, but found `initial`");
    art(["check -> Off when", "check -> Off on controls.lift when"], "declined", "cannot have a trigger");
    art(["redefine boiled", "redefine boil"], "redefine boil", "no transition `boil` is inherited");
    art(["capsule Kettle", "capsule Kettle : WarmKettle"], "capsule Kettle", "inherits in a circle");
    art(["capsule WarmKettle", "capsule Kettle"], "Kettle : Kettle", "declared twice");
    art(["exclude Lifted;", "exclude Lifted; `"], "exclude Lifted", "no closing backtick");
    art(["exclude Lifted;\n    };", "exclude Lifted;"], "capsule WarmKettle", "never closed");
    art(["choice check;", &"state S {".repeat(100_000)], "state S {", "deeper than the limit of 50");
}

#[test]
fn a_mistake_in_xmi_is_shown_at_its_element() {
    for ending in ["emx", "uml"] {
        let xmi = |change, at, message| refuses(ending, change, at, message);
        xmi(["target=\"_Lifted\"", "target=\"_Lost\""], "_Lost", "the target with the id `_Lost` is not in the model");
        xmi([" source=\"_On\"", ""], "name=\"lifted\"", "has no source");
        xmi(["kind=\"choice\"", "kind=\"fork\""], "fork", "no pseudostate of the kind `fork`");
        xmi([" event=\"_liftEvent\"", ""], "_liftedTrigger", "has no event");
        xmi(["</region>", "</region><region><subvertex/></region>"], "<region>", "parallel regions");
        xmi(["</region>", "</regio>"], "</regio>", "not well-formed XML");
        xmi(["</region>", "<subvertex href=\"#_On\"/></region>"], "xmi:id=\"_On\"", "no id of its own");
    }
}

#[test]
fn a_faulty_trigger_in_xmi_is_ignored_with_a_warning() {
    let text = std::fs::read_to_string(example("kettle/kettle.uml")).unwrap();
    let text = text.replace("event=\"_liftEvent\" port=\"_controls\"", "event=\"_liftEvent\"");
    let model = Model::parse(Source::new("kettle.uml", &text), None).unwrap();
    let messages = model.warnings.iter().map(|warning| &*warning.message).collect_vec();
    assert_eq!(messages, ["the trigger `lift` has no port, so the trigger is ignored"]);
    assert_eq!(model.machines[0].transitions.iter().find(|own| own.name == "lifted").unwrap().triggers, []);
}

#[test]
fn no_cut_or_missing_word_makes_a_reader_panic() {
    for name in ["kettle/kettle.art", "lift.art", "kettle/kettle.uml"] {
        let text = std::fs::read_to_string(example(name)).unwrap();
        let gaps =
            text.match_indices([' ', '\n']).map(|(at, _)| at).tuple_windows().filter(|(start, end)| end - start > 1);
        let outcomes = gaps
            .step_by(5)
            .flat_map(|(start, end)| [text[..start].to_owned(), [&text[..start], &text[end..]].concat()]);
        let outcomes = outcomes.map(|text| Model::parse(Source::new(name, &text), None).is_ok());
        assert_eq!(outcomes.unique().count(), 2, "{name}");
    }
}
