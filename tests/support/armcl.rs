//! A stand-in for a prebuilt ArmCL: old versions, and faults that the real one cannot be made to show.

use super::{Sandbox, read_fixture};

pub(crate) const GRAPHS: [&str; 6] = [
    "alexnet",
    "googlenet",
    "mobilenet",
    "squeezenet",
    "vgg16",
    "vgg19",
];

/// The script that each of the instance's executables is a link to.
pub(crate) const EXECUTABLE: &str = "acl/stub";
const VALIDATION_EXECUTABLE: &str = "acl/build/tests/arm_compute_validation";

/// Shell code for [`Sandbox::inside_test`] that fails the test.
pub(crate) const FAIL: &str =
    r#"echo "ERROR: ERROR: $id values mismatched"; failed=$((failed + 1))"#;
/// Shell code for [`Sandbox::inside_test`] that crashes the suite.
pub(crate) const CRASH: &str = "kill -SEGV $$";

/// Holds an instance of this version in `acl/`. Its executables print the file `log`, which is a
/// recorded run of AlexNet, and then run the shell code in `after-log`.
pub(crate) fn prebuilt(version: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stand_in(EXECUTABLE, include_str!("stand_ins/replay.sh"));
    sandbox.write("log", read_fixture("armcl/graph-alexnet.log"));
    sandbox.write("after-log", "");
    sandbox.write("json", read_fixture("armcl/graph-alexnet.json"));
    sandbox.write("plain-log", read_fixture("armcl/plain-squeezenet.log"));
    sandbox.write("test-list", read_fixture("armcl/benchmark-list.log"));

    for graph in GRAPHS {
        let benchmark = format!("acl/build/tests/benchmark_graph_{graph}");
        sandbox.link(&benchmark, EXECUTABLE);
        sandbox.link(&format!("acl/build/examples/graph_{graph}"), EXECUTABLE);
    }
    sandbox.link("acl/build/tests/arm_compute_benchmark", EXECUTABLE);
    sandbox.link(VALIDATION_EXECUTABLE, EXECUTABLE);
    sandbox.write("acl/SConscript", format!(r#"VERSION = "{version}""#));

    sandbox.ok("instance add armcl --prebuilt acl");
    sandbox
}

/// The same at v24.11, with a validation suite of twelve tests whose ids are 10, 20, ... 120.
pub(crate) fn with_validation_suite() -> Sandbox {
    let sandbox = prebuilt("v24.11");
    sandbox.remove(VALIDATION_EXECUTABLE);
    sandbox.stand_in(
        VALIDATION_EXECUTABLE,
        include_str!("stand_ins/validation.sh"),
    );
    sandbox
}

impl Sandbox {
    fn stand_in(&self, name: &str, script: &str) {
        self.script(name, &format!("ROOT='{}'\n{script}", self.root_text()));
    }

    /// Makes the validation suite run shell code in the middle of a test.
    pub(crate) fn inside_test(&self, id: u32, code: &str) {
        self.write(&format!("inside-{id}"), code);
    }

    /// The same, but only when that test next runs.
    pub(crate) fn once_inside_test(&self, id: u32, code: &str) {
        self.inside_test(id, &format!(": > $ROOT/inside-{id}; {code}"));
    }

    /// The ids of the validation tests that were started since the last call.
    pub(crate) fn take_started_tests(&self) -> String {
        let ids = self.read("started-tests").replace('\n', " ");
        self.write("started-tests", "");
        ids
    }
}
