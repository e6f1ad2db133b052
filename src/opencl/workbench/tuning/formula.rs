//! Whole-number arithmetic for sizes that depend on build options, such as `M/M0` or `N%N0`.

use crate::support::text::pattern;

/// `/` rounds up, as the work-items that cover a size do. `*`, `/` and `%` bind before `+` and `-`.
pub(super) fn evaluate(
    formula: &str,
    value_of: &dyn Fn(&str) -> Option<u64>,
) -> Result<u64, String> {
    let mut sum: i128 = 0;
    let mut sign = 1;
    for term in formula.split_inclusive(['+', '-']) {
        let factors = term.strip_suffix(['+', '-']).unwrap_or(term);
        sum += sign * i128::from(product(factors, value_of)?);
        sign = if term.ends_with('-') { -1 } else { 1 };
    }
    let is_whole = !formula.is_empty() && !formula.ends_with(['+', '-']);
    let value = u64::try_from(sum).ok().filter(|_| is_whole);
    value.ok_or_else(|| format!("`{formula}` gives no size"))
}

fn product(term: &str, value_of: &dyn Fn(&str) -> Option<u64>) -> Result<u64, String> {
    let mut product: u64 = 1;
    let mut operators = term.matches(['*', '/', '%']);
    let mut operator = "*";
    for operand in term.split(['*', '/', '%']).map(str::trim) {
        let value = operand
            .parse()
            .ok()
            .or_else(|| value_of(operand))
            .ok_or_else(|| {
                if pattern!(r"^\w+$").is_match(operand) {
                    format!("`{operand}` is no number among the build options")
                } else {
                    format!(
                        "`{term}` is no formula; write numbers and names with + - * / % between"
                    )
                }
            })?;
        let result = match operator {
            "*" => product.checked_mul(value),
            "/" => (value > 0).then(|| product.div_ceil(value)),
            _ => product.checked_rem(value),
        };
        product = result.ok_or_else(|| format!("`{term}` overflows, or divides by 0"))?;
        operator = operators.next().unwrap_or_default();
    }
    Ok(product)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn value(formula: &str) -> Option<u64> {
        evaluate(formula, &|name| (name == "M").then_some(49)).ok()
    }

    #[test]
    fn division_rounds_up_and_binds_before_a_sum() {
        assert_eq!(value("M/4"), Some(13));
        assert_eq!(value("1 + M % 4 * 2 - 2"), Some(1));
        for wrong in ["", "M/0", "N", "2-M", "M+", "M**2", "(M)"] {
            assert_eq!(value(wrong), None, "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn adding_zero_changes_nothing(formula in "[M0-9+*/% é-]{0,24}") {
            prop_assert_eq!(value(&format!("0+{formula}")), value(&formula));
        }
    }
}
