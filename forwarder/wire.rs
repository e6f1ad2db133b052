//! What the forwarder and armbench say to each other. Both compile this file, and nothing in this
//! form is stored.
//!
//! armbench speaks through environment variables, and each process answers with one log:
//!
//! | Bytes | What they hold |
//! |---|---|
//! | [`HEADER`] | how much was logged |
//! | [`TAIL`] | the newest records |
//! | the rest | earlier tails, each appended when it was full |
//!
//! The header and the tail are mapped, so a record is safe as soon as it is written, even from
//! `_exit` or SIGKILL.
//!
//! A record is a series of fields and then [`END_OF_RECORD`]. A field is a [`Key`]'s tag and a
//! value of that key's [`FieldType`]. Numbers are LEB128, and a list or a text starts with its
//! length. The first field, [`Key::Call`], names an OpenCL function or one of the [`note`]s.
#![allow(dead_code, reason = "the writer and the reader each use a part")]

/// The environment variables that set the forwarder up.
pub(crate) mod variable {
    /// The folder for the logs. Without it, calls are only forwarded.
    pub(crate) const FOLDER: &str = "ARMBENCH_PROFILE_FOLDER";
    /// The real library's path, or the names to look for, with colons between.
    pub(crate) const LIBRARY: &str = "ARMBENCH_PROFILE_LIBRARY";
    /// `KERNEL:X,Y` words. `*` is every kernel, and `null` leaves the size to the driver.
    pub(crate) const LOCAL_SIZES: &str = "ARMBENCH_PROFILE_LWS";
    /// Set to log sources, kernel arguments and the other details of dvdt-prof.
    pub(crate) const DETAILS: &str = "ARMBENCH_PROFILE_DETAILS";
    /// `LIMIT NUMBER PATTERN FOLDER`: the most bytes to write, which dispatch of each kernel to
    /// capture (0 for all), the pattern for the kernels' names, and where to write.
    pub(crate) const CAPTURE: &str = "ARMBENCH_PROFILE_CAPTURE";
}

/// How the forwarder's own run path begins. armbench turns that entry into a dependency on the
/// driver, so that a program finds there whatever the forwarder does not define.
pub(crate) const DRIVER_SLOT: &str = "/armbench-driver-slot";

/// Extensions' functions that run recorded kernels. The forwarder exports them to say that it
/// happened, and armbench hides those that the driver lacks.
pub(crate) const REPLAYING_FUNCTIONS: [&str; 2] =
    ["clEnqueueCommandBufferKHR", "clEnqueueRecordingQCOM"];

/// The records that are not calls.
pub(crate) mod note {
    /// The real library was loaded, or could not be.
    pub(crate) const LOADED: &str = "loaded";
    /// Describes a device, when it gets its first queue.
    pub(crate) const DEVICE: &str = "device";
    /// Names a kernel, before its first dispatch.
    pub(crate) const KERNEL: &str = "kernel";
    /// A dispatch was captured, or could not be.
    pub(crate) const CAPTURE: &str = "capture";
    /// When an earlier command ran on the device, or why that is not known.
    pub(crate) const TIMES: &str = "times";
}

/// Starts a log. Its last byte is the version of the format.
pub(crate) const MAGIC: u64 = u64::from_le_bytes(*b"armbcl\x00\x02");
/// The header's size. It starts with three native `u64`: [`MAGIC`], the bytes logged, and the
/// error number that ended the logging, or 0.
pub(crate) const HEADER: usize = 64;
/// The tail's size. With the header it fills whole pages.
pub(crate) const TAIL: usize = (64 << 10) - HEADER;

/// Stands where the next field's tag would.
pub(crate) const END_OF_RECORD: u8 = 0;
/// In LEB128, this bit of a byte says that another follows. The other seven are the number's.
pub(crate) const MORE_BYTES: u8 = 0x80;

/// How a field's value is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FieldType {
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
    ($($(#[$doc:meta])* $key:ident $name:literal $field_type:ident,)*) => {
        /// Says what a field holds.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Key { $($(#[$doc])* $key),* }

        impl Key {
            const ALL: &[Self] = &[$(Self::$key),*];

            /// What the field is called in `opencl.jsonl`.
            pub(crate) fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$($name),*];
                NAMES[self as usize]
            }

            pub(crate) fn field_type(self) -> FieldType {
                const TYPES: &[FieldType] = &[$(FieldType::$field_type),*];
                TYPES[self as usize]
            }
        }
    };
}

