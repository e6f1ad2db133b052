//! The watchdog's loop over the usual orders, and a new process's steps up to its exec.
//!
//! A new process shares the watchdog's memory until its exec, which is much quicker than a copy. But
//! the kernel then counts all that is resident as the program's. Any code that has run stays resident
//! with up to 2 MiB around it, so the loop gives up all code first, and then calls only the C library.
#![expect(unsafe_code, reason = "it calls nothing but the C library")]

use super::orders::{Header, NO_GROUP, START, WATCH};
use super::own_memory::{OwnMemory, RESET_PEAK};
use crate::process::sibling::{
    BIRTH_NEWS_BYTES, BirthNews, CPU_SET_BYTES, ReadyProgram, START_FILE_COUNT,
};
use std::ffi::{c_char, c_int, c_void};
use std::ops::Range;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::{io, mem};

/// The exit code of a process that could not become the program.
const EXEC_FAILED: i32 = 127;
const STACK_BYTES: usize = 64 << 10;
const HEADER_BYTES: usize = size_of::<Header>();
const WHOLE_HEADER: isize = HEADER_BYTES.cast_signed();
const NO_FILE: RawFd = -1;

/// The new process is armbench's child, and the watchdog waits until it has made its exec.
const AS_SIBLING: c_int = libc::CLONE_PARENT | libc::CLONE_VFORK | libc::SIGCHLD;

/// Carries out the orders to start `program` and to watch a group, and keeps `group` up to date.
/// Returns the first order of another kind, or `None` when armbench has gone.
///
/// This process must have a single thread. With no `memory`, each new process gets a copy, which
/// leaves out the code.
pub(super) fn follow_orders(
    socket: &UnixStream,
    program: Option<&ReadyProgram>,
    memory: Option<&OwnMemory>,
    group: &mut i32,
) -> Option<Header> {
    // The type gives the alignment that a stack needs.
    let mut stack: Vec<u128> = Vec::with_capacity(STACK_BYTES / size_of::<u128>());
    let memory = memory.filter(|_| program.is_some());
    let mut inner_loop = InnerLoop {
        socket: socket.as_raw_fd(),
        code_and_constants: memory.map_or(&[], |memory| &memory.code_and_constants),
        clear_refs: memory.map_or(NO_FILE, |memory| memory.clear_refs.as_raw_fd()),
        stack_top: stack.spare_capacity_mut().as_mut_ptr_range().end.cast(),
        handover: program.map(Handover::of),
        group,
    };
    // SAFETY: the stack and the program outlive the call.
    unsafe { inner_loop.run() }
}

/// All that the loop needs, in the C library's terms.
struct InnerLoop<'a> {
    socket: RawFd,
    code_and_constants: &'a [Range<usize>],
    clear_refs: RawFd,
    /// What a new process runs on until its exec.
    stack_top: *mut c_void,
    handover: Option<Handover>,
    group: &'a mut i32,
}

/// The files that come with an order to start.
#[repr(C)]
struct Attachment {
    header: libc::cmsghdr,
    files: [RawFd; START_FILE_COUNT],
}

