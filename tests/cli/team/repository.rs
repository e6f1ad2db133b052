//! A library in git, whose commits choose what its program prints.

use crate::support::Sandbox;
use crate::support::programs::LATENCY;

/// Its build notes the commit's subject in the sandbox's `builds`, and fails if there is a file `broken`.
const LIBRARY: &str = r"
[build]
commands = [[
    'sh', '-c',
    'git log -1 --format=%s >> ROOT/builds; test ! -e broken && cp main.sh $$0',
    '${BUILD_DIR}/main',
]]
";

/// The instance `n` of the library `lib` in `src/`, and the program `p`. `keys` go into its command.
/// The first commit takes 10 ms, and has the tag `c0`.
pub(super) fn with_library(keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let library = LIBRARY.replace("ROOT", sandbox.root_text());
    sandbox.write("meta/libraries/lib.toml", library);
    sandbox.manifest(&format!(
        "library = 'lib'
        env = {{ ROOT = '{}' }}
        [commands.main]
        executable = '${{BUILD_DIR}}/main'
        {keys}",
        sandbox.root_text()
    ));
    set_time(&sandbox, 10.0);
    sandbox.git("src", "init -b main");
    commit(&sandbox, "c0");
    sandbox.ok("instance add lib --source src --name n");
    sandbox
}

/// A commit `cN` for the Nth of `times`. One whose time is zero does not build.
pub(super) fn with_times(times: &[f64]) -> Sandbox {
    let sandbox = with_library(LATENCY);
    for (time, number) in times.iter().zip(1..) {
        set_time(&sandbox, *time);
        commit(&sandbox, &format!("c{number}"));
    }
    sandbox
}

/// `count` times, of which the one with the number `culprit` and those after it are doubled.
pub(super) fn doubled_from(culprit: usize, count: usize) -> Vec<f64> {
    let time = |number| if number < culprit { 10.0 } else { 20.0 };
    (1..=count).map(time).collect()
}

pub(super) fn set_time(sandbox: &Sandbox, milliseconds: f64) {
    sandbox.script("src/main.sh", &format!("echo took {milliseconds} ms"));
    if milliseconds > 0.0 {
        sandbox.remove("src/broken");
    } else {
        sandbox.write("src/broken", "");
    }
}

/// Commits all in `src/`, with `name` for its subject and its tag.
pub(super) fn commit(sandbox: &Sandbox, name: &str) {
    sandbox.git("src", "add --all");
    sandbox.git("src", &format!("commit --allow-empty -m {name}"));
    sandbox.git("src", &format!("tag {name}"));
}

pub(super) fn hash(sandbox: &Sandbox, name: &str) -> String {
    sandbox.git("src", &format!("rev-parse {name}"))
}

/// The subjects of the commits that were built, in their order.
pub(super) fn builds(sandbox: &Sandbox) -> Vec<String> {
    sandbox.read("builds").lines().map(String::from).collect()
}
