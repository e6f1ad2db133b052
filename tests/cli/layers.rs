//! The rules of `docs/architecture.md` that the compiler cannot keep.

use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The top-level modules. Each may import only those after it.
const LAYERS: [&str; 18] = [
    "fuzz",
    "cli",
    "present",
    "doctor",
    "experiment",
    "remote",
    "execute",
    "opencl",
    "analysis",
    "plan",
    "build",
    "board",
    "project",
    "parse",
    "process",
    "event",
    "record",
    "support",
];

/// One file of Rust, without its comments and unit tests.
struct SourceFile {
    /// From the checkout, such as `src/cli/exit.rs`.
    path: String,
    code: String,
}

fn source_files(folder: &str) -> Vec<SourceFile> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(checkout.join(folder)) {
        let path = entry.unwrap().into_path();
        let is_rust = path.extension().is_some_and(|ending| ending == "rs");
        if is_rust && !path.to_string_lossy().ends_with("tests.rs") {
            files.push(SourceFile {
                path: path.strip_prefix(checkout).unwrap().display().to_string(),
                code: product_code(&std::fs::read_to_string(&path).unwrap()),
            });
        }
    }
    assert!(!files.is_empty(), "{folder} has no source");
    files
}

fn product_code(text: &str) -> String {
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = before_tests.lines();
    let code: Vec<_> = lines
        .filter(|line| !line.trim().starts_with("//"))
        .collect();
    code.join("\n")
}

/// The first name of each path that starts with `prefix`, as in `prefix::a::b` or `prefix::{a, b}`.
fn names_after(prefix: &str, code: &str) -> BTreeSet<String> {
    let path = Regex::new(&format!(r"\b{prefix}::(\w+|\{{[^;]*\}})")).unwrap();
    let first_name = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    let mut names = BTreeSet::new();
    for found in path.captures_iter(code) {
        names.extend(
            first_name
                .captures_iter(&found[1])
                .map(|name| name[1].to_owned()),
        );
    }
    names
}

/// The modules that are left when those that import none of the others are taken away, again and
/// again. They lie on a circle, or lead to one.
fn in_circles(mut imports: BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    loop {
        let is_lowest = |module: &&String| {
            let mut others = imports[*module].iter().filter(|used| used != module);
            !others.any(|used| imports.contains_key(used))
        };
        let Some(lowest) = imports.keys().find(is_lowest).cloned() else {
            return imports.into_keys().collect();
        };
        imports.remove(&lowest);
    }
}

/// For each module directly in `folder`, the siblings that it names.
fn imports_among(folder: &str, crate_path: &str) -> BTreeMap<String, BTreeSet<String>> {
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in source_files(folder) {
        let inner_path = &file.path[folder.len() + 1..];
        let module = inner_path.split(['/', '.']).next().unwrap();
        let used = imports.entry(module.into()).or_default();
        used.extend(names_after(crate_path, &file.code));

        let is_directly_inside = !inner_path.trim_end_matches("/mod.rs").contains('/');
        if is_directly_inside {
            used.extend(names_after("super", &file.code));
        }
    }
    imports
}

/// The files outside the `allowed` paths whose code matches `pattern`.
fn files_that_match(pattern: &str, allowed: &[&str]) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let mut files = source_files("src");
    files.retain(|file| pattern.is_match(&file.code));
    assert!(!files.is_empty(), "nothing matches {pattern} any more");

    files.retain(|file| !allowed.iter().any(|start| file.path.starts_with(start)));
    files.into_iter().map(|file| file.path).collect()
}

#[test]
fn a_module_imports_only_from_the_layers_below_it() {
    let mut imports = imports_among("src", "crate");
    imports.remove("main");
    assert!(imports["cli"].contains("experiment"));

    for (module, used) in imports {
        let level = LAYERS.iter().position(|layer| *layer == module);
        let level = level.unwrap_or_else(|| panic!("`{module}` has no place among the layers"));
        for higher in &LAYERS[..level] {
            assert!(!used.contains(*higher), "`{module}` imports `{higher}`");
        }
    }
}

#[test]
fn the_files_of_a_folder_import_each_other_in_one_direction() {
    let sources = source_files("src")
        .into_iter()
        .chain(source_files("forwarder"));
    let folders: BTreeSet<String> = sources
        .map(|file| file.path.rsplit_once('/').unwrap().0.to_owned())
        .collect();

    let mut circles = BTreeMap::new();
    for folder in folders {
        let mut crate_path: Vec<&str> = folder.split('/').collect();
        crate_path[0] = "crate";
        let modules = in_circles(imports_among(&folder, &crate_path.join("::")));
        if !modules.is_empty() {
            circles.insert(folder, modules);
        }
    }
    assert!(circles.is_empty(), "on or above a circle: {circles:#?}");
}

#[test]
fn a_circle_is_found() {
    let imports = [
        ("a", "use super::{b::B, c};"),
        ("b", "use super::a::A;"),
        ("c", ""),
    ];
    let imports = imports.map(|(module, code)| (module.to_owned(), names_after("super", code)));

    assert_eq!(in_circles(imports.into()), ["a", "b"]);
}

#[test]
fn only_the_command_line_knows_exit_codes() {
    let offenders = files_that_match(r"process::ExitCode|\bExit::", &["src/cli/", "src/main.rs"]);

    assert_eq!(offenders, Vec::<String>::new());
}

#[test]
fn the_core_does_not_name_armcl() {
    let allowed = [
        "src/plan/adapter/",
        // The formats of its logs, their limits and their fuzz targets.
        "src/parse/",
        "src/support/limits/",
        "src/fuzz/",
        // The adapter's name in a library's file, and the default program.
        "src/project/manifest/library.rs",
        "src/project/workspace/mod.rs",
        // Advice to users: examples in the help, and a bundled program in place of CK's.
        "src/cli/args/",
        "src/project/import/",
    ];
    let offenders = files_that_match("(?i)armcl|arm_compute", &allowed);

    assert_eq!(offenders, Vec::<String>::new());
}

#[test]
fn every_path_on_the_architecture_page_exists() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(checkout.join("docs/architecture.md")).unwrap();
    let quoted_path = Regex::new(r"`(\w[\w.-]*/[\w./-]*)`").unwrap();
    let mut everything = Vec::new();
    for folder in ["src", "forwarder", "build", "tests", "scripts", "meta"] {
        let entries = walkdir::WalkDir::new(checkout.join(folder));
        everything.extend(entries.into_iter().map(|entry| entry.unwrap().into_path()));
    }

    for found in quoted_path.captures_iter(&page) {
        // The page often names a path from the module that it is about.
        let path = &found[1];
        let exists = everything.iter().any(|known| known.ends_with(path));
        assert!(exists, "there is no `{path}`");
    }
}
