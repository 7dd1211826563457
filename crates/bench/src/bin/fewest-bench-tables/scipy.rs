//! Sobol and Halton beside SciPy.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use fewest_sampling::{Method, Points, Sequence};

const TIMED: usize = 1 << 20;
const COMPARED: usize = 4096;
const RUNS: usize = 3;

/// Prints the least time for scrambled points, and then the textbook's points.
const SCRIPT: &str = "
import sys, timeit
from scipy.stats import qmc
engine, (dimensions, timed, compared, runs) = getattr(qmc, sys.argv[1]), map(int, sys.argv[2:])
print(min(timeit.repeat(lambda: engine(dimensions).random(timed), number=1, repeat=runs)))
print(*engine(dimensions, scramble=False).random(compared).ravel().tolist())
";

pub fn compare(python: &Path) -> anyhow::Result<()> {
    println!("method\tdimensions\tfewest ms\tSciPy ms\tratio\tunequal coordinates");
    for (method, dimensions) in itertools::iproduct!([Method::Sobol, Method::Halton], [2, 50]) {
        let mut command = Command::new(python);
        command.args(["-c", SCRIPT, &format!("{method:?}")]);
        let output = command.args([dimensions, TIMED, COMPARED, RUNS].map(|own| own.to_string())).output()?;
        anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let numbers = str::from_utf8(&output.stdout)?.split_whitespace().map(str::parse);
        let theirs: Vec<f64> = numbers.collect::<Result<_, _>>()?;

        let (mut buffer, mut least) = (vec![1.0; TIMED * dimensions], f64::MAX);
        for seed in 0..RUNS {
            let start = Instant::now();
            Sequence::new(Points::scrambled(method, seed as u64), dimensions)?.fill(&mut buffer);
            least = least.min(start.elapsed().as_secs_f64());
            std::hint::black_box(&buffer);
        }
        Sequence::new(Points::textbook(method), dimensions)?.fill(&mut buffer[..COMPARED * dimensions]);
        let unequal = buffer.iter().zip(&theirs[1..]).filter(|(own, theirs)| own != theirs).count();
        println!(
            "{method:?}\t{dimensions}\t{:.1}\t{:.1}\t{:.1}\t{unequal}",
            least * 1e3,
            theirs[0] * 1e3,
            theirs[0] / least
        );
        anyhow::ensure!(unequal == 0, "the textbook's points differ from SciPy's");
    }
    Ok(())
}