impl InnerLoop<'_> {
    #[allow(
        clippy::cast_possible_truncation,
        reason = "the size is small, and its type depends on the C library"
    )]
    unsafe fn run(&mut self) -> Option<Header> {
        let mut header = Header::default();
        let mut part = libc::iovec {
            iov_base: (&raw mut header).cast(),
            iov_len: HEADER_BYTES,
        };
        // SAFETY: both structures hold only integers and pointers.
        let (mut attachment, mut message): (Attachment, libc::msghdr) = unsafe { mem::zeroed() };
        message.msg_iov = &raw mut part;
        message.msg_iovlen = 1;
        message.msg_control = (&raw mut attachment).cast();

        let sharing = if self.shrink() { libc::CLONE_VM } else { 0 };
        loop {
            attachment.files = [NO_FILE; START_FILE_COUNT];
            message.msg_controllen = const { size_of::<Attachment>() } as _;
            let flags = libc::MSG_CMSG_CLOEXEC | libc::MSG_WAITALL;
            // SAFETY: the message leads to the variables above, with their sizes.
            if unsafe { libc::recvmsg(self.socket, &raw mut message, flags) } != WHOLE_HEADER {
                return None;
            }
            *self.group = match header {
                // SAFETY: the caller vouches for the stack and the program.
                [START, _] => unsafe { self.start(attachment.files, AS_SIBLING | sharing) },
                [WATCH, group] => group,
                _ => return Some(header),
            };
        }
    }

    /// Gives up the pages of code and constants, and has the kernel forget that it had them. Those
    /// that are needed again come back from the page cache. Returns whether that worked.
    fn shrink(&self) -> bool {
        let mut mappings = self.code_and_constants;
        while let [Range { start, end }, rest @ ..] = mappings {
            // SAFETY: every page there is the same as its file's, so what is read does not change.
            unsafe { libc::madvise(*start as *mut c_void, *end - *start, libc::MADV_DONTNEED) };
            mappings = rest;
        }
        let order = RESET_PEAK;
        // SAFETY: the pointer leads to one byte.
        unsafe { libc::write(self.clear_refs, (&raw const order).cast(), 1) == 1 }
    }

    /// Starts the program, and returns its group once it has made its exec. Closes the `files`.
    unsafe fn start(&mut self, files: [RawFd; START_FILE_COUNT], clone_flags: c_int) -> i32 {
        let [folder, stdin, stdout, stderr, news] = files;
        let mut pid = NO_GROUP;
        // SAFETY: with CLONE_VFORK, this process does nothing until the new one has made its exec or
        // ended, so that has the stack and the handover to itself. Nothing else owns the files.
        unsafe {
            if let Some(handover) = &mut self.handover
                && news != NO_FILE
            {
                handover.files = files;
                let handover = (&raw mut *handover).cast();
                pid = libc::clone(new_process, self.stack_top, clone_flags, handover);
            }
            libc::close(folder);
            libc::close(stdin);
            libc::close(stdout);
            libc::close(stderr);
            libc::close(news);
        }
        if pid > 0 { pid } else { NO_GROUP }
    }
}

/// All that a new process does. It returns the exit code if that could not become the program.
extern "C" fn new_process(handover: *mut c_void) -> c_int {
    // SAFETY: it is the handover of `InnerLoop::start`, whose program outlives this call.
    let handover = unsafe { &mut *handover.cast::<Handover>() };
    // SAFETY: that program's strings are whole, and both of its lists end with a null pointer.
    unsafe { handover.become_program() };

    let errno = io::Error::last_os_error().raw_os_error();
    let errno = i64::from(errno.unwrap_or(libc::EINVAL));
    let [.., news] = handover.files;
    // SAFETY: the pointer leads to as many bytes as are written.
    unsafe { libc::write(news, (&raw const errno).cast(), size_of_val(&errno)) };
    EXEC_FAILED
}

/// All that the new process needs.
struct Handover {
    executable: *const c_char,
    argv: *const *const c_char,
    env: *const *const c_char,
    files: [RawFd; START_FILE_COUNT],
    cpus: Option<libc::cpu_set_t>,
    /// Room for the answers to its questions.
    usage: libc::rusage,
    time: libc::timespec,
}

impl Handover {
    fn of(program: &ReadyProgram) -> Self {
        Self {
            executable: program.executable.as_ptr(),
            argv: program.argv.as_ptr(),
            env: program.env.as_ptr(),
            files: [NO_FILE; START_FILE_COUNT],
            cpus: program.cpus,
            // SAFETY: the structure holds only integers.
            usage: unsafe { mem::zeroed() },
            // SAFETY: so does this one.
            time: unsafe { mem::zeroed() },
        }
    }

    /// Takes the program's group, folder, streams and CPUs, tells of its start, and makes the exec.
    /// It returns only if one of these fails.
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
