//! Stored runs with chosen figures, for the tests that compare, export and report them.

use super::programs::{COUNT_STARTS, LATENCY};
use super::sysfs::GPU;
use super::{Sandbox, boards};
use serde_json::Value;

/// Test names that would be markup, a formula or a command in one of the output formats.
pub(crate) const HOSTILE_NAMES: [&str; 7] = [
    "<script>document.title='owned'</script>",
    "=cmd|'/c calc'!A1+1",
    r"a|b *c* `d` [e](f) \|",
    "\x1b]0;owned\x07",
    "]]>&amp;\u{ffff}\"x\",y",
    "@someone #1 www.example.org",
    "+1+1",
];

/// A test of a validation run, with its name.
#[derive(Clone, Copy)]
pub(crate) enum SuiteTest<'a> {
    Passes(&'a str),
    Fails(&'a str),
}

impl Sandbox {
    /// Benchmarks a program that prints each of `outputs` in one repetition.
    /// `keys` tell armbench how to read them, as in [`Sandbox::program`].
    pub(crate) fn store_run(&self, name: &str, keys: &str, outputs: &[impl AsRef<str>]) -> Value {
        self.remove("count");
        for (index, output) in outputs.iter().enumerate() {
            let file = format!("output-{}", index + 1);
            self.write(&file, format!("{}\n", output.as_ref()));
        }
        self.program(&format!("{COUNT_STARTS}; cat $ROOT/output-$n"), keys);

        let repetitions = outputs.len();
        let line = format!("benchmark p --json --name '{name}' --repetitions {repetitions}");
        self.run(&line).json()
    }

    /// Stores a run with one latency for each repetition.
    pub(crate) fn store_latencies(&self, name: &str, milliseconds: &[f64]) -> Value {
        let outputs: Vec<_> = milliseconds
            .iter()
            .map(|time| format!("took {time} ms"))
            .collect();
        self.store_run(name, LATENCY, &outputs)
    }

    /// Stores three repetitions, 0.2% apart, of an ArmCL graph.
    /// Each kernel has its name as ArmCL spells it, and its time in `unit`.
    pub(crate) fn store_graph(&self, name: &str, unit: &str, kernels: &[(&str, f64)]) -> Value {
        let logs = [1.0, 1.002, 0.998].map(|scale| {
            let mut log = format!("Running [0] 'Examples/{name}/graph'\n");
            let mut total = 0.0;
            for (kernel, time) in kernels {
                let time = time * scale;
                log += &format!("  OpenCLTimer/{kernel}:    AVG={time} {unit}\n");
                total += time;
            }
            log += &format!("  Wall clock/Wall clock time:    AVG={total} {unit}\n");
            log + &armcl_summary(1, 0)
        });
        self.store_run(name, "parser = 'armcl'\nexpect = 'metrics'", &logs)
    }

    /// Stores an ArmCL validation run. A failure's message is `wrong in NAME`.
    pub(crate) fn store_suite(&self, name: &str, tests: &[SuiteTest<'_>]) {
        let mut log = String::new();
        let mut failed = 0;
        for (id, test) in tests.iter().enumerate() {
            match test {
                SuiteTest::Passes(test) => log += &format!("Running [{id}] '{test}'\n"),
                SuiteTest::Fails(test) => {
                    log += &format!("Running [{id}] '{test}'\nERROR: ERROR: wrong in {test}\n");
                    failed += 1;
                }
            }
        }
        let summary = armcl_summary(tests.len() - failed, failed);
        self.write("log", format!("{log}{summary}\n"));

        self.run(&format!("parse log --format armcl --name {name}"))
            .exits(i32::from(failed > 0));
    }
}

/// The last line of a log of ArmCL's test framework.
pub(crate) fn armcl_summary(passed: usize, failed: usize) -> String {
    let total = passed + failed;
    format!(
        "Executed {total} test(s) ({passed} passed, 0 expected failures, {failed} failed, \
         0 crashed, 0 disabled) in 1 second(s)"
    )
}

/// Holds the runs `old` (59 ms) and `new` (79 ms). Between them `gemm` slows down,
/// `fused` appears, `im2col` vanishes, and `pool` stays the same.
pub(crate) fn two_graphs() -> Sandbox {
    let old = [
        ("conv/gemm GWS[8,8] #0", 30.0),
        ("gemm GWS[4,4] #1", 20.0),
        ("pool GWS[2] #2", 5.0),
        ("im2col GWS[9] #3", 4.0),
    ];
    let new = [
        ("pool GWS[3] #0", 5e3),
        ("fused GWS[1] #1", 6e3),
        ("gemm GWS[16,4] LWS[4,4] #7", 68e3),
    ];

    let sandbox = Sandbox::new();
    sandbox.store_graph("old", "ms", &old);
    sandbox.store_graph("new", "us", &new);
    sandbox
}

/// Holds the run `good`, in which the [`HOSTILE_NAMES`] pass, and the run `bad`, in which they fail.
/// In `bad`, two more tests pass that have one name.
pub(crate) fn hostile_suites() -> Sandbox {
    let mut bad = HOSTILE_NAMES.map(SuiteTest::Fails).to_vec();
    bad.extend([SuiteTest::Passes("twin"); 2]);

    let sandbox = Sandbox::new();
    sandbox.store_suite("good", &HOSTILE_NAMES.map(SuiteTest::Passes));
    sandbox.store_suite("bad", &bad);
    sandbox
}

/// A board with a power meter, and the sweep `s.toml` over four GPU clocks, which has not run yet.
/// Its program takes 24 million GPU cycles.
pub(crate) fn frequency_sweep() -> Sandbox {
    let sandbox = boards::rk3399();
    sandbox.write_values(
        "sys/class/hwmon/hwmon0",
        &[("name", "ina231"), ("power1_input", "1000000")],
    );
    sandbox.program(
        &format!("echo took $((24000000000 / $(cat $ROOT/{GPU}/max_freq))) ms"),
        LATENCY,
    );
    sandbox.write(
        "s.toml",
        "program = 'p'
        repetitions = 2
        gpu_freq = 'all'
        exclude = [{ gpu_freq = ['0.297GHz', '500MHz'] }]",
    );
    sandbox
}
