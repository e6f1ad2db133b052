//! How many compilers a machine can run at once.

pub(crate) fn free_memory() -> u64 {
    let free_in = |mut system: sysinfo::System| {
        system.refresh_memory();
        system
            .cgroup_limits()
            .map_or(u64::MAX, |limits| limits.total_memory)
            .min(system.available_memory())
    };
    sysinfo::System::new().map_or(0, free_in)
}

/// One job for each core, as far as the free memory goes.
pub(crate) fn jobs_for_this_machine(megabytes_per_job: Option<u64>) -> usize {
    jobs_for(
        std::thread::available_parallelism().map_or(1, Into::into),
        free_memory(),
        megabytes_per_job,
    )
}

pub(crate) fn jobs_for(cores: usize, free_bytes: u64, megabytes_per_job: Option<u64>) -> usize {
    let fitting = megabytes_per_job
        .and_then(|each| (free_bytes >> 20).checked_div(each))
        .unwrap_or(u64::MAX);
    fitting.clamp(1, cores as u64) as usize
}

#[cfg(test)]
mod tests {
    use super::jobs_for;

    #[test]
    fn memory_limits_the_jobs() {
        assert_eq!(jobs_for(8, 4 << 30, Some(1800)), 2);
        assert_eq!(jobs_for(4, 1 << 30, Some(1800)), 1);
        assert_eq!(jobs_for(4, 64 << 30, Some(1800)), 4);
        assert_eq!(jobs_for(4, 1 << 20, None), 4);
    }
}
