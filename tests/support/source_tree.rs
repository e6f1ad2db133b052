//! A tiny source tree in `acl/` that is laid out like ArmCL's, and that the real SCons builds.

use super::Sandbox;

/// Each build that is not a dry run adds its arguments to the sandbox's file `scons-starts`.
const SCONSTRUCT: &str = r#"
import os
vars = Variables()
vars.AddVariables(
    BoolVariable("debug", "", False),
    ("extra_cxx_flags", "", ""),
    ("build_dir", "", "."),
    ("arch", "", ""),
)
env = Environment(variables=vars, ENV=os.environ, CXX=os.environ.get("CXX", "g++"))
print("CXX", env["CXX"])
if not GetOption("no_exec"):
    open("../scons-starts", "a").write(" ".join(os.sys.argv[1:]) + "\n")
env.Append(CXXFLAGS=env["extra_cxx_flags"].split() + ["-DDEBUG=%d" % env["debug"]])
"#;

const BUILD_ANYWHERE: &str = "
SConsignFile(env['build_dir'] + '/.scons')
SConscript('SConscript', variant_dir=env['build_dir'], duplicate=0, exports='env')
";

const BUILD_INSIDE_THE_TREE: &str = "
SConscript('SConscript', variant_dir='#build/%s' % env['build_dir'], duplicate=0, exports='env')
";

const SCONSCRIPT: &str = r#"
VERSION = "v24.11"
Import('env')
main = env.Object('main.cpp')
for name in ['tests/arm_compute_benchmark', 'tests/arm_compute_validation', 'examples/graph_alexnet']:
    env.Program(name, main)
"#;

/// Every executable prints the build's `debug` option, and runs the shell code in `$HOLD`.
const MAIN: &str = r#"
#include <stdio.h>
#include <stdlib.h>
int main() {
    printf("debug=%d\n", DEBUG);
    return getenv("HOLD") ? system(getenv("HOLD")) : 0;
}
"#;

impl Sandbox {
    pub(crate) fn with_source_tree(self) -> Self {
        self.write_source_tree(BUILD_ANYWHERE);
        self
    }

    /// ArmCL of 2018 can only build below its own `build/`.
    pub(crate) fn with_source_tree_of_2018(self) -> Self {
        self.write_source_tree(BUILD_INSIDE_THE_TREE);
        self
    }

    /// The source tree as a git repository with one commit.
    pub(crate) fn with_repository(self) -> Self {
        self.write_source_tree(BUILD_ANYWHERE);
        self.commit_all("acl");
        self
    }

    fn write_source_tree(&self, placement: &str) {
        self.write("acl/SConstruct", format!("{SCONSTRUCT}{placement}"));
        self.write("acl/SConscript", SCONSCRIPT);
        self.write("acl/main.cpp", MAIN);
        self.write("acl/examples/graph_alexnet.cpp", "");
    }

    /// Makes `folder` a git repository with one commit.
    pub(crate) fn commit_all(&self, folder: &str) {
        for line in ["init", "add .", "commit -m first"] {
            self.git(folder, line);
        }
    }

    #[track_caller]
    pub(crate) fn git(&self, folder: &str, line: &str) -> String {
        let mut args = vec!["-C", folder];
        args.extend(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        args.extend(line.split(' '));
        self.tool("git", &args).trim_end().to_owned()
    }
}
