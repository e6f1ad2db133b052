//! The source's modules import in one direction.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[test]
fn no_two_modules_depend_on_each_other() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (path, word) = (
        regex::Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap(),
        regex::Regex::new(r"\w+").unwrap(),
    );
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let top = file
            .path()
            .strip_prefix(&source)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap();
        let (module, text) = (
            top.trim_end_matches(".rs"),
            std::fs::read_to_string(file.path()).unwrap(),
        );
        let named = path
            .find_iter(&text)
            .flat_map(|found| word.find_iter(found.as_str()))
            .map(|name| name.as_str());
        imports
            .entry(module.into())
            .or_default()
            .extend(named.filter(|name| *name != module).map(Into::into));
    }
    assert!(imports["cli"].contains("execute") && imports["execute"].contains("plan"));
    let lowest = |left: &BTreeMap<String, BTreeSet<String>>| {
        left.iter()
            .find(|(_, used)| !used.iter().any(|name| left.contains_key(name)))
            .map(|(name, _)| name.clone())
    };
    while let Some(module) = lowest(&imports) {
        imports.remove(&module);
    }
    assert!(
        imports.is_empty(),
        "these lie on or above a cycle: {:?}",
        imports.keys()
    );
}
