//! Formulas as the manual defines them, read by cutting the text at its weakest operator.

#[derive(Clone, Copy)]
pub enum Reference {
    Own(usize),
    Selected(usize),
    HasSelected,
    Group(usize),
    Old,
    New,
}

pub enum Formula {
    Number(f64),
    Reference(Reference),
    Apply(Operation, Vec<Formula>),
}

type Operation = fn(&[f64; 3]) -> f64;

const OPERATORS: [&[(&str, Operation)]; 6] = [
    &[(" or ", |x| f64::from(x[0] != 0.0 || x[1] != 0.0))],
    &[(" and ", |x| f64::from(x[0] != 0.0 && x[1] != 0.0))],
    &[
        (" < ", |x| f64::from(x[0] < x[1])),
        (" <= ", |x| f64::from(x[0] <= x[1])),
        (" > ", |x| f64::from(x[0] > x[1])),
        (" >= ", |x| f64::from(x[0] >= x[1])),
        (" == ", |x| f64::from(x[0] == x[1])),
        (" != ", |x| f64::from(x[0] != x[1])),
    ],
    &[(" + ", |x| x[0] + x[1]), (" - ", |x| x[0] - x[1])],
    &[(" * ", |x| x[0] * x[1]), (" / ", |x| if x[1] == 0.0 { 0.0 } else { x[0] / x[1] })],
    &[("^", |x| match (x[0], x[1]) {
        (base, 2.0) => base * base,
        (0.0, ..0.0) => 0.0,
        (base, exponent) => libm::pow(base, exponent),
    })],
];

const FUNCTIONS: [(&str, Operation); 10] = [
    ("(", |x| x[0]),
    ("-(", |x| -x[0]),
    ("not(", |x| f64::from(x[0] == 0.0)),
    ("abs(", |x| x[0].abs()),
    ("sqrt(", |x| x[0].sqrt()),
    ("log(", |x| if x[0] > 0.0 { libm::log(x[0]) } else { 0.0 }),
    ("exp(", |x| libm::exp(x[0])),
    ("min(", |x| x[0].min(x[1])),
    ("max(", |x| x[0].max(x[1])),
    ("if(", |x| if x[0] != 0.0 { x[1] } else { x[2] }),
];

/// The places that stand outside all brackets.
fn outer(text: &str) -> Vec<usize> {
    let depth = |at: usize| text[..at].matches('(').count() - text[..at].matches(')').count();
    (0..text.len()).filter(|&at| depth(at) == 0).collect()
}

impl Formula {
    pub fn parse(text: &str, meaning: &dyn Fn(&str) -> Reference) -> Formula {
        let (text, parse) = (text.trim(), |part: &str| Formula::parse(part, meaning));
        let places = outer(text);
        for operators in OPERATORS {
            for &at in places.iter().rev() {
                if let Some((sign, operation)) = operators.iter().find(|(sign, _)| text[at..].starts_with(sign)) {
                    return Formula::Apply(*operation, vec![parse(&text[..at]), parse(&text[at + sign.len()..])]);
                }
            }
        }
        let Some((start, operation)) = FUNCTIONS.iter().find(|(start, _)| text.starts_with(start)) else {
            return text.parse().map_or_else(|_| Formula::Reference(meaning(text)), Formula::Number);
        };
        let inner = format!(",{},", &text[start.len()..text.len() - 1]);
        let commas: Vec<usize> = outer(&inner).into_iter().filter(|&at| inner[at..].starts_with(',')).collect();
        Formula::Apply(*operation, commas.windows(2).map(|pair| parse(&inner[pair[0] + 1..pair[1]])).collect())
    }

    pub fn vectors(&self) -> Vec<usize> {
        match self {
            Formula::Reference(Reference::Own(vector) | Reference::Selected(vector)) => vec![*vector],
            Formula::Apply(_, parts) => parts.iter().flat_map(Formula::vectors).collect(),
            _ => Vec::new(),
        }
    }

    pub fn value(&self, read: &impl Fn(Reference) -> f64) -> f64 {
        match self {
            Formula::Number(number) => *number,
            Formula::Reference(reference) => read(*reference),
            Formula::Apply(operation, parts) => {
                let mut values = [0.0; 3];
                values.iter_mut().zip(parts).for_each(|(value, part)| *value = part.value(read));
                let value = operation(&values);
                if value.is_nan() { 0.0 } else { value.clamp(f64::MIN, f64::MAX) }
            }
        }
    }
}
