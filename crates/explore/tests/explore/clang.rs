//! Our unique-cause measure beside clang's, on the same decisions and tests.

use std::process::Command;

use fewest_mcdc::Status;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};

/// Each expression means the same in Rust and in C.
macro_rules! decisions {
    ($a:ident $b:ident $c:ident $d:ident $e:ident $f:ident; $($name:ident: {$($decision:tt)*})*) => {
        $(
            #[fewest::mcdc]
            #[allow(unused_variables)]
            fn $name([$a, $b, $c, $d, $e, $f]: [bool; 6]) -> bool {
                $($decision)*
            }
        )*
        const DECISIONS: &[(&str, fn([bool; 6]) -> bool)] = &[$((stringify!($($decision)*), $name)),*];
    };
}

decisions! {
    a b c d e f;
    and: { a && b }
    or: { a || !b }
    alarm: { a && (b || c) }
    late_and: { (a || b) && c }
    late_or: { a && b || c }
    sum: { a && b || c && d }
    product: { (a || b) && (c || d) }
    chain: { a && !b && c && !d && e }
    ladder: { a || b && (c || d && (e || f)) }
    left_ladder: { ((a && b || c) && d || e) && f }
    three_sums: { a && b || c && d || e && f }
    three_products: { (a || !b) && (!c || d) && (e || f) }
    coupled: { a && b || !a && c }
    exclusive: { (a || b) && (!a || !b) }
    majority: { a && b || a && c || b && c }
    compared: { a == b && (c != d || e) }
    repeated: { a && (!b || !c) && d || e || a && f && b }
    negated: { !(a && b || c) }
}

fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
#[ignore = "needs clang-19, which .ci/clang.sh installs"]
fn every_condition_is_covered_or_not_just_as_clang_says() {
    let random = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut program, mut calls, mut ours) = (String::new(), String::new(), Vec::new());
    for (number, (size, &(text, function))) in (1..=40).cartesian_product(DECISIONS).enumerate() {
        let points = (0..1 + size / 2).map(|_| random.random::<[bool; 6]>()).unique().collect_vec();
        program += &format!(
            "int d{number}(int a, int b, int c, int d, int e, int f) {{ return {}; }}\n",
            text.replace('\n', " ")
        );
        calls.extend(points.iter().map(|point| format!("d{number}({});\n", point.map(u8::from).iter().format(","))));
        let report =
            fewest::Explorer::new("clang").try_run(|c| _ = function(c.one_of("point", &points))).unwrap().mcdc();
        ours.push(report.decisions[0].conditions.iter().map(|own| own.status == Status::Covered).collect_vec());
    }

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), format!("{program}int main(void) {{\n{calls}}}\n")).unwrap();
    let run = |program: &str, arguments: &str| {
        output(Command::new(program).args(arguments.split_whitespace()).current_dir(&folder))
    };
    run("clang-19", "-w -fprofile-instr-generate=a.profraw -fcoverage-mapping -fcoverage-mcdc a.c -o a");
    run(folder.path().join("a").to_str().unwrap(), "");
    run("llvm-profdata-19", "merge a.profraw -o a.profdata");
    let export: serde_json::Value =
        serde_json::from_slice(&run("llvm-cov-19", "export a -instr-profile=a.profdata")).unwrap();

    let records = export["data"][0]["files"][0]["mcdc_records"].as_array().unwrap();
    assert_eq!(records.len(), ours.len());
    for record in records.iter().map(|record| record.as_array().unwrap()) {
        let line = record[0].as_u64().unwrap() as usize - 1;
        let theirs: Vec<bool> = serde_json::from_value(record.last().unwrap().clone()).unwrap();
        assert_eq!(ours[line], theirs, "{}", program.lines().nth(line).unwrap());
    }
    let (all, covered) = (ours.iter().flatten().count(), ours.iter().flatten().filter(|&&own| own).count());
    println!("{} suites, {all} conditions, {covered} covered", ours.len());
    assert!(covered > all / 4 && covered < all * 3 / 4);
}
