//! What the forwarder and armbench say to each other. Both compile this file; nothing in this form is stored.
//!
//! Each process writes one log: a [`HEADER`], a [`TAIL`], then whole earlier tails. Header and tail are mapped,
//! so a record is safe as soon as it is written, even from `_exit` or SIGKILL.
//! A record is a series of keys, each with a value of its [`Kind`], and a zero. Numbers are LEB128.
#![allow(dead_code, reason = "the writer and the reader each use a part")]

/// The folder for the logs. Without it, calls are only forwarded.
pub(crate) const FOLDER: &str = "ARMBENCH_PROFILE_FOLDER";
/// The real library's path, or the names to look for, with colons between.
pub(crate) const LIBRARY: &str = "ARMBENCH_PROFILE_LIBRARY";
/// `KERNEL:X,Y` words. `*` is every kernel, and `null` leaves the size to the driver.
pub(crate) const LOCAL_SIZES: &str = "ARMBENCH_PROFILE_LWS";
/// Set to log sources, kernel arguments and the other details of dvdt-prof.
pub(crate) const DETAILS: &str = "ARMBENCH_PROFILE_DETAILS";

/// The size limit, the number of the dispatch or 0 for all, the pattern and the folder, with spaces between.
pub(crate) const CAPTURE_REQUEST: &str = "ARMBENCH_PROFILE_CAPTURE";

/// Changes with the format.
pub(crate) const MAGIC: u64 = u64::from_le_bytes(*b"armbcl\x00\x01");
/// Three native `u64`: [`MAGIC`], the bytes logged, and the error number that ended the logging.
pub(crate) const HEADER: usize = 64;
pub(crate) const TAIL: usize = (64 << 10) - HEADER;

/// Records that are no calls.
pub(crate) const LOADED: &str = "loaded";
pub(crate) const DEVICE: &str = "device";
pub(crate) const KERNEL: &str = "kernel";
pub(crate) const CAPTURE: &str = "capture";
pub(crate) const TIMES: &str = "times";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    /// An OpenCL status, as the bits of an `i32`.
    Status,
    Pointer,
    Numbers,
    Pointers,
    Text,
    Bytes,
}

macro_rules! keys {
    ($($key:ident $name:literal $kind:ident,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Key { $($key),* }

        /// By a key's number, which is logged plus one.
        pub(crate) const KEYS: &[(Key, &str, Kind)] = &[$((Key::$key, $name, Kind::$kind)),*];
    };
}

// Where dvdt-prof has a name for a value, this is that name.
keys! {
    Call "call" Text,
    Errcode "errcode" Status,
    Thread "thread" Number,
    Start "start" Number,
    End "end" Number,
    Command "command" Number,
    Profiling "profiling" Numbers,
    Problem "problem" Text,
    Name "name" Text,
    Queue "queue" Pointer,
    Kernel "kernel" Pointer,
    Gwo "gwo" Numbers,
    Gws "gws" Numbers,
    Lws "lws" Numbers,
    OwnLws "own_lws" Numbers,
    Override "override" Number,
    Refused "refused" Status,
    Program "program" Pointer,
    Programs "programs" Pointers,
    Options "options" Text,
    Context "context" Pointer,
    Device "device" Pointer,
    Properties "properties" Number,
    Buffer "buffer" Pointer,
    Blocking "blocking" Number,
    Offset "offset" Number,
    Size "size" Number,
    Flags "flags" Number,
    MemoryType "memory_type" Number,
    Over "over" Pointer,
    Library "library" Text,
    Platform "platform" Text,
    Type "type" Number,
    Version "version" Text,
    Driver "driver" Text,
    Extensions "extensions" Text,
    NonUniform "non_uniform" Number,
    Ptr "ptr" Pointer,
    HostPtr "host_ptr" Pointer,
    ErrcodeRet "errcode_ret" Pointer,
    EventWaitList "event_wait_list" Pointers,
    Event "event" Pointer,
    DeviceList "device_list" Pointers,
    PfnNotify "pfn_notify" Pointer,
    UserData "user_data" Pointer,
    Count "count" Number,
    Strings "strings" Pointer,
    Lengths "lengths" Pointer,
    Source "source" Text,
    Binaries "binaries" Pointer,
    BinaryStatus "binary_status" Pointer,
    NumKernels "num_kernels" Number,
    Kernels "kernels" Pointers,
    NumKernelsRetPtr "num_kernels_ret_ptr" Pointer,
    NumKernelsRet "num_kernels_ret" Number,
    ArgIndex "arg_index" Number,
    ArgSize "arg_size" Number,
    ArgValuePtr "arg_value_ptr" Pointer,
    ArgValue "arg_value" Bytes,
}

/// One record being written.
#[derive(Debug, Default)]
pub(crate) struct Record(pub Vec<u8>);

impl Record {
    #[inline]
    fn push(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    #[inline]
    pub(crate) fn number(&mut self, key: Key, number: u64) -> &mut Self {
        self.0.push(key as u8 + 1);
        self.push(number);
        self
    }

    pub(crate) fn word(&mut self, key: Key, word: usize) -> &mut Self {
        self.number(key, word as u64)
    }

    pub(crate) fn status(&mut self, key: Key, status: i32) -> &mut Self {
        self.number(key, u64::from(status as u32))
    }

    pub(crate) fn numbers(
        &mut self,
        key: Key,
        numbers: impl ExactSizeIterator<Item = u64>,
    ) -> &mut Self {
        self.word(key, numbers.len());
        numbers.for_each(|number| self.push(number));
        self
    }

    pub(crate) fn words(&mut self, key: Key, words: &[usize]) -> &mut Self {
        self.numbers(key, words.iter().map(|word| *word as u64))
    }

    pub(crate) fn bytes(&mut self, key: Key, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.word(key, bytes.as_ref().len());
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    pub(crate) fn end(&mut self) -> &[u8] {
        self.0.push(0);
        &self.0
    }
}
