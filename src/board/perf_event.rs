//! The `perf_event_open` system call. No crate for it builds for 32-bit Arm.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{FromRawFd, RawFd};

pub(super) const PERF_TYPE_HARDWARE: u32 = 0;
pub(super) const PERF_TYPE_SOFTWARE: u32 = 1;
const PERF_COUNT_SW_DUMMY: u64 = 9;

const DISABLED: u64 = 1 << 0;
const INHERIT: u64 = 1 << 1;
const EXCLUDE_KERNEL: u64 = 1 << 5;
const EXCLUDE_HYPERVISOR: u64 = 1 << 6;
const ENABLE_ON_EXEC: u64 = 1 << 12;

const READ_TIME_ENABLED: u64 = 1 << 0;
const READ_TIME_RUNNING: u64 = 1 << 1;

const ANY_CPU: libc::c_int = -1;
const NO_GROUP: libc::c_int = -1;
const PERF_FLAG_FD_CLOEXEC: libc::c_ulong = 1 << 3;

/// What `perf_event_open` calls an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct EventCode {
    pub source: u32,
    pub config: u64,
}

/// The first version of `struct perf_event_attr`, which every kernel takes.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    source: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    wakeup_events: u32,
    breakpoint_type: u32,
    breakpoint_address: u64,
}

/// What one PMU has counted. The times are in nanoseconds.
pub(super) struct PmuReading {
    pub count: u64,
    pub time_enabled: u64,
    pub time_running: u64,
}

/// An open event, which counts outside the kernel only.
pub(super) struct PerfEvent(File);

impl PerfEvent {
    /// Counts in each later child of `parent`, from its exec.
    pub(super) fn of_children(code: EventCode, parent: i32) -> io::Result<Self> {
        Self::open(code, parent, INHERIT | ENABLE_ON_EXEC)
    }

    /// Counts nothing, and no child inherits it.
    pub(super) fn dummy(process: i32) -> io::Result<Self> {
        let code = EventCode {
            source: PERF_TYPE_SOFTWARE,
            config: PERF_COUNT_SW_DUMMY,
        };
        Self::open(code, process, 0)
    }

    #[expect(unsafe_code, reason = "neither std nor rustix has perf_event_open")]
    fn open(code: EventCode, process: i32, flags: u64) -> io::Result<Self> {
        let attributes = Attributes {
            source: code.source,
            size: u32::try_from(size_of::<Attributes>()).map_err(io::Error::other)?,
            config: code.config,
            read_format: READ_TIME_ENABLED | READ_TIME_RUNNING,
            flags: flags | DISABLED | EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR,
            ..Attributes::default()
        };
        // SAFETY: `attributes` outlives the call, and is as large as it says.
        let answer = unsafe {
            libc::syscall(
                libc::SYS_perf_event_open,
                &raw const attributes,
                process,
                ANY_CPU,
                NO_GROUP,
                PERF_FLAG_FD_CLOEXEC,
            )
        };
        if answer < 0 {
            return Err(io::Error::last_os_error());
        }
        let descriptor = RawFd::try_from(answer).map_err(io::Error::other)?;
        // SAFETY: the descriptor is new, so nothing else owns it.
        Ok(Self(unsafe { File::from_raw_fd(descriptor) }))
    }

    pub(super) fn read(&self) -> Option<PmuReading> {
        let mut words = [[0; size_of::<u64>()]; 3];
        (&self.0).read_exact(words.as_flattened_mut()).ok()?;
        let [count, time_enabled, time_running] = words.map(u64::from_ne_bytes);
        Some(PmuReading {
            count,
            time_enabled,
            time_running,
        })
    }
}
