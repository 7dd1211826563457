//! How many points it takes to fire every rule of DT1 and DT2.

use fewest_sampling::{Method, Points};
use fewest_tables::{Model, Sampler};

const TABLES: [(&str, &str); 2] = [
    ("dt1.csv", include_str!("../../../../../examples/tables/dt1.csv")),
    ("dt2-banded.csv", include_str!("../../../../../examples/tables/dt2-banded.csv")),
];

/// Each method, with the paper's figures for the two tables.
const PUBLISHED: [(Method, [usize; 2]); 5] = [
    (Method::Lcg, [6, 29]),
    (Method::Halton, [5, 19]),
    (Method::Faure, [5, 18]),
    (Method::Sobol, [5, 17]),
    (Method::Weyl, [5, 11]),
];

const SKIPS: [u64; 5] = [100, 200, 500, 1000, 1500];
const OFFSETS: u64 = 2000;

pub fn repeat() -> anyhow::Result<()> {
    println!("table\tmethod\tpaper\tby its method\tmean over {OFFSETS} offsets");
    for (at, (name, text)) in TABLES.into_iter().enumerate() {
        let model = Model::decode(name, text.as_bytes(), None)?;
        let sampler = Sampler::new(&model);
        let total = |runs: Vec<Points>| {
            runs.into_iter().map(|own| Ok(sampler.sample(own, 100_000)?.tests.len())).sum::<anyhow::Result<usize>>()
        };
        for (method, published) in PUBLISHED {
            let skipping = |skip| Points { skip, ..Points::textbook(method) };
            let run =
                |(seed, skip)| if method == Method::Lcg { Points { seed, ..skipping(0) } } else { skipping(skip) };
            let five = total((1..).zip(SKIPS).map(run).collect())? / SKIPS.len();
            let many = total((0..OFFSETS).map(|offset| skipping(offset * 101)).collect())? as f64 / OFFSETS as f64;
            println!("{name}\t{method:?}\t{}\t{five}\t{many:.1}", published[at]);
        }
    }
    Ok(())
}
