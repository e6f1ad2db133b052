//! ArmCL's tuner file: a header such as `lws wbsm`, and then `KEY;X;Y;Z` for each tuned dispatch.

use crate::support::text::pattern;

/// `file` with one local size in all its lines. An empty size leaves the choice to the driver.
pub(crate) fn with_size_for_all(file: &str, size: &[usize]) -> String {
    let line = pattern!(r"(?m)^([^;\n]*)(?:;\s*\d+){3}");
    line.replace_all(file, format!("${{1}};{}", spell(size)))
        .into()
}

/// `file`, in which `key` has `size`. `None` if it is no tuner file.
pub(crate) fn with_size(file: &str, key: &str, size: &[usize]) -> Option<String> {
    let mut lines: Vec<String> = file
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(String::from)
        .collect();
    let header = lines
        .first()
        .filter(|first| pattern!(r"^(?:lws|wbsm| )+$").is_match(first));
    let batch_modifier = if header.is_some_and(|header| header.contains("wbsm")) {
        ";0"
    } else {
        ""
    };
    let mut entries = lines.iter().skip(usize::from(header.is_some()));
    if !entries.all(|line| pattern!(r"^[^;]+(?:;\s*-?\d+){3,4}$").is_match(line)) {
        return None;
    }

    lines.retain(|line| line.split(';').next() != Some(key));
    // A new file gets no header: old versions refuse one, and new ones need none.
    lines.push(format!("{key};{}{batch_modifier}\n", spell(size)));
    Some(lines.join("\n"))
}

fn spell(size: &[usize]) -> String {
    let missing = usize::from(!size.is_empty());
    let along = |index: usize| size.get(index).copied().unwrap_or(missing);
    format!("{};{};{}", along(0), along(1), along(2))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_size_takes_the_place_of_its_keys_and_leaves_the_others() {
        let file = "lws wbsm\r\na;1;2;3;4\r\n\r\nab;4;4;4;-1\r\n";
        assert_eq!(
            with_size(file, "a", &[8, 2]).unwrap(),
            "lws wbsm\nab;4;4;4;-1\na;8;2;1;0\n"
        );
        assert_eq!(with_size("", "a", &[]).unwrap(), "a;0;0;0\n");
        assert_eq!(with_size("my notes", "a", &[1]), None);
        assert_eq!(
            with_size_for_all("lws\na;8;2;1;4\nb;0;0;0\n", &[1]),
            "lws\na;1;1;1;4\nb;1;1;1\n"
        );
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn a_file_has_one_line_for_each_key(keys in prop::collection::vec("[ab_]{1,2}", 1..9)) {
            let file = keys.iter().try_fold(String::new(), |file, key| with_size(&file, key, &[4])).unwrap();
            prop_assert_eq!(file.lines().count(), std::collections::HashSet::<&String>::from_iter(&keys).len());
        }
    }
}
