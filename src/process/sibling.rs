//! A program that the watchdog starts as a child of armbench's: its order, its files and its news.
//!
//! The kernel counts a process's peak memory from its birth, and not from its exec. So a program that
//! armbench started would seem at least as large as armbench. The watchdog is small, and stays so.

use crate::support::values::Variables;
use rustix::fs::{Mode, OFlags};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::{CString, OsString, c_char};
use std::fs::File;
use std::io::{self, BufReader, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, mem, ptr};

/// A new process's pid, its size in KiB, and the seconds and nanoseconds of the monotonic clock.
pub(super) type BirthNews = [i64; 4];
pub(super) const BIRTH_NEWS_BYTES: usize = size_of::<BirthNews>();
pub(super) const CPU_SET_BYTES: usize = size_of::<libc::cpu_set_t>();

/// The program that the watchdog is to start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StartOrder {
    pub executable: OsString,
    pub argv: Vec<String>,
    /// Added to the watchdog's environment, which is armbench's.
    pub env: Variables,
    pub cpus: Option<Vec<usize>>,
}

/// The open files that go with a start: the program's folder, stdin, stdout and stderr, and the pipe
/// to which the new process writes its [`BirthNews`] and then why its exec failed.
pub(super) const START_FILE_COUNT: usize = 5;

/// Opens the files of a start that are not the program's outputs, and lends them all to `send`.
pub(super) fn lend_start_files(
    folder: &Path,
    reads_stdin: bool,
    [stdout, stderr]: [&OwnedFd; 2],
    send: impl FnOnce(&[BorrowedFd<'_>; START_FILE_COUNT]),
) -> io::Result<StartNews> {
    let stdin = if reads_stdin {
        io::stdin().as_fd().try_clone_to_owned()?
    } else {
        File::open("/dev/null")?.into()
    };
    let only_to_enter = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let folder = rustix::fs::open(folder, only_to_enter, Mode::empty())?;
    let (news, news_writer) = io::pipe()?;

    send(&[&folder, &stdin, stdout, stderr, &news_writer.into()].map(AsFd::as_fd));
    Ok(StartNews(BufReader::with_capacity(BIRTH_NEWS_BYTES, news)))
}

/// A new process, just before its exec.
pub(super) struct BeforeExec {
    pub pid: i32,
    pub time: Instant,
    pub resident_bytes: u64,
}

/// armbench's end of the pipe on which the new process tells of its start.
pub(super) struct StartNews(BufReader<PipeReader>);

impl StartNews {
    /// `None` if no process was made: the watchdog has gone, or runs under an emulator that cannot
    /// give a child to another parent.
    pub(super) fn birth(&mut self) -> Option<BeforeExec> {
        let pid = i32::try_from(self.read_number()?).ok()?;
        let resident_bytes = self.read_number()? << 10;
        let moment =
            Duration::from_secs(self.read_number()?) + Duration::from_nanos(self.read_number()?);
        let (now, age) = (Instant::now(), monotonic_time().saturating_sub(moment));
        Some(BeforeExec {
            pid,
            time: now.checked_sub(age).unwrap_or(now),
            resident_bytes,
        })
    }

    /// Waits for the exec, which closes the pipe.
    pub(super) fn exec_outcome(mut self) -> io::Result<()> {
        match self.read_number().map(i32::try_from) {
            Some(Ok(errno)) => Err(io::Error::from_raw_os_error(errno)),
            _ => Ok(()),
        }
    }

    fn read_number(&mut self) -> Option<u64> {
        let mut bytes = [0; size_of::<u64>()];
        self.0.read_exact(&mut bytes).ok()?;
        Some(u64::from_ne_bytes(bytes))
    }
}

/// A [`StartOrder`] as `execve` takes it. It serves every repetition that has the same order.
pub(super) struct ReadyProgram {
    pub executable: CString,
    pub argv: CStrings,
    pub env: CStrings,
    pub cpus: Option<libc::cpu_set_t>,
}

impl ReadyProgram {
    /// `None` if a text holds a NUL.
    pub(super) fn new(order: StartOrder) -> Option<Self> {
        Some(Self {
            executable: CString::new(order.executable.into_vec()).ok()?,
            argv: CStrings::of(order.argv.into_iter().map(OsString::from))?,
            env: CStrings::of(environment(order.env))?,
            cpus: order.cpus.as_deref().map(cpu_set),
        })
    }
}

#[expect(unsafe_code, reason = "the C library's set has no safe constructor")]
fn cpu_set(cpus: &[usize]) -> libc::cpu_set_t {
    // SAFETY: the set holds only bits.
    let mut set = unsafe { mem::zeroed() };
    for &cpu in cpus.iter().filter(|cpu| **cpu / 8 < CPU_SET_BYTES) {
        // SAFETY: the set has a bit for it.
        unsafe { libc::CPU_SET(cpu, &mut set) };
    }
    set
}

/// The time on the clock of `Instant`, in a form that another process can read.
fn monotonic_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default()
}

/// This process's environment with the `added` variables, each as `NAME=VALUE`.
fn environment(added: Variables) -> impl Iterator<Item = OsString> {
    let mut variables: BTreeMap<OsString, OsString> = env::vars_os().collect();
    for (name, value) in added {
        variables.insert(name.into(), value.into());
    }
    variables
        .into_iter()
        .map(|(name, value)| [name, value].join("=".as_ref()))
}

/// A list of strings as `execve` takes it.
pub(super) struct CStrings {
    _strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl CStrings {
    /// `None` if a text holds a NUL.
    fn of(texts: impl Iterator<Item = OsString>) -> Option<Self> {
        let strings = texts.map(|text| CString::new(text.into_vec()).ok());
        let strings: Vec<CString> = strings.collect::<Option<_>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr());
        Some(Self {
            pointers: pointers.chain([ptr::null()]).collect(),
            _strings: strings,
        })
    }

    pub(super) fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}
