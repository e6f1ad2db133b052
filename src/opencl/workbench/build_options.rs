//! The macros that a program's build options define.

use crate::support::text::pattern;
use crate::support::values::Variables;

/// Each `-DNAME=VALUE`. Of two with one name, the later counts.
pub(super) fn macros(options: &str) -> Variables {
    let definition = pattern!(r"(?:^|\s)-D ?(\w+)=(\S*)");
    let found = definition.captures_iter(options);
    found
        .map(|groups| (groups[1].into(), groups[2].into()))
        .collect()
}

/// `options`, with `values` in place of any earlier definitions of their names.
pub(super) fn with_macros(options: &str, values: &Variables) -> String {
    let definition = pattern!(r"(?:^|\s)-D ?(\w+)(?:=\S*)?");
    let others = definition.replace_all(options, |groups: &regex::Captures<'_>| {
        let is_replaced = values.contains_key(&groups[1]);
        if is_replaced { "" } else { &groups[0] }.to_owned()
    });
    format!("{others} {}", spell(values)).trim().into()
}

pub(super) fn spell(values: &Variables) -> String {
    let options: Vec<String> = values
        .iter()
        .map(|(name, value)| format!("-D{name}={value}"))
        .collect();
    options.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_is_replaced_and_those_with_longer_names_stay() {
        let values = Variables::from([("M0".into(), "8".into())]);

        let options = with_macros("-DM0=4 -D M0 -DM01=2 -w", &values);

        assert_eq!(options, "-DM01=2 -w -DM0=8");
        assert_eq!(macros(&options)["M0"], "8");
    }
}
