//! libFuzzer's entry. `FUZZ_TARGET` picks the target; without it, their names are printed.

use super::{TARGETS, Target, matches};
use crate::support::files::short_hash;
use crate::support::text::pattern;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs, process};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let Ok(name) = env::var("FUZZ_TARGET") else {
        TARGETS
            .iter()
            .for_each(|target| println!("{}", target.name));
        process::exit(0)
    };
    TARGETS
        .iter()
        .find(|target| target.name == name)
        .expect("FUZZ_TARGET names a target")
});

/// Puts the seeds and a dictionary into `FUZZ_FOLDER`. Coverage cannot show what a regex or `memcmp` waits for.
fn prepare(target: &Target) {
    let Some(folder) = env::var_os("FUZZ_FOLDER").map(PathBuf::from) else {
        return;
    };
    for seed in matches(target.seeds) {
        let bytes = fs::read(seed).unwrap();
        fs::write(folder.join("corpus").join(short_hash(&bytes)), bytes).unwrap();
    }
    let code: String = matches(target.code)
        .iter()
        .flat_map(fs::read_to_string)
        .collect();
    let mut words: BTreeSet<&str> = pattern!(r#""([ !#-\[\]-~]{2,40})""#)
        .captures_iter(&code)
        .map(|found| found.extract::<1>().1[0])
        .collect();
    words.extend([
        "1e308",
        "-1e308",
        "1e999",
        "nan",
        "inf",
        "null",
        "18446744073709551615",
        "9223372036854775807",
    ]);
    fs::write(
        folder.join("words"),
        words
            .iter()
            .map(|word| format!("\"{word}\"\n"))
            .collect::<String>(),
    )
    .unwrap();
}

libfuzzer_sys::fuzz_target!(init: prepare(&TARGET), |bytes: &[u8]| {
    (TARGET.run)(bytes);
});
