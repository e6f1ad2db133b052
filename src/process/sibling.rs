//! Starts a program from the watchdog's process, as a child of armbench's.
//!
//! The kernel counts a process's peak memory from its fork, and not from its exec. So a program that
//! armbench forked would seem at least as large as armbench. The watchdog is small, and stays so.

use crate::support::values::Variables;
use rustix::fs::{Mode, OFlags};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::{CString, OsString, c_char};
use std::fs::File;
use std::io::{self, BufReader, PipeReader, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, mem, ptr};

/// The exit code of a process that could not become the program.
const EXEC_FAILED: i32 = 127;

/// A new process's pid, its size in KiB, and the seconds and nanoseconds of the monotonic clock.
type BirthNews = [i64; 4];
const BIRTH_NEWS_BYTES: usize = size_of::<BirthNews>();
const CPU_SET_BYTES: usize = size_of::<libc::cpu_set_t>();

/// The program that the watchdog is to start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StartOrder {
    pub executable: OsString,
    pub argv: Vec<String>,
    /// Added to the watchdog's environment, which is armbench's.
    pub env: Variables,
    pub cpus: Option<Vec<usize>>,
}

/// The open files that go with a [`StartOrder`].
pub(super) struct StartFiles {
    folder: OwnedFd,
    stdin: OwnedFd,
    stdout: OwnedFd,
    stderr: OwnedFd,
    /// The new process writes its [`BirthNews`] here, and then why its exec failed, if it did.
    news: OwnedFd,
}

impl StartFiles {
    pub(super) const COUNT: usize = 5;

    /// `outputs` are the program's stdout and stderr.
    pub(super) fn open(
        folder: &Path,
        reads_stdin: bool,
        outputs: [&OwnedFd; 2],
    ) -> io::Result<(Self, StartNews)> {
        let stdin = if reads_stdin {
            io::stdin().as_fd().try_clone_to_owned()?
        } else {
            File::open("/dev/null")?.into()
        };
        let only_to_enter = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let (news_reader, news_writer) = io::pipe()?;
        let files = Self {
            folder: rustix::fs::open(folder, only_to_enter, Mode::empty())?,
            stdin,
            stdout: outputs[0].try_clone()?,
            stderr: outputs[1].try_clone()?,
            news: news_writer.into(),
        };
        Ok((
            files,
            StartNews(BufReader::with_capacity(BIRTH_NEWS_BYTES, news_reader)),
        ))
    }

    pub(super) fn as_list(&self) -> [BorrowedFd<'_>; Self::COUNT] {
        [
            &self.folder,
            &self.stdin,
            &self.stdout,
            &self.stderr,
            &self.news,
        ]
        .map(AsFd::as_fd)
    }

    pub(super) fn from_list(list: Vec<OwnedFd>) -> Option<Self> {
        let [folder, stdin, stdout, stderr, news] = list.try_into().ok()?;
        Some(Self {
            folder,
            stdin,
            stdout,
            stderr,
            news,
        })
    }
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
    executable: CString,
    argv: CStrings,
    env: CStrings,
    cpus: Option<libc::cpu_set_t>,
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

/// Starts the program as a child of this process's parent, and returns its pid once it has made its
/// exec. This process must have a single thread.
#[expect(unsafe_code, reason = "std can neither fork nor choose the parent")]
pub(super) fn start(program: &ReadyProgram, files: &StartFiles) -> Option<i32> {
    let mut handover = Handover {
        executable: program.executable.as_ptr(),
        argv: program.argv.as_ptr(),
        env: program.env.as_ptr(),
        files: files.as_list().map(|file| file.as_raw_fd()),
        cpus: program.cpus,
        // SAFETY: the structure holds only integers.
        usage: unsafe { mem::zeroed() },
        // SAFETY: so does this one.
        time: unsafe { mem::zeroed() },
    };

    // Without CLONE_VM, CLONE_VFORK only makes this process wait for the exec.
    let flags = libc::CLONE_PARENT | libc::CLONE_VFORK | libc::SIGCHLD;
    let unused = ptr::null_mut::<u8>();
    // SAFETY: as after a fork, the child has a copy of all memory, and no other thread held a lock.
    let pid = unsafe { libc::syscall(libc::SYS_clone, flags, unused, unused, unused, unused) };
    if pid != 0 {
        return i32::try_from(pid).ok().filter(|pid| *pid > 0);
    }

    // SAFETY: the strings outlive the call, and both lists end with a null pointer.
    unsafe { handover.become_program() };
    let errno = io::Error::last_os_error().raw_os_error();
    let errno = i64::from(errno.unwrap_or(libc::EINVAL));
    let _ = rustix::io::write(&files.news, &errno.to_ne_bytes());
    signal_hook::low_level::exit(EXEC_FAILED)
}

/// All that the new process needs, in the C library's terms. Each page of Rust's own code that it
/// ran would add to the program's peak memory.
struct Handover {
    executable: *const c_char,
    argv: *const *const c_char,
    env: *const *const c_char,
    files: [RawFd; StartFiles::COUNT],
    cpus: Option<libc::cpu_set_t>,
    /// Room for the answers to its questions.
    usage: libc::rusage,
    time: libc::timespec,
}

impl Handover {
    /// Takes the program's group, folder, streams and CPUs, tells of its start, and makes the exec.
    /// It returns only if one of these fails.
    #[expect(unsafe_code, reason = "it calls nothing but the C library")]
    #[allow(
        clippy::useless_conversion,
        reason = "the types depend on the word size"
    )]
    unsafe fn become_program(&mut self) {
        let [folder, stdin, stdout, stderr, news] = self.files;
        // SAFETY: the caller vouches for the strings, and all other pointers lead to fields of the
        // types and sizes that the calls want.
        unsafe {
            // Rust's runtime has changed this from the default.
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            let is_placed = libc::setpgid(0, 0) == 0
                && libc::fchdir(folder) == 0
                && libc::dup2(stdin, libc::STDIN_FILENO) >= 0
                && libc::dup2(stdout, libc::STDOUT_FILENO) >= 0
                && libc::dup2(stderr, libc::STDERR_FILENO) >= 0
                && match &self.cpus {
                    Some(cpus) => libc::sched_setaffinity(0, CPU_SET_BYTES, cpus) == 0,
                    None => true,
                };

            libc::getrusage(libc::RUSAGE_SELF, &raw mut self.usage);
            libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut self.time);
            let birth: BirthNews = [
                // bionic, and glibc before 2.25, would give the pid that they cached before the clone.
                i64::from(libc::syscall(libc::SYS_getpid)),
                i64::from(self.usage.ru_maxrss),
                i64::from(self.time.tv_sec),
                i64::from(self.time.tv_nsec),
            ];
            libc::write(news, (&raw const birth).cast(), BIRTH_NEWS_BYTES);
            if is_placed {
                libc::execve(self.executable, self.argv, self.env);
            }
        }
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
struct CStrings {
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

    fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}
