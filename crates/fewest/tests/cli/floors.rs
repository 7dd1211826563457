//! The order of the crates in docs/design.md is the order in which they may import each other.

use std::fs;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[test]
fn no_crate_imports_from_one_above_it() {
    let design = fs::read_to_string(format!("{ROOT}/docs/design.md")).unwrap();
    let rows = design.lines().skip_while(|line| !line.starts_with("| crate |")).skip(2);
    let names = rows.map_while(|row| row.split('|').nth(1)).flat_map(|cell| cell.split('`').skip(1).step_by(2));
    let names: Vec<&str> = names.collect();
    // Below `logic` stand the tools of development, on which the product must not depend.
    let floors = &names[..=names.iter().position(|&name| name == "logic").unwrap()];
    for (floor, name) in floors.iter().enumerate() {
        let manifest = fs::read_to_string(format!("{ROOT}/crates/{name}/Cargo.toml")).unwrap();
        let tables = manifest.split("\n[").filter(|table| !table.lines().next().unwrap().contains("dev-dependencies"));
        for line in tables.flat_map(str::lines).filter(|line| line.starts_with("fewest")) {
            let import = line.split([' ', '.']).next().unwrap().trim_start_matches("fewest-");
            assert!(floors[floor + 1..].contains(&import), "`{name}` imports `{import}`, which is not below it");
        }
    }
}
