//! Published models, each of which comes in several syntaxes.

use std::fs;
use std::path::Path;

use fewest_logic::{Expr, Solver};
use fewest_model::{Space, read_model};

fn read(path: &Path) -> Space {
    read_model(path, None).unwrap_or_else(|errors| panic!("{errors}")).space
}

/// Proves with the solver that no row is valid in one space alone.
fn are_equivalent(left: &Space, right: &Space) -> bool {
    let sizes = |space: &Space| space.parameters.iter().map(|parameter| parameter.choices.len()).collect::<Vec<_>>();
    let all = |space: &Space| Box::new(Expr::And(space.constraints.iter().map(|own| own.condition.clone()).collect()));
    let differ = !Expr::Iff(all(left), all(right));
    sizes(left) == sizes(right)
        && !Solver::new(&left.domains(), [&differ]).complete(&[], &mut vec![0; left.parameters.len()])
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_syntax_of_a_model_means_the_same() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/covering");
    for (folder, endings) in [("ct-competition", &["ctw", "acts"][..]), ("casa", &["model"]), ("ibm", &["model"])] {
        let mut paths: Vec<_> = fs::read_dir(data.join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "pict"));
        assert!(!paths.is_empty());
        for (path, ending) in itertools::iproduct!(&paths, endings) {
            assert!(are_equivalent(&read(&path.with_extension(ending)), &read(path)), "{} as {ending}", path.display());
        }
    }
}
