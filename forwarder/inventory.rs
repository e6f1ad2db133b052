//! The program's objects, as the hooks note them for a capture that may come.

use crate::api::{
    Handle, cl_command_queue, cl_event, cl_kernel, cl_kernel_exec_info, cl_mem, cl_sampler, cl_uint,
};
use std::collections::{BTreeMap, BTreeSet};

/// Tells an object from all others, which its handle cannot do, since handles are reused.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Serial(u64);

/// What a kernel's argument was set to.
#[derive(Clone)]
pub(crate) enum Argument {
    /// Plain data, or the handle of a memory object or a sampler.
    Bytes(Vec<u8>),
    /// A size with no value: local memory, or a null pointer.
    Empty { size: usize },
    /// A pointer into shared virtual memory.
    Svm { address: usize },
}

/// What the program has set on a kernel.
#[derive(Default, Clone)]
pub(crate) struct KernelSetup {
    pub serial: Serial,
    pub arguments: BTreeMap<cl_uint, Argument>,
    pub hints: BTreeMap<cl_kernel_exec_info, Vec<u8>>,
}

/// One allocation of shared virtual memory.
#[derive(Clone, Copy)]
pub(crate) struct SvmAllocation {
    pub serial: Serial,
    pub address: usize,
    pub size: usize,
}

/// The objects that the program has made. Releases are not followed: an object stays here until
/// its handle is reused.
#[derive(Default)]
pub(crate) struct Inventory {
    /// Each is retained, so that it can be finished.
    pub queues: Vec<cl_command_queue>,
    /// The user events whose status is not set yet.
    pub open_user_events: BTreeSet<cl_event>,
    kernels: BTreeMap<cl_kernel, KernelSetup>,
    memory: BTreeMap<cl_mem, Serial>,
    samplers: BTreeSet<cl_sampler>,
    svm_by_address: BTreeMap<usize, SvmAllocation>,
    serials: u64,
}

impl Inventory {
    /// Notes a new kernel. If it is a clone, it starts with the setup of its `original`.
    pub(crate) fn add_kernel(&mut self, kernel: cl_kernel, original: Option<cl_kernel>) {
        let mut setup = original.map_or_else(KernelSetup::default, |from| self.setup_of(from));
        setup.serial = self.next_serial();
        self.kernels.insert(kernel, setup);
    }

    pub(crate) fn set_argument(&mut self, kernel: cl_kernel, index: cl_uint, argument: Argument) {
        let setup = self.kernels.entry(kernel).or_default();
        setup.arguments.insert(index, argument);
    }

    pub(crate) fn set_hint(&mut self, kernel: cl_kernel, name: cl_kernel_exec_info, value: &[u8]) {
        let setup = self.kernels.entry(kernel).or_default();
        setup.hints.insert(name, value.to_vec());
    }

    pub(crate) fn setup_of(&self, kernel: cl_kernel) -> KernelSetup {
        self.kernels.get(&kernel).cloned().unwrap_or_default()
    }

    pub(crate) fn add_memory(&mut self, memory: cl_mem) {
        if !memory.is_null() {
            let serial = self.next_serial();
            self.memory.insert(memory, serial);
        }
    }

    /// The serial of the latest memory object with this handle, or `None` if the program made none.
    pub(crate) fn serial_of(&self, memory: cl_mem) -> Option<Serial> {
        self.memory.get(&memory).copied()
    }

    pub(crate) fn add_sampler(&mut self, sampler: cl_sampler) {
        if !sampler.is_null() {
            // It may have the handle of a memory object that was released.
            self.memory.remove(&cl_mem(sampler.address()));
            self.samplers.insert(sampler);
        }
    }

    pub(crate) fn has_sampler(&self, sampler: cl_sampler) -> bool {
        self.samplers.contains(&sampler)
    }

    pub(crate) fn add_svm(&mut self, address: usize, size: usize) {
        let allocation = SvmAllocation {
            serial: self.next_serial(),
            address,
            size,
        };
        self.svm_by_address.insert(address, allocation);
    }

    pub(crate) fn svm_containing(&self, address: usize) -> Option<SvmAllocation> {
        let (_, nearest) = self.svm_by_address.range(..=address).next_back()?;
        (address - nearest.address < nearest.size).then_some(*nearest)
    }

    fn next_serial(&mut self) -> Serial {
        self.serials += 1;
        Serial(self.serials)
    }
}
