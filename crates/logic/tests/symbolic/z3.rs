//! The prover against Z3. `.ci/oracles.sh` installs it, and `FEWEST_QUERIES` and `FEWEST_SEED` choose the queries.

use std::fmt::Write;
use std::process::Command;

use fewest_logic::Comparison;
use fewest_logic::symbolic::{Answer, Prover, Scalar, Terms};

use crate::queries::Maker;

const Z3: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/oracles/bin/z3");

/// Z3's incremental solver takes many times longer.
const CHECK: &str = "(check-sat-using (then simplify solve-eqs simplify (if is-qfbv (then bit-blast sat) qffpbv)))";

/// Z3 is asked to refute each proof, and to confirm each solution with its values given.
#[test]
#[ignore = "needs Z3"]
fn z3_never_disagrees() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |own| own.parse().unwrap());
    let (count, seed) = (setting("FEWEST_QUERIES", 600), setting("FEWEST_SEED", 3) as u64);
    let (mut maker, mut prover, mut script) =
        (Maker::new(seed), Prover::default(), "(set-option :rlimit 10000000)\n".to_owned());
    let (mut verdicts, mut undecided) = (Vec::new(), 0);
    while verdicts.len() + undecided < count {
        let (bits, has_reals) =
            (maker.pick(&[8, 16, 32, 32, 32, 64]), maker.pick(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) == 0);
        let (query, mut terms) = (maker.query(bits, 4, has_reals), Terms::default());
        let Some(mut conditions) = query.terms(&mut terms) else { continue };
        // What the simplifier settles alone is no question for a solver.
        if terms.conjuncts(&conditions).iter().all(|&term| terms.value(term).is_some())
            || conditions.iter().any(|&term| terms.value(term) == Some(Scalar::Bool(false)))
        {
            continue;
        }
        let mut given = String::new();
        match prover.solve(&terms, &conditions) {
            Answer::Undecided => {
                let shown = conditions.iter().map(|&term| terms.show(term, |index| format!("v{index}")));
                println!("undecided: {:?} for {:?}", shown.collect::<Vec<_>>(), query.sorts);
                undecided += 1;
                continue;
            }
            Answer::Impossible => verdicts.push("unsat"),
            Answer::Possible(assignment) => {
                crate::assert_solves(&assignment, &query);
                for (index, sort) in terms.variables(&conditions) {
                    if let Scalar::Real(number) = assignment.get(index, sort) {
                        write!(given, "(assert (= v{index} ((_ to_fp 11 53) #x{:016x})))", number.to_bits()).unwrap();
                    } else {
                        let (variable, value) =
                            (terms.variable(index, sort), terms.constant(assignment.get(index, sort)));
                        conditions.push(terms.compare(Comparison::Equal, variable, value));
                    }
                }
                verdicts.push("sat");
            }
        }
        write!(script, "(push)\n{}(pop)\n", terms.smt_lib(&conditions).replace("(check-sat)", &(given + CHECK)))
            .unwrap();
    }
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("queries-{seed}.smt2"));
    std::fs::write(&file, script).unwrap();
    let output = Command::new(Z3).arg(&file).output().unwrap();
    let replies: Vec<&str> = str::from_utf8(&output.stdout).unwrap().lines().collect();
    for (number, (verdict, reply)) in verdicts.iter().zip(&replies).enumerate() {
        assert!(
            reply == verdict || *reply == "unknown",
            "query {number} of {}: {verdict}, but {reply}",
            file.display()
        );
    }
    let [proofs, open] = ["unsat", "unknown"].map(|kind| replies.iter().filter(|&&reply| reply == kind).count());
    println!("{count} queries: {undecided} undecided, {proofs} impossible, {open} that Z3 left open");
    assert_eq!(replies.len(), verdicts.len());
    assert!(undecided * 1000 < count && open * 100 < count);
}
