//! What follows from a kernel's name: whether it is captured, and what its script is called.

use super::blobs;
use crate::settings::Selection;

/// With its extension, a longer name could pass a file system's limit.
const LONGEST_PLAIN_NAME: usize = 200;
/// The script that armbench makes of the others.
const RESERVED_NAME: &str = "replay";

/// Whether the kernel called `name` is one to capture. An empty name never is: it means that the
/// driver did not take the handle for a kernel.
pub(super) fn is_selected(name: &str, selection: &Selection) -> bool {
    if name.is_empty() {
        return false;
    }
    match selection {
        Selection::All => true,
        Selection::Kernels { pattern, .. } => matches(pattern, name),
    }
}

/// Whether `name` fits `pattern`, in which `*` stands for any text. Without a `*`, the name need
/// only contain the pattern.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, after_prefix)) = pattern.split_once('*') else {
        return name.contains(pattern);
    };
    let (middle, suffix) = after_prefix.rsplit_once('*').unwrap_or(("", after_prefix));
    let between = name
        .strip_prefix(prefix)
        .and_then(|rest| rest.strip_suffix(suffix));
    let Some(mut rest) = between else {
        return false;
    };

    for part in middle.split('*') {
        let Some((_, after_part)) = rest.split_once(part) else {
            return false;
        };
        rest = after_part;
    }
    true
}

/// The file name of a kernel's script. A kernel from a binary may have any name, so one that is not
/// a plain word is replaced by its hash.
pub(super) fn script_file(name: &str) -> String {
    let is_word = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_word && name.len() <= LONGEST_PLAIN_NAME && name != RESERVED_NAME {
        format!("{name}.cltb")
    } else {
        format!("kernel-{}.cltb", blobs::hash(name.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_with_a_star_must_match_the_whole_name() {
        for pattern in ["mm_nat", "*", "gemm*", "*native", "g*mm*n*e"] {
            assert!(matches(pattern, "gemm_native"), "{pattern}");
        }
        for pattern in ["conv", "mm*", "*nat", "g*n*m*e", "gemm_n*native"] {
            assert!(!matches(pattern, "gemm_native"), "{pattern}");
        }
    }

    #[test]
    fn only_a_plain_name_becomes_a_file_name() {
        assert_eq!(script_file("gemm_2"), "gemm_2.cltb");
        for name in ["../gemm", "replay", &"a".repeat(201)] {
            assert!(script_file(name).starts_with("kernel-"), "{name}");
        }
    }
}