// Where dvdt-prof has a name for a value, this is that name. A key's place here is its tag.
keys! {
    Call "call" Text,
    Errcode "errcode" Status,
    Thread "thread" Number,
    Start "start" Number,
    End "end" Number,
    /// A command's number in its process, which joins the call to its times.
    Command "command" Number,
    /// When a command was queued, submitted, started and ended.
    Profiling "profiling" Numbers,
    Problem "problem" Text,
    Name "name" Text,
    Queue "queue" Pointer,
    Kernel "kernel" Pointer,
    /// The global work offset.
    Gwo "gwo" Numbers,
    /// The global work size.
    Gws "gws" Numbers,
    /// The local work size that was used.
    Lws "lws" Numbers,
    /// The local work size that the program gave, where it was overridden.
    OwnLws "own_lws" Numbers,
    /// The index of a word in [`variable::LOCAL_SIZES`].
    Override "override" Number,
    /// Why that override was not used.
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
    /// The memory object that a new one is a view of.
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
    /// One string of a program's source. Repeated.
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
    /// The file name of a captured dispatch's script.
    Script "script" Text,
    /// 1 if this capture went into that script, and 0 if another process had written it first.
    Written "written" Number,
    /// A name that this capture defines in the script. Repeated.
    Defines "defines" Text,
    /// The data file of memory that the kernel only read. Repeated.
    Input "input" Text,
    /// How many pieces of memory the kernel changed.
    Outputs "outputs" Number,
}

impl Key {
    /// Tags start at 1, since 0 is [`END_OF_RECORD`].
    fn tag(self) -> u8 {
        self as u8 + 1
    }

    pub(crate) fn from_tag(tag: u8) -> Option<Self> {
        let index = usize::from(tag).checked_sub(1)?;
        Self::ALL.get(index).copied()
    }
}

/// Encodes one record at a time, in a buffer that it reuses.
#[derive(Debug, Default)]
pub(crate) struct RecordWriter(Vec<u8>);

impl RecordWriter {
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub(crate) fn number(&mut self, key: Key, number: impl Into<u64>) {
        self.0.push(key.tag());
        self.leb128(number.into());
    }

    #[inline]
    pub(crate) fn size(&mut self, key: Key, size: usize) {
        self.number(key, size as u64);
    }

    #[inline]
    pub(crate) fn handle(&mut self, key: Key, handle: impl Into<usize>) {
        self.size(key, handle.into());
    }

    pub(crate) fn pointer<T>(&mut self, key: Key, pointer: *const T) {
        self.size(key, pointer.addr());
    }

    pub(crate) fn status(&mut self, key: Key, status: i32) {
        self.number(key, status.cast_unsigned());
    }

    #[inline]
    pub(crate) fn numbers(&mut self, key: Key, numbers: &[u64]) {
        self.size(key, numbers.len());
        for &number in numbers {
            self.leb128(number);
        }
    }

    /// Sizes or handles.
    #[inline]
    pub(crate) fn list(&mut self, key: Key, items: &[impl Into<usize> + Copy]) {
        self.size(key, items.len());
        for &item in items {
            self.leb128(item.into() as u64);
        }
    }

    #[inline]
    pub(crate) fn bytes(&mut self, key: Key, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        self.size(key, bytes.len());
        self.0.extend_from_slice(bytes);
    }

    /// Ends the record, and returns all its bytes.
    pub(crate) fn end(&mut self) -> &[u8] {
        self.0.push(END_OF_RECORD);
        &self.0
    }

    #[inline]
    #[expect(
        clippy::cast_possible_truncation,
        reason = "each byte takes only the lowest bits"
    )]
    fn leb128(&mut self, mut number: u64) {
        while number >= u64::from(MORE_BYTES) {
            self.0.push(number as u8 | MORE_BYTES);
            number >>= 7;
        }
        self.0.push(number as u8);
    }
}
