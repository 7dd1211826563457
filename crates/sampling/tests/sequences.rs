//! Each sequence against its definition, worked out here in the plainest way.

use fewest_sampling::{Method, Points, Sequence, SequenceError};
use itertools::Itertools;

const METHODS: [Method; 6] = [Method::Random, Method::Lcg, Method::Halton, Method::Sobol, Method::Faure, Method::Weyl];

fn draw(points: Points, dimensions: usize, count: usize) -> Vec<Vec<f64>> {
    let mut buffer = vec![f64::NAN; dimensions * count];
    Sequence::new(points, dimensions).unwrap().fill(&mut buffer);
    buffer.chunks(dimensions).map(<[f64]>::to_vec).collect()
}

fn digits(number: usize, base: usize) -> Vec<usize> {
    (0..12).map(|place| base.checked_pow(place).map_or(0, |worth| number / worth % base)).collect()
}

fn behind_the_point(digits: &[usize], base: usize) -> f64 {
    digits.iter().rev().fold(0.0, |sum, &digit| (sum + digit as f64) / base as f64)
}

#[test]
fn halton_is_the_radical_inverse() {
    for (number, point) in draw(Points::textbook(Method::Halton), 400, 3000).iter().enumerate() {
        for (dimension, base) in [(0, 2), (1, 3), (4, 11), (49, 229), (399, 2741)] {
            assert!((point[dimension] - behind_the_point(&digits(number, base), base)).abs() < 1e-15);
        }
    }
}

#[test]
fn faure_multiplies_the_digits_by_powers_of_pascals_matrix() {
    let choose = |n: usize, k: usize| (0..k).fold(1, |product, at| product * (n - at) / (at + 1));
    for (dimensions, base) in [(1, 2), (2, 2), (3, 3), (6, 7)] {
        for (number, point) in draw(Points::textbook(Method::Faure), dimensions, 700).iter().enumerate() {
            let n = digits(number, base);
            for (power, coordinate) in point.iter().enumerate() {
                let row = |k| (k..n.len()).map(|r| choose(r, k) * power.pow((r - k) as u32) * n[r]).sum::<usize>();
                let product = (0..n.len()).map(|k| row(k) % base).collect_vec();
                assert!((coordinate - behind_the_point(&product, base)).abs() < 1e-15);
            }
        }
    }
}

#[test]
fn weyl_is_the_fraction_of_multiples_of_roots() {
    for (point, factor) in draw(Points::textbook(Method::Weyl), 4, 1000).iter().zip(1..) {
        for (coordinate, prime) in point.iter().zip([2.0, 3.0, 5.0, 7.0f64]) {
            assert!((coordinate - (f64::from(factor) * prime.sqrt()).fract()).abs() < 1e-12);
        }
    }
    // The root of 2 is 1.414213562373 095048801688724...
    let late = draw(Points { skip: 999_999_999_999, ..Points::textbook(Method::Weyl) }, 1, 1);
    assert!((late[0][0] - 0.095_048_801_688_724).abs() < 1e-15);
}

#[test]
fn the_lcg_is_the_minimal_standard() {
    let states = draw(Points::textbook(Method::Lcg), 2, 5000).concat();
    let state = |number: usize| (states[number - 1] * 2_147_483_647.0).round();
    assert_eq!([state(1), state(2), state(10_000)], [16_807.0, 282_475_249.0, 1_043_618_065.0]);
}

#[test]
fn sobol_starts_as_joe_and_kuo_have_it() {
    let eighths = [[0, 0, 0], [4, 4, 4], [6, 2, 2], [2, 6, 6], [3, 3, 5], [7, 7, 1], [5, 1, 7], [1, 5, 3]];
    let expected = eighths.map(|point| point.map(|eighths| f64::from(eighths) / 8.0).to_vec());
    assert_eq!(draw(Points::textbook(Method::Sobol), 3, 8), expected);
}

#[test]
fn points_do_not_depend_on_how_they_are_asked_for() {
    for (method, dimensions) in METHODS.into_iter().cartesian_product([1, 2, 7, 600]) {
        let points = Points::scrambled(method, 3);
        let whole = draw(points, dimensions, 620);
        assert!(whole.iter().flatten().all(|coordinate| (0.0..1.0).contains(coordinate)));
        assert_eq!(draw(Points { skip: 507, ..points }, dimensions, 113), whole[507..], "{method:?}");
        let mut sequence = Sequence::new(points, dimensions).unwrap();
        let mut piece = vec![0.0; 31 * dimensions];
        for expected in whole.chunks(31) {
            sequence.fill(&mut piece);
            assert_eq!(piece, expected.concat(), "{method:?}");
        }
        assert_ne!(draw(Points::scrambled(method, 4), dimensions, 9), whole[..9]);
    }
}

#[test]
fn scrambling_keeps_one_point_in_each_box() {
    let cases = [
        (Method::Sobol, 2, [8, 32]),
        (Method::Sobol, 2, [64, 4]),
        (Method::Halton, 2, [16, 27]),
        (Method::Faure, 5, [25, 5]),
    ];
    for ((method, dimensions, sides), seed) in cases.into_iter().cartesian_product(0..5) {
        let points = draw(Points::scrambled(method, seed), dimensions, sides[0] * sides[1]);
        let place = |point: &Vec<f64>| [0, 1].map(|axis| (point[axis * (dimensions - 1)] * sides[axis] as f64) as u32);
        assert!(points.iter().map(place).all_unique(), "{method:?}");
    }
}

#[test]
fn every_digit_of_a_scrambled_point_is_random() {
    for (method, scale) in METHODS.into_iter().cartesian_product([1.0, 1e4, 1e8]) {
        let first = |seed| (draw(Points::scrambled(method, seed), 2, 1)[0][1] * scale).fract();
        let mean = (0..200).map(first).sum::<f64>() / 200.0;
        assert!((mean - 0.5).abs() < 0.08, "{method:?} {scale} {mean}");
    }
}

#[test]
fn scrambling_sobol_does_more_than_shift_it() {
    // A shift keeps the first two points just a half apart. Each anywhere in its own half, they are a sixth off that.
    let off_a_half = |seed| {
        let points = draw(Points::scrambled(Method::Sobol, seed), 1, 2);
        ((points[0][0] - points[1][0]).abs() - 0.5).abs()
    };
    let mean = (0..200).map(off_a_half).sum::<f64>() / 200.0;
    assert!((mean - 1.0 / 6.0).abs() < 0.03, "{mean}");
}

#[test]
fn limits_are_refused() {
    let sobol = Points::textbook(Method::Sobol);
    assert_eq!(Sequence::new(sobol, 21_202).err(), Some(SequenceError::TooManyDimensions(21_202)));
    assert_eq!(Sequence::new(Points { skip: u64::MAX, ..sobol }, 1).err(), Some(SequenceError::SkipsTooMany));
}
