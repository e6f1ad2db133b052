//! Makes kernels, and sets their arguments.

use super::answer::Answer;
use super::api::{
    CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
    CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_PROGRAM, CL_KERNEL_WORK_GROUP_SIZE,
    cl_int, cl_kernel, cl_kernel_arg_info, cl_kernel_exec_info, cl_mem, cl_program, cl_uint,
};
use super::memory::Memory;
use super::owned::Owned;
use super::program::{Program, ProgramCode, ProgramRecipe, c_string};
use super::sampler::Sampler;
use super::session::DeviceSession;
use super::status::check;
use crate::support::error::{Error, Result};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ptr::null;
use std::rc::Rc;

/// A kernel of a program, with the arguments that it has been given.
pub(crate) struct Kernel {
    pub(super) object: Owned<cl_kernel>,
    pub name: String,
    pub recipe: Option<Rc<ProgramRecipe>>,
    /// By their index. OpenCL does not keep a kernel's arguments alive, so this does.
    arguments: RefCell<BTreeMap<cl_uint, Argument>>,
}

/// A parameter, and the memory that it was given. The texts are empty if the driver keeps none.
pub(crate) struct MemoryParameter {
    pub name: String,
    /// Such as `float4*`.
    pub type_name: String,
    pub memory: Rc<Memory>,
}

/// A value for one of a kernel's parameters.
#[derive(Clone)]
pub(crate) enum Argument {
    Bytes(Vec<u8>),
    /// Local memory of this many bytes.
    Local(usize),
    /// A null pointer to global memory.
    Null,
    Memory(Rc<Memory>),
    Sampler(Rc<Sampler>),
}

impl From<&Rc<Memory>> for Argument {
    fn from(memory: &Rc<Memory>) -> Self {
        Self::Memory(memory.clone())
    }
}

impl PartialEq for Argument {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Local(a), Self::Local(b)) => a == b,
            (Self::Memory(a), Self::Memory(b)) => Rc::ptr_eq(a, b),
            (Self::Sampler(a), Self::Sampler(b)) => Rc::ptr_eq(a, b),
            (Self::Null, Self::Null) => true,
            _ => false,
        }
    }
}

impl Kernel {
    /// Whether both are surely built alike, and have the same arguments.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name
            && self.recipe.is_some()
            && self.recipe == other.recipe
            && self.arguments == other.arguments
    }

    /// The buffers and images among its arguments, each once. A view, such as a sub-buffer, is
    /// replaced by the memory beneath it.
    pub(crate) fn memory(&self) -> Vec<Rc<Memory>> {
        let mut roots: Vec<Rc<Memory>> = Vec::new();
        for argument in self.arguments.borrow().values() {
            if let Argument::Memory(memory) = argument {
                let root = memory.root();
                if !roots.iter().any(|listed| Rc::ptr_eq(listed, root)) {
                    roots.push(root.clone());
                }
            }
        }
        roots
    }
}

impl DeviceSession {
    pub(crate) fn create_kernel(&self, program: &Program, name: &str) -> Result<Kernel> {
        // SAFETY: `program` keeps its handle alive.
        let kernel = unsafe { self.create_kernel_in(program.object.handle(), name) }?;
        Ok(Kernel {
            recipe: program.recipe.clone(),
            ..kernel
        })
    }

    /// The same kernel with the same arguments, from its source built with other `options`.
    pub(crate) fn rebuild_kernel(&self, kernel: &Kernel, options: &str) -> Result<Kernel> {
        let Some(recipe) = &kernel.recipe else {
            return Err(Error::failed(format!(
                "{} is from a binary, so it has no build options",
                kernel.name
            )));
        };
        let program = self.build_program(ProgramCode::Source(&recipe.source), options)?;
        let rebuilt = self.create_kernel(&program, &kernel.name)?;
        self.copy_arguments(kernel, &rebuilt)?;
        Ok(rebuilt)
    }

    fn copy_arguments(&self, from: &Kernel, to: &Kernel) -> Result<()> {
        for (&index, argument) in from.arguments.borrow().iter() {
            self.bind(to, index, argument.clone())?;
        }
        Ok(())
    }

    /// The parameters that have been given a buffer or an image.
    pub(crate) fn memory_parameters(&self, kernel: &Kernel) -> Vec<MemoryParameter> {
        let mut parameters = Vec::new();
        for (&index, argument) in kernel.arguments.borrow().iter() {
            if let Argument::Memory(memory) = argument {
                parameters.push(MemoryParameter {
                    name: self.argument_info(kernel, index, CL_KERNEL_ARG_NAME).text(),
                    type_name: self
                        .argument_info(kernel, index, CL_KERNEL_ARG_TYPE_NAME)
                        .text(),
                    memory: memory.clone(),
                });
            }
        }
        parameters
    }

    fn argument_info(
        &self,
        kernel: &Kernel,
        index: cl_uint,
        param_name: cl_kernel_arg_info,
    ) -> Answer {
        let (cl, kernel) = (self.cl, kernel.object.handle());
        // SAFETY: the kernel is alive, and `Answer` gives the other arguments.
        Answer::of(|size, value, size_ret| unsafe {
            cl.clGetKernelArgInfo(kernel, index, param_name, size, value, size_ret)
        })
    }

    /// A new kernel with the same arguments. It does not use `clCloneKernel`, which drivers before
    /// OpenCL 2.1 lack.
    pub(crate) fn clone_kernel(&self, kernel: &Kernel) -> Result<Kernel> {
        let cl = self.cl;
        // SAFETY: the kernel is alive, and `Answer` gives the other arguments.
        let program = Answer::of(|size, value, size_ret| unsafe {
            cl.clGetKernelInfo(
                kernel.object.handle(),
                CL_KERNEL_PROGRAM,
                size,
                value,
                size_ret,
            )
        });
        // SAFETY: a kernel keeps its program alive, and a refused query gives a null handle.
        let copy = unsafe { self.create_kernel_in(cl_program(program.size()), &kernel.name) }?;
        self.copy_arguments(kernel, &copy)?;
        Ok(Kernel {
            recipe: kernel.recipe.clone(),
            ..copy
        })
    }

