//! The manual's recipes, with the real runners. `.ci/ordering.sh` installs them.

use super::folder;

const COMMIT: &str = "git init -q && git add . && git commit -qm first";

#[test]
#[ignore = "needs pytest and pytest-cov"]
fn pytest_meets_the_failure_first() {
    let tests = "import pytest\nfrom shop import total, label\n\n\
                 @pytest.mark.parametrize('name', ['a b', 'c::d', 'é'])\ndef test_label(name):\n    assert label(name)\n\n\
                 class TestTotal:\n    def test_sum(self):\n        assert total(1, 2) == 3\n";
    let source = "def label(name):\n    text = name.title()\n    return text\n\ndef total(a, b):\n    return a + b\n";
    let folder = folder(&[("shop.py", source), ("tests/test_shop.py", tests)]);
    let python = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/pytest/bin/python");
    let ran = folder.bash(&format!(
        "pytest() {{ {python} -B -m pytest \"$@\"; }}; {COMMIT}
         pytest --cov=shop >&2; cp .coverage whole.coverage
         pytest --cov=shop --cov-context=test --junitxml=junit.xml >&2
         sed -i '1i # Prices.' shop.py; sed -i 's/a + b/a - b/' shop.py; echo 'def test_new(): pass' > tests/test_new.py
         pytest --collect-only -q > tests.txt
         fewest order .coverage junit.xml --tests tests.txt --diff HEAD --format pytest -o order.txt
         pytest -x @order.txt || true"
    ));
    assert!(ran.out.contains("collected 5 items") && ran.out.contains("1 failed, 1 passed"), "{}", ran.out);
    folder.exits(2, "order whole.coverage").says("--cov-context=test");
}

#[test]
#[ignore = "needs nextest and LLVM"]
fn nextest_meets_the_failure_first_and_its_shards_lose_no_test() {
    let library = "pub fn double(x: u32) -> u32 {\n    x * 2\n}\npub fn greeting() -> &'static str {\n    \"hello\"\n}\n\
                   #[test]\nfn a_doubles() { assert_eq!(double(2), 4); }\n#[test]\nfn b_doubles() { assert_eq!(double(0), 0); }\n";
    let through_program = "#[test]\nfn greets() {\n    let ran = std::process::Command::new(env!(\"CARGO_BIN_EXE_shop\")).output();\n    \
                           assert_eq!(ran.unwrap().stdout, b\"hello\");\n}\n";
    let folder = folder(&[
        ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2024\"\n"),
        ("build.rs", "fn main() {}"),
        ("src/lib.rs", library),
        ("src/main.rs", "fn main() { print!(\"{}\", shop::greeting()); }"),
        ("tests/program.rs", through_program),
    ]);
    folder.bash(&format!("{COMMIT}; fewest collect")).says("recorded 3 tests");
    assert_eq!(folder.names(), [".git", "Cargo.lock", "Cargo.toml", "build.rs", "src", "target", "tests"]);
    let run = "cargo nextest run -j1 --tool-config-file \"fewest:$PWD/order.toml\" || true";
    let ran = folder.bash(&format!(
        "sed -i '1i // One.\\n// Two.\\n// Three.' src/lib.rs; git commit -qam shift; sed -i s/hello/bye/ src/lib.rs
         cargo nextest list > tests.txt
         fewest order target/fewest --tests tests.txt --diff HEAD --format nextest -o order.toml; {run}"
    ));
    ran.says("1/3 tests run: 0 passed, 1 failed");

    let shards = folder.bash(&format!(
        "git checkout -q src; echo '#[test] fn unknown() {{}}' >> src/lib.rs
         for i in 1 2; do fewest order target/fewest --shard $i/2 --format nextest -o order.toml; {run}; done"
    ));
    for test in ["a_doubles", "b_doubles", "greets", "unknown"] {
        assert_eq!(
            shards.err.lines().filter(|line| line.contains("PASS") && line.ends_with(test)).count(),
            1,
            "{}",
            shards.err
        );
    }
}

#[test]
#[ignore = "needs CMake"]
fn ctest_runs_the_order_within_its_budget() {
    let project = "cmake_minimum_required(VERSION 3.21)\nproject(shop NONE)\nenable_testing()\nadd_test(NAME slow COMMAND true)\n\
                   add_test(NAME \"in place\" COMMAND test -f CMakeCache.txt)\nadd_test(NAME broken COMMAND false)\n";
    let folder = folder(&[("CMakeLists.txt", project), ("times.csv", "test,cost\nslow,9\nin place,1\nbroken,1\n")]);
    let ran = folder.bash(
        "cmake -B build >&2; ctest --test-dir build --output-junit $PWD/junit.xml >&2 || true
         ctest --test-dir build -N > tests.txt; mkdir build/order
         fewest order junit.xml times.csv --tests tests.txt --budget 5s --format ctest -o build/order/CTestTestfile.cmake
         ctest --test-dir build/order || true",
    );
    let results: Vec<_> = ran.out.lines().filter(|line| line.contains("/3 Test")).collect();
    let expected = [("broken", "Failed"), ("in place", "Passed"), ("slow", "Disabled")];
    assert!(
        results.len() == 3
            && results.iter().zip(expected).all(|(line, own)| line.contains(own.0) && line.contains(own.1)),
        "{}",
        ran.out
    );
}

#[test]
#[ignore = "needs CMake"]
fn every_shard_of_ctest_keeps_the_fixtures() {
    let project = "cmake_minimum_required(VERSION 3.21)\nproject(shop NONE)\nenable_testing()\n\
                   add_test(NAME start COMMAND touch db)\nadd_test(NAME stop COMMAND rm db)\n\
                   add_test(NAME query COMMAND sh -c \"test -f $A$B\")\n\
                   set_tests_properties(start PROPERTIES FIXTURES_SETUP db)\n\
                   set_tests_properties(stop PROPERTIES FIXTURES_CLEANUP db)\n\
                   set_tests_properties(query PROPERTIES FIXTURES_REQUIRED db ENVIRONMENT \"A=d;B=b\")\n";
    let ran = folder(&[("CMakeLists.txt", project)]).bash(
        "cmake -B build >&2; ctest --test-dir build -N > tests.txt; mkdir build/order
         for shard in 1 2 3; do
             fewest order --tests tests.txt --shard $shard/3 --format ctest -o build/order/CTestTestfile.cmake
             ctest --test-dir build/order
         done",
    );
    let runs_of = |test| ran.out.lines().filter(|line| line.contains(test) && line.contains("Passed")).count();
    assert_eq!(["start", "query", "stop"].map(runs_of), [3, 1, 3], "{}", ran.out);
}
