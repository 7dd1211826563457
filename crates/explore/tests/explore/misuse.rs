//! A misplaced attribute is one compile error, at the place to mend.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;

#[test]
fn misuse_is_a_compile_error_at_the_right_place() {
    let program = std::env::current_exe().unwrap();
    let is_macros =
        |name: &str| name.starts_with(&format!("{DLL_PREFIX}fewest_explore_macros-")) && name.ends_with(DLL_SUFFIX);
    let built = program
        .parent()
        .unwrap()
        .read_dir()
        .unwrap()
        .flatten()
        .filter(|own| is_macros(&own.file_name().to_string_lossy()));
    let macros = built.max_by_key(|own| own.metadata().unwrap().modified().unwrap()).unwrap().path();

    let long = format!("#[fewest::mcdc] fn long(a: bool) -> bool {{ {} }}", ["a"; 129].join(" && "));
    let cases = [
        ("#[fewest::mcdc] struct Alarm;", "struct", "goes on a function"),
        ("#[fewest::mcdc(masking)] fn argument() {}", "masking", "the only argument"),
        ("#[fewest::mcdc] pub const fn constant() {}", "const ", "a `const fn` cannot"),
        ("#[fewest::symbolic] pub async fn later() {}", "async", "`async fn`"),
        ("#[fewest::symbolic(all)] fn test() {}", "all", "no arguments"),
        (&long, "a &&", "at most 128 conditions"),
    ];
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.rs"), cases.map(|case| case.0).join("\n")).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args([
        "--edition=2021",
        "--crate-type=lib",
        "--emit=metadata",
        "--error-format=short",
        "-Awarnings",
        "--out-dir",
    ]);
    let output = rustc
        .arg(folder.path())
        .arg(folder.path().join("a.rs"))
        .arg(format!("--extern=fewest={}", macros.display()))
        .output();
    let errors = String::from_utf8(output.unwrap().stderr).unwrap();
    assert_eq!(errors.matches("a.rs:").count(), cases.len(), "{errors}");
    for ((code, place, message), line) in cases.into_iter().zip(1..) {
        let place = format!("a.rs:{line}:{}: error", code.find(place).unwrap() + 1);
        assert!(errors.lines().any(|own| own.contains(&place) && own.contains(message)), "{place}\n{errors}");
    }
}
