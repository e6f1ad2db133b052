//! Programs and libraries that are shell scripts, so that a test decides what they do.

use super::{Sandbox, checkout};
use std::fs;

/// A command's manifest keys for one metric, which is read from lines such as `took 5 ms`.
pub(crate) const LATENCY: &str =
    r"metrics = [{ name = 'latency', regex = 'took (?<value>\S+) ms', unit = 'ms' }]";

/// Shell code that sets `$n` to the number of times that it has run in this sandbox.
pub(crate) const COUNT_STARTS: &str = "echo >> $ROOT/count; n=$(wc -l < $ROOT/count)";

/// Shell code that waits for [`Sandbox::release`], or for the end of a test that failed.
pub(crate) const WAIT_FOR_RELEASE: &str =
    "while [ -d $ROOT ] && [ ! -e $ROOT/released ]; do sleep 0.02; done";

/// A C program that prints its macro `TIME` in the form that [`LATENCY`] reads.
pub(crate) const PRINT_TIME_IN_C: &str = r#"
#include <stdio.h>
int main(void) { printf("took %d ms\n", TIME); return 0; }
"#;

/// A library whose build copies `main.sh`, and fails if its source holds the file `broken`.
const SCRIPT_LIBRARY: &str = r"
markers = ['main.sh']

[build]
commands = [[
    'sh', '-c',
    'echo $$0 $$@ >> ../builds; test ! -e broken && for to; do cp main.sh $$to; done',
    '${SOURCE_DIR}', '${TARGETS}',
]]
";

impl Sandbox {
    /// Writes the program `p`. Its one command runs `script`, with the sandbox's root in `$ROOT`.
    /// `keys` go into that command's table in the manifest.
    pub(crate) fn program(&self, script: &str, keys: &str) {
        let root = self.root_text();
        self.script("programs/p/main.sh", script);
        self.manifest(&format!(
            "env = {{ ROOT = '{root}' }}
            [commands.main]
            executable = './main.sh'
            {keys}"
        ));
    }

    /// Writes the manifest of the program `p`.
    pub(crate) fn manifest(&self, text: &str) {
        self.write("programs/p/program.toml", text);
    }

    /// Copies the bundled `cpu-baseline` into the workspace, where a test can edit it.
    pub(crate) fn copy_cpu_baseline(&self) {
        for file in ["program.toml", "baseline.c"] {
            let name = format!("programs/cpu-baseline/{file}");
            self.write(&name, fs::read(checkout(&name)).unwrap());
        }
    }

    /// Lets every [`WAIT_FOR_RELEASE`] go on.
    pub(crate) fn release(&self) {
        self.write("released", "");
    }

    /// Adds the instances `old` and `new` of a library, and the program `p`, which has the metric
    /// [`LATENCY`] and runs `script` with the instance's name in `$NAME`.
    /// Each build adds a line to the file `builds`, and each repetition adds `$NAME` to `order`.
    pub(crate) fn add_two_instances(&self, script: &str) {
        let root = self.root_text();
        self.write("meta/libraries/lib.toml", SCRIPT_LIBRARY);
        self.manifest(&format!(
            "library = 'lib'
            env = {{ ROOT = '{root}', SIZE = 1, FILE = 'main' }}
            [commands.main]
            executable = '${{BUILD_DIR}}/${{FILE}}'
            {LATENCY}"
        ));

        for name in ["old", "new"] {
            let main = format!("NAME={name}; echo $NAME >> $ROOT/order\n{script}");
            self.script(&format!("{name}/main.sh"), &main);
            self.ok(&format!("instance add lib --source {name} --name {name}"));
        }
    }

    /// How often an instance of [`Sandbox::add_two_instances`] was built.
    pub(crate) fn build_count(&self) -> usize {
        self.read("builds").lines().count()
    }
}