    /// # Safety
    /// `program` is null or alive.
    unsafe fn create_kernel_in(&self, program: cl_program, name: &str) -> Result<Kernel> {
        let c_name = c_string(name)?;
        // SAFETY: the caller vouches for the program, and the name is a C string.
        let object = unsafe {
            Owned::create(
                self.cl,
                &format!("make the kernel `{name}`"),
                |errcode_ret| {
                    self.cl
                        .clCreateKernel(program, c_name.as_ptr(), errcode_ret)
                },
            )
        }?;
        Ok(Kernel {
            object,
            name: name.into(),
            recipe: None,
            arguments: RefCell::default(),
        })
    }

    /// The most work-items that one work-group of this kernel can have, and at least 1.
    pub(crate) fn largest_group(&self, kernel: &Kernel) -> usize {
        let cl = self.cl;
        let kernel = kernel.object.handle();
        let device = self.device.handle;
        let param_name = CL_KERNEL_WORK_GROUP_SIZE;
        // SAFETY: the handles are alive, and `Answer` gives the other arguments.
        let answer = Answer::of(|size, value, size_ret| unsafe {
            cl.clGetKernelWorkGroupInfo(kernel, device, param_name, size, value, size_ret)
        });
        answer.size().max(1)
    }

    /// Sets the kernel's first arguments, in order.
    pub(crate) fn bind_all<const N: usize>(
        &self,
        kernel: &Kernel,
        arguments: [Argument; N],
    ) -> Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            self.bind(kernel, index, argument)?;
        }
        Ok(())
    }

    /// Sets the kernel's argument at `index`. The kernel then holds on to it, so that its memory or
    /// sampler stays alive, and so that a clone of the kernel can be given it too.
    pub(crate) fn bind(&self, kernel: &Kernel, index: cl_uint, argument: Argument) -> Result<()> {
        let status = match &argument {
            Argument::Bytes(bytes) => {
                self.check_takes_data(kernel, index, bytes)?;
                self.set_argument(kernel, index, bytes)
            }
            Argument::Local(size) => self.set_local_argument(kernel, index, *size),
            Argument::Null => self.set_argument(kernel, index, &[cl_mem::default()]),
            Argument::Memory(memory) => self.set_argument(kernel, index, &[memory.object.handle()]),
            Argument::Sampler(sampler) => self.set_argument(kernel, index, &[sampler.0.handle()]),
        }?;
        // The `?` above is for a library that lacks the function. `status` is the driver's answer.
        check(status, &format!("set argument {index} of {}", kernel.name))?;
        kernel.arguments.borrow_mut().insert(index, argument);
        Ok(())
    }

    /// Refuses plain data for a parameter that is memory or a sampler: the driver would take the
    /// bytes for a handle, and crash on them. Zeros are safe, since they are a null handle.
    fn check_takes_data(&self, kernel: &Kernel, index: cl_uint, bytes: &[u8]) -> Result<()> {
        let is_zero = bytes.iter().all(|&byte| byte == 0);
        if is_zero || !self.takes_handle(kernel, index) {
            return Ok(());
        }
        Err(Error::failed(format!(
            "argument {index} of {} is memory or a sampler, not plain data",
            kernel.name
        ))
        .help("make a buffer of it: buffer(DATA)"))
    }

    /// Whether the parameter at `index` is a buffer, an image or a sampler. It is taken not to be
    /// if the driver does not describe it.
    fn takes_handle(&self, kernel: &Kernel, index: cl_uint) -> bool {
        let info = |param_name| self.argument_info(kernel, index, param_name);
        let address_space = info(CL_KERNEL_ARG_ADDRESS_QUALIFIER).number();
        address_space == u64::from(CL_KERNEL_ARG_ADDRESS_GLOBAL)
            || address_space == u64::from(CL_KERNEL_ARG_ADDRESS_CONSTANT)
            || info(CL_KERNEL_ARG_TYPE_NAME).text() == "sampler_t"
    }

    fn set_argument<T>(&self, kernel: &Kernel, index: cl_uint, value: &[T]) -> Result<cl_int> {
        let cl = self.cl;
        let size = size_of_val(value);
        // SAFETY: the kernel is alive, and `value` has this size. `bind` keeps any object in it
        // alive, and refuses plain data where the driver says that it expects a handle.
        unsafe { cl.clSetKernelArg(kernel.object.handle(), index, size, value.as_ptr().cast()) }
    }

    fn set_local_argument(&self, kernel: &Kernel, index: cl_uint, size: usize) -> Result<cl_int> {
        // SAFETY: the kernel is alive, and there is no value to read.
        unsafe {
            self.cl
                .clSetKernelArg(kernel.object.handle(), index, size, null())
        }
    }

    /// Gives the driver one of the hints that `clSetKernelExecInfo` takes.
    pub(crate) fn hint(
        &self,
        kernel: &Kernel,
        name: cl_kernel_exec_info,
        value: &[u8],
    ) -> Result<()> {
        let cl = self.cl;
        // SAFETY: the kernel is alive, and `value` has this size.
        let status = unsafe {
            cl.clSetKernelExecInfo(
                kernel.object.handle(),
                name,
                value.len(),
                value.as_ptr().cast(),
            )
        }?;
        check(status, "give the hint")
    }
}
