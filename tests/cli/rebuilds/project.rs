//! A small library that Make, CMake and Meson can each build. Every digit of the time that its
//! program prints comes from another ingredient of the build.

use crate::support::programs::LATENCY;
use crate::support::{Json, Sandbox, finish, primary, signal, wait_for};
use rustix::process::Signal;
use serde_json::Value;
use std::fs::File;
use std::time::{Duration, SystemTime};

const MAIN: &str = r#"
#include <stdio.h>
#include "config.h"
#ifndef FLAG
#define FLAG 0
#endif
int part(void);
int main(void) {
    printf("took 1%d%d%d%d%d%d ms\n", part(), HEADER, DEFAULT, OPTION, FLAG, COMPILER);
    return 0;
}
"#;

/// Like most that are written by hand, it does not list the header.
const MAKEFILE: &str = "
OPTION ?= 0
DEFAULT = @
$(OUT)/main: $(OUT)/main.o $(OUT)/part.o
\t$(CC) -o $(OUT)/main $^
$(OUT)/%.o: %.c
\t$(CC) $(CFLAGS) -DOPTION=$(OPTION) -DDEFAULT=$(DEFAULT) -c -o $(OUT)/$*.o $<
";

const CMAKE_LISTS: &str = r#"
cmake_minimum_required(VERSION 3.13)
project(digits C)
set(OPTION 0 CACHE STRING "")
set(DEFAULT @ CACHE STRING "")
add_executable(main main.c part.c)
target_compile_definitions(main PRIVATE OPTION=${OPTION} DEFAULT=${DEFAULT})
"#;

const MESON_BUILD: &str = "
project('digits', 'c')
digits = ['-DOPTION=' + get_option('OPTION'), '-DDEFAULT=' + get_option('DEFAULT')]
executable('main', 'main.c', 'part.c', c_args: digits)
";

const MESON_OPTIONS: &str = "
option('OPTION', type: 'string', value: '0')
option('DEFAULT', type: 'string', value: '@')
";

/// Notes each file that it compiles. While `pause` exists, it leaves half an object and waits.
const COMPILER: &str = r#"
[ "$1" != --version ] || exec echo "Free Software Foundation gcc, variant $VARIANT"
for word; do
  [ "$previous" != -o ] || output=$word
  case $word in *main.c | *part.c) source=${word##*/} ;; esac
  previous=$word
done
[ -z "$source" ] || echo "$source" >> "$ROOT/compiled"
if [ -n "$source" ] && [ -e "$ROOT/pause" ]; then
  echo half > "$output"
  echo > "$ROOT/paused"
  exec sleep 300
fi
exec cc -DCOMPILER="$VARIANT" "$@"
"#;

/// The library's source in `src/`, its instance `lib`, and the program `p`.
pub(super) struct Project {
    pub sandbox: Sandbox,
    pub source: String,
}

impl Project {
    /// `build` is the body of the library's `[build]`.
    pub(super) fn new(build: &str) -> Self {
        let project = Self {
            sandbox: Sandbox::new(),
            source: "src".into(),
        };
        let sandbox = &project.sandbox;
        sandbox.write("meta/libraries/lib.toml", format!("[build]\n{build}"));
        sandbox.manifest(&format!(
            "library = 'lib'\n[commands.main]\nexecutable = '${{BUILD_DIR}}/main'\n{LATENCY}"
        ));

        project.write("main.c", MAIN);
        project.write("meson.build", MESON_BUILD);
        project.set_part(0);
        project.set_header(0);
        project.set_default(0);
        project.install_compiler("cc-a", 0);
        project.add_instance("");
        project
    }

    pub(super) fn with_recipe(name: &str) -> Self {
        Self::new(&format!(
            "recipe = '{name}'\nenvironment = {{ CC = 'cc-a' }}"
        ))
    }

    /// Files' dates move in ticks, and an edit in the tick of a build's end would cost a clean build.
    pub(super) fn write(&self, name: &str, text: &str) {
        std::thread::sleep(Duration::from_millis(20));
        self.sandbox.write(&format!("{}/{name}", self.source), text);
    }

    pub(super) fn set_part(&self, digit: u8) {
        self.write("part.c", &format!("int part(void) {{ return {digit}; }}\n"));
    }

    pub(super) fn set_header(&self, digit: u8) {
        self.write("config.h", &format!("#define HEADER {digit}\n"));
    }

    /// Edits the default of an option in each tool's own file.
    pub(super) fn set_default(&self, digit: u8) {
        let files = [
            ("Makefile", MAKEFILE),
            ("CMakeLists.txt", CMAKE_LISTS),
            ("meson_options.txt", MESON_OPTIONS),
        ];
        for (name, text) in files {
            self.write(name, &text.replace('@', &digit.to_string()));
        }
    }

    /// Gives a file the date that `cp -p` of an old copy would.
    pub(super) fn backdate(&self, name: &str) {
        let path = self.sandbox.path(&format!("{}/{name}", self.source));
        let last_year = SystemTime::now() - Duration::from_hours(365 * 24);
        File::open(path).unwrap().set_modified(last_year).unwrap();
    }

    pub(super) fn install_compiler(&self, name: &str, digit: u8) {
        let root = self.sandbox.root_text();
        let script = format!("ROOT='{root}' VARIANT={digit}\n{COMPILER}");
        self.sandbox.script(&format!("bin/{name}"), &script);
    }

    pub(super) fn add_instance(&self, flags: &str) {
        let source = &self.source;
        let line = format!("instance add lib --source {source} --name lib --replace {flags}");
        self.sandbox.ok(&line);
    }

    /// Goes on in a copy of the source that has the same dates.
    pub(super) fn copy_source(&mut self) {
        let copy = format!("{}+", self.source);
        self.sandbox.tool("cp", &["-a", &self.source, &copy]);
        self.source = copy;
    }

    #[track_caller]
    pub(super) fn benchmark(&self, flags: &str) -> Value {
        self.sandbox
            .json(&format!("benchmark p --repetitions 1 {flags}"))
    }

    /// The digits of the part, the header, the default, the option, the flag and the compiler.
    #[track_caller]
    pub(super) fn measure(&self, flags: &str) -> String {
        digits_of(&self.benchmark(flags))
    }

    /// The files that were compiled since the last call.
    pub(super) fn take_compiled(&self) -> Vec<String> {
        let mut names: Vec<String> = self
            .sandbox
            .read("compiled")
            .lines()
            .map(String::from)
            .collect();
        self.sandbox.write("compiled", "");
        names.sort();
        names
    }

    /// Sends armbench a signal when it first compiles a file, if it does.
    pub(super) fn stop_in_compiler(&self, line: &str, with: Signal) {
        let sandbox = &self.sandbox;
        sandbox.write("pause", "");
        let mut armbench = sandbox.spawn(line);
        let is_paused = || sandbox.path("paused").exists();
        wait_for("the compiler", || {
            is_paused() || armbench.try_wait().unwrap().is_some()
        });

        if is_paused() {
            signal(armbench.id(), with);
        }
        finish(armbench);
        sandbox.wait_until_idle();
        sandbox.remove("pause");
        sandbox.remove("paused");
    }
}

pub(super) fn digits_of(run: &Value) -> String {
    primary(run)["mean"].number().to_string()[1..].into()
}
