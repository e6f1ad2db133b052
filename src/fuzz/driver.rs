//! libFuzzer's entry. `FUZZ_TARGET` picks the target; without it, their names are printed.

use super::{FuzzTarget, TARGETS, files_matching};
use crate::support::files::short_hash;
use crate::support::text::pattern;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, process};

/// Numbers at the edges of their types, for every dictionary.
const EXTREME_VALUES: [&str; 8] = [
    "1e308",
    "-1e308",
    "1e999",
    "nan",
    "inf",
    "null",
    "18446744073709551615",
    "9223372036854775807",
];

static TARGET: LazyLock<&FuzzTarget> = LazyLock::new(chosen_target);

libfuzzer_sys::fuzz_target!(init: prepare(&TARGET), |bytes: &[u8]| {
    (TARGET.run)(bytes);
});

fn chosen_target() -> &'static FuzzTarget {
    let Ok(name) = env::var("FUZZ_TARGET") else {
        for target in TARGETS {
            println!("{}", target.name);
        }
        process::exit(0)
    };
    TARGETS
        .iter()
        .find(|target| target.name == name)
        .expect("FUZZ_TARGET names a target")
}

/// Puts the seeds and a dictionary into `FUZZ_FOLDER`, if that is set.
fn prepare(target: &FuzzTarget) {
    if let Some(folder) = env::var_os("FUZZ_FOLDER").map(PathBuf::from) {
        copy_seeds(target, &folder.join("corpus"));
        fs::write(folder.join("words"), dictionary_for(target)).unwrap();
    }
}

fn copy_seeds(target: &FuzzTarget, corpus: &Path) {
    for seed in files_matching(target.seeds) {
        let bytes = fs::read(seed).unwrap();
        fs::write(corpus.join(short_hash(&bytes)), bytes).unwrap();
    }
}

/// A libFuzzer dictionary of the short strings in the target's code. The fuzzer needs them because
/// coverage cannot show it which text a regex or `memcmp` waits for.
fn dictionary_for(target: &FuzzTarget) -> String {
    let files = files_matching(target.code);
    let code: String = files.iter().flat_map(fs::read_to_string).collect();

    // Printable ASCII, less the quote and the backslash, which a dictionary would have to escape.
    let short_string = pattern!(r#""([ !#-\[\]-~]{2,40})""#);
    let mut words = BTreeSet::from(EXTREME_VALUES);
    for groups in short_string.captures_iter(&code) {
        let (_, [word]) = groups.extract();
        words.insert(word);
    }

    let mut dictionary = String::new();
    for word in words {
        dictionary += &format!("\"{word}\"\n");
    }
    dictionary
}
