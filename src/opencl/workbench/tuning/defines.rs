//! The build options that a search varies, and the global size that goes with each choice of them.

use super::formula;
use crate::opencl::workbench::build_options;
use crate::support::limits;
use crate::support::text::{self, pattern};
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// What formulas call the sides of the global size that the script gives.
const GIVEN_SIDES: [&str; 3] = ["GX", "GY", "GZ"];

/// `NAME=VALUE,VALUE`. A value with an operator in it is a formula.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Define {
    name: String,
    values: Vec<String>,
}

impl FromStr for Define {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.replace(' ', "");
        let groups = pattern!(r"^(?:-D)?([A-Za-z_]\w*)=([^,]+(?:,[^,]+)*)$").captures(&text);
        let groups = groups.ok_or("write a macro's name and its values, such as M0=2,4,8")?;
        Ok(Self {
            name: groups[1].into(),
            values: groups[2].split(',').map(String::from).collect(),
        })
    }
}

/// One value for each define.
pub(super) struct Choice {
    pub macros: Variables,
    pub global: Vec<usize>,
}

/// Every combination. `global` has a formula for each side, or is empty for the `given` size.
pub(super) fn choices(
    defines: &[Define],
    global: &[String],
    options: &str,
    given: &[usize],
) -> Result<Vec<Choice>, String> {
    let count = defines.iter().try_fold(1_usize, |count, define| {
        count.checked_mul(define.values.len())
    });
    if count.is_none_or(|count| count > limits::TUNED_BUILDS) {
        return Err(format!(
            "--define gives more than {} combinations",
            limits::TUNED_BUILDS
        ));
    }
    if !global.is_empty() && global.len() != given.len() {
        return Err(format!(
            "--global needs {}, one for each dimension of the dispatch",
            text::count(given.len(), "formula")
        ));
    }

    let mut known = build_options::macros(options);
    known.extend(
        GIVEN_SIDES
            .iter()
            .zip(given)
            .map(|(name, side)| ((*name).into(), side.to_string())),
    );
    let evaluate = |formula: &str, chosen: &Variables| {
        formula::evaluate(formula, &|name| {
            chosen.get(name).or(known.get(name))?.parse().ok()
        })
    };

    let mut combinations = vec![Variables::new()];
    for define in defines {
        let mut longer = Vec::new();
        for (chosen, value) in combinations
            .iter()
            .flat_map(|chosen| define.values.iter().map(move |value| (chosen, value)))
        {
            let value = if is_formula(value) {
                evaluate(value, chosen)?.to_string()
            } else {
                value.clone()
            };
            let mut chosen = chosen.clone();
            chosen.insert(define.name.clone(), value);
            longer.push(chosen);
        }
        combinations = longer;
    }

    let with_global = |macros: Variables| {
        let side = |formula: &String| {
            evaluate(formula, &macros)?
                .try_into()
                .map_err(|_| format!("`{formula}` is too large"))
        };
        let sides = global
            .iter()
            .map(side)
            .collect::<Result<Vec<usize>, String>>()?;
        Ok(Choice {
            global: if sides.is_empty() {
                given.into()
            } else {
                sides
            },
            macros,
        })
    };
    combinations.into_iter().map(with_global).collect()
}

fn is_formula(value: &str) -> bool {
    let is_number_with_exponent = pattern!(r"^\d+[eE][-+]\d+[fFhH]?$").is_match(value);
    pattern!(r"^\w+(?:[-+*/%]\w+)+$").is_match(value) && !is_number_with_exponent
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_with_an_exponent_is_no_formula() {
        assert_eq!(["1e-3f", "N-3"].map(is_formula), [false, true]);
    }

    #[test]
    fn later_defines_and_the_global_size_follow_the_earlier_ones() {
        let defines = ["M0=2,4", "REST=M%M0", "TYPE=float"].map(|text| text.parse().unwrap());
        let global = ["GX".into(), "M/M0".into()];

        let found = choices(&defines, &global, "-DM=6 -DM0=1", &[8, 6]).unwrap();

        let spelled: Vec<_> = found
            .iter()
            .map(|one| (build_options::spell(&one.macros), one.global.clone()))
            .collect();
        assert_eq!(
            spelled,
            [
                ("-DM0=2 -DREST=0 -DTYPE=float".into(), vec![8, 3]),
                ("-DM0=4 -DREST=2 -DTYPE=float".into(), vec![8, 2])
            ]
        );
    }
}
