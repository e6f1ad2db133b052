//! Where real kernels and drivers differ from the textbook, on stand-ins. `tests/board` has those
//! that a real kernel can be made to show.

mod estimates;
mod floors;
mod jetson;
mod spoilt;
mod stuck_files;
mod temperatures;

use crate::support::sysfs::CPUFREQ;

/// One repetition, which is not made up for.
const ONCE: &str = "benchmark p --repetitions 1 --retries 0";

fn policy(first_cpu: u32) -> String {
    format!("{CPUFREQ}/policy{first_cpu}")
}

/// A shell line that gives a file of the sandbox a new value, in one step as the kernel does.
fn set(file: &str, value: &str) -> String {
    format!("echo {value} > $ROOT/draft; mv $ROOT/draft $ROOT/{file}\n")
}
