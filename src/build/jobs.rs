//! How many compilers a machine can run at once.

use std::num::NonZero;

const BYTES_PER_MEGABYTE: u64 = 1 << 20;

/// The number of jobs for this machine's cores and free memory.
pub(crate) fn jobs_for_this_machine(megabytes_per_job: Option<u64>) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    jobs_for(cores, free_memory(), megabytes_per_job)
}

/// One job for each core, as far as the free memory goes, and at least one.
pub(crate) fn jobs_for(cores: usize, free_bytes: u64, megabytes_per_job: Option<u64>) -> usize {
    let free_megabytes = free_bytes / BYTES_PER_MEGABYTE;
    let jobs_that_fit = megabytes_per_job
        .and_then(|per_job| free_megabytes.checked_div(per_job))
        .and_then(|jobs| usize::try_from(jobs).ok())
        .unwrap_or(usize::MAX);
    cores.min(jobs_that_fit).max(1)
}

/// The bytes that are available here, or the cgroup's limit if that is less.
pub(crate) fn free_memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else {
        return 0;
    };
    system.refresh_memory();

    let available = system.available_memory();
    match system.cgroup_limits() {
        Some(limits) => available.min(limits.total_memory),
        None => available,
    }
}

#[cfg(test)]
mod tests {
    use super::jobs_for;

    const GIGABYTE: u64 = 1 << 30;

    #[test]
    fn memory_limits_the_jobs() {
        assert_eq!(jobs_for(8, 4 * GIGABYTE, Some(1800)), 2);
    }

    #[test]
    fn one_job_runs_however_little_is_free() {
        assert_eq!(jobs_for(4, GIGABYTE, Some(1800)), 1);
    }

    #[test]
    fn otherwise_each_core_has_a_job() {
        assert_eq!(jobs_for(4, 64 * GIGABYTE, Some(1800)), 4);
        assert_eq!(jobs_for(4, 0, None), 4);
        assert_eq!(jobs_for(4, 0, Some(0)), 4);
    }
}
