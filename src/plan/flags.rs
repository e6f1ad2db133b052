//! Spells the conditions of a plan's measurement as flags, for the command that repeats a run.

use super::{Benchmark, Intercept, Plan, Profiling, Repetitions};

impl Plan {
    /// The flags that would ask for this plan's conditions again.
    pub(crate) fn flags(&self) -> Vec<String> {
        let mut flags = Vec::new();

        if let Some(benchmark) = &self.benchmark {
            flags.extend(benchmark_flags(benchmark));
        }
        if let Some(target) = &self.target {
            flags.push(format!("--target={}", target.name));
        }
        if let Some(cpus) = &self.cpus {
            flags.push(format!("--cpus={cpus}"));
        }
        if let Some(profiling) = &self.profiling {
            if !self.is_of_profile() {
                flags.push("--profile".into());
            }
            flags.extend(profiling_flags(profiling));
        }
        if self.counts_events {
            flags.push("--counters".into());
        }
        if let Some(metric) = &self.request.metric {
            flags.push(format!("--metric={metric}"));
        }
        flags.extend_from_slice(&self.request.flags);
        // `armbench profile` has no instance to name its driver.
        if self.is_of_profile()
            && let Some(opencl) = &self.launch.opencl
            && let Some(driver) = &opencl.driver
        {
            flags.push(format!("--opencl-library={}", driver.display()));
        }
        flags
    }
}

fn benchmark_flags(benchmark: &Benchmark) -> Vec<String> {
    let mut flags = match benchmark.repetitions {
        Repetitions::Exactly(count) => vec![format!("--repetitions={count}")],
        Repetitions::Auto { budget, .. } if !benchmark.aim.is_precision() => {
            vec!["--repetitions=auto".into(), format!("--budget={budget}")]
        }
        Repetitions::Auto { precision, budget } => vec![
            "--repetitions=auto".into(),
            format!("--precision={precision}"),
            format!("--budget={budget}"),
        ],
    };
    flags.extend(benchmark.clocks.flags());
    if let Some(cooldown) = benchmark.cooldown {
        flags.push(format!("--cooldown={}C", cooldown.celsius));
    }
    if let Some(pause) = benchmark.sleep {
        flags.push(format!("--sleep={pause}"));
    }
    flags
}

fn profiling_flags(profiling: &Profiling) -> Vec<String> {
    let mut flags = Vec::new();
    if profiling.intercept != Intercept::default() {
        flags.push(format!("--intercept={}", profiling.intercept.word()));
    }
    for size in &profiling.local_sizes {
        flags.push(format!("--lws={size}"));
    }
    if let Some(capture) = &profiling.capture {
        flags.push(format!("--capture={capture}"));
    }
    if profiling.details {
        flags.push("--dvdt-prof".into());
    }
    if let Some(forwarder) = &profiling.forwarder {
        flags.push(format!("--forwarder={}", forwarder.display()));
    }
    flags
}
