//! Turns profiling on in every queue, without the program seeing it.

use crate::api::{
    CL_DEVICE_EXTENSIONS, CL_DEVICE_NAME, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
    CL_DEVICE_PLATFORM, CL_DEVICE_TYPE, CL_DEVICE_VERSION, CL_DRIVER_VERSION,
    CL_EVENT_COMMAND_QUEUE, CL_FALSE, CL_PLATFORM_NAME, CL_PROFILING_INFO_NOT_AVAILABLE,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROPERTIES,
    CL_QUEUE_PROPERTIES_ARRAY, CL_SUCCESS, Handle, cl_bool, cl_command_queue,
    cl_command_queue_info, cl_command_queue_properties, cl_context, cl_device_id, cl_device_type,
    cl_event, cl_int, cl_platform_id, cl_profiling_info, cl_queue_properties, size_t,
};
use crate::info::Object;
use crate::settings::SETTINGS;
use crate::span::{self, Creation};
use crate::state::{self, Queue};
use crate::wire::{Key, note};
use crate::{pointers, real};
use std::ffi::c_void;

/// The queue that a program asks for.
struct QueueRequest {
    function: &'static str,
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
    /// The bytes of its property list, if the function takes one.
    own_properties: Option<Vec<u8>>,
    errcode_ret: *mut cl_int,
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateCommandQueue(
    context: cl_context,
    device: cl_device_id,
    properties: cl_command_queue_properties,
    errcode_ret: *mut cl_int,
) -> cl_command_queue {
    let request = QueueRequest {
        function: "clCreateCommandQueue",
        context,
        device,
        flags: properties,
        own_properties: None,
        errcode_ret,
    };
    // SAFETY: the arguments are the program's, but for one more flag.
    unsafe {
        request.fulfil(
            properties | CL_QUEUE_PROFILING_ENABLE,
            properties,
            |properties, errcode_ret| {
                real::clCreateCommandQueue(context, device, properties, errcode_ret)
            },
        )
    }
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateCommandQueueWithProperties(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_queue_properties,
    errcode_ret: *mut cl_int,
) -> cl_command_queue {
    // SAFETY: it is null or a property list, which the driver has to read too.
    let own_list = unsafe { property_list(properties) };
    let request = QueueRequest {
        function: "clCreateCommandQueueWithProperties",
        context,
        device,
        flags: flags_index(own_list).map_or(0, |index| own_list[index]),
        own_properties: Some(
            own_list
                .iter()
                .flat_map(|word| word.to_ne_bytes())
                .collect(),
        ),
        errcode_ret,
    };
    let profiling_list = with_profiling(own_list);
    // SAFETY: the arguments are the program's, but for a list of ours that outlives the call.
    unsafe {
        request.fulfil(
            profiling_list.as_ptr(),
            properties,
            |properties, errcode_ret| {
                real::clCreateCommandQueueWithProperties(context, device, properties, errcode_ret)
            },
        )
    }
}

/// A list of names and values with the 0 that ends it, or nothing for a null pointer.
///
/// # Safety
/// `start` is null or such a list, for as long as the result is used.
unsafe fn property_list<'a>(start: *const cl_queue_properties) -> &'a [cl_queue_properties] {
    if start.is_null() {
        return &[];
    }
    let mut end = 0;
    // SAFETY: every name but 0 is followed by a value and another name.
    while unsafe { *start.add(end) } != 0 {
        end += 2;
    }
    // SAFETY: the list reaches as far as its 0.
    unsafe { pointers::slice(start, end + 1) }
}

/// Where `list` has the value of `CL_QUEUE_PROPERTIES`.
fn flags_index(list: &[cl_queue_properties]) -> Option<usize> {
    let mut pairs = list.chunks_exact(2);
    let pair_index = pairs.position(|pair| pair[0] == CL_QUEUE_PROPERTIES.into())?;
    Some(2 * pair_index + 1)
}

fn with_profiling(own_list: &[cl_queue_properties]) -> Vec<cl_queue_properties> {
    let mut list = own_list.to_vec();
    if let Some(index) = flags_index(&list) {
        list[index] |= CL_QUEUE_PROFILING_ENABLE;
    } else {
        // The new pair goes before the 0 at the end.
        list.pop();
        list.extend([CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE, 0]);
    }
    list
}

impl QueueRequest {
    /// Makes a queue that profiles. If the driver refuses that, the program gets just what it
    /// asked for. `create` takes one of the two forms of the properties, and `errcode_ret`.
    ///
    /// # Safety
    /// The request holds the program's arguments, and `create` makes a queue from them.
    unsafe fn fulfil<P>(
        mut self,
        profiling_properties: P,
        own_properties: P,
        create: impl Fn(P, *mut cl_int) -> cl_command_queue,
    ) -> cl_command_queue {
        // SAFETY: `errcode_ret` is the program's.
        let attempt = |properties| unsafe {
            span::timed_creation(self.errcode_ret, |errcode_ret| {
                create(properties, errcode_ret)
            })
        };
        let mut creation = attempt(profiling_properties);
        let mut hides_profiling = self.flags & CL_QUEUE_PROFILING_ENABLE == 0;
        if hides_profiling && creation.object.is_null() {
            creation = attempt(own_properties);
            hides_profiling = false;
        }

        let queue = Queue {
            is_in_order: self.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            hides_profiling,
            own_properties: self.own_properties.take(),
        };
        state::lock().queues.insert(creation.object, queue);
        if !creation.object.is_null() {
            // SAFETY: the driver has just made this queue, on this device.
            unsafe {
                retain_for_capture(Object::new(creation.object));
                describe_once(Object::new(self.device));
            }
        }
        self.log(creation);
        creation.object
    }

    fn log(&self, creation: Creation<cl_command_queue>) {
        state::lock().log_call(self.function, creation.span, |record| {
            record.handle(Key::Context, self.context);
            record.handle(Key::Device, self.device);
            record.number(Key::Properties, self.flags);
            record.pointer(Key::ErrcodeRet, self.errcode_ret);
            record.handle(Key::Queue, creation.object);
        });
    }
}

/// Keeps the queue alive for good if anything is to be captured, since a capture waits for every
/// queue.
fn retain_for_capture(queue: Object<cl_command_queue>) {
    if SETTINGS.capture.is_some() {
        // SAFETY: an `Object`'s handle may be given to the driver.
        unsafe { real::clRetainCommandQueue(queue.handle()) };
        state::lock().inventory.queues.push(queue.handle());
    }
}

/// Logs what a device is, unless that has happened.
fn describe_once(device: Object<cl_device_id>) {
    if state::lock().described_devices.contains(&device.handle()) {
        return;
    }
    let name = device.text(CL_DEVICE_NAME);
    let driver = device.text(CL_DRIVER_VERSION);
    let version = device.text(CL_DEVICE_VERSION);
    let extensions = device.text(CL_DEVICE_EXTENSIONS);
    let platform = platform_name(device).unwrap_or_default();
    let device_type: Option<cl_device_type> = device.info(CL_DEVICE_TYPE);
    let non_uniform: Option<cl_bool> = device.info(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);

    let mut state = state::lock();
    state.described_devices.push(device.handle());
    state.log_record(note::DEVICE, |record| {
        record.handle(Key::Device, device.handle());
        record.bytes(Key::Platform, platform);
        record.number(Key::Type, device_type.unwrap_or(0));
        record.number(Key::NonUniform, non_uniform.unwrap_or(CL_FALSE));
        record.bytes(Key::Name, name);
        record.bytes(Key::Driver, driver);
        record.bytes(Key::Version, version);
        record.bytes(Key::Extensions, extensions);
    });
}

fn platform_name(device: Object<cl_device_id>) -> Option<Vec<u8>> {
    let platform: cl_platform_id = device.info(CL_DEVICE_PLATFORM)?;
    // SAFETY: the driver gave this handle, and platforms are never released.
    let platform = unsafe { Object::new(platform) };
    Some(platform.text(CL_PLATFORM_NAME))
}

/// Gives the properties that the program asked for, and not those that the queue has.
///
/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clGetCommandQueueInfo(
    command_queue: cl_command_queue,
    param_name: cl_command_queue_info,
    param_value_size: size_t,
    param_value: *mut c_void,
    param_value_size_ret: *mut size_t,
) -> cl_int {
    let hiding_queue = state::lock().queue_hiding_profiling(command_queue).cloned();
    if param_name == CL_QUEUE_PROPERTIES_ARRAY
        && let Some(Queue { own_properties: Some(own), .. }) = &hiding_queue
        // SAFETY: the program is giving this handle to the driver.
        && tells_properties_array(unsafe { Object::new(command_queue) })
    {
        // SAFETY: the last three arguments are the program's.
        return unsafe {
            pointers::answer_query(own, param_value_size, param_value, param_value_size_ret)
        };
    }

    // SAFETY: the arguments are the program's.
    let status = unsafe {
        real::clGetCommandQueueInfo(
            command_queue,
            param_name,
            param_value_size,
            param_value,
            param_value_size_ret,
        )
    };
    let has_answer = status == CL_SUCCESS && !param_value.is_null();
    if param_name == CL_QUEUE_PROPERTIES && has_answer && hiding_queue.is_some() {
        let flags = param_value.cast::<cl_command_queue_properties>();
        // SAFETY: the driver has just written the flags there.
        unsafe { flags.write_unaligned(flags.read_unaligned() & !CL_QUEUE_PROFILING_ENABLE) };
    }
    status
}

/// Whether the driver answers `CL_QUEUE_PROPERTIES_ARRAY`. One from before OpenCL 3.0 refuses it,
/// and the program must then get that refusal.
fn tells_properties_array(queue: Object<cl_command_queue>) -> bool {
    let mut size = 0;
    let no_value = std::ptr::null_mut();
    // SAFETY: the handle is an `Object`'s, and only the size is asked for.
    let status = unsafe {
        real::clGetCommandQueueInfo(
            queue.handle(),
            CL_QUEUE_PROPERTIES_ARRAY,
            0,
            no_value,
            &raw mut size,
        )
    };
    status == CL_SUCCESS
}

/// Refuses where the driver would have, had we not turned profiling on.
///
/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clGetEventProfilingInfo(
    event: cl_event,
    param_name: cl_profiling_info,
    param_value_size: size_t,
    param_value: *mut c_void,
    param_value_size_ret: *mut size_t,
) -> cl_int {
    // SAFETY: the program is giving this handle to the driver.
    let queue = unsafe { Object::new(event) }.info(CL_EVENT_COMMAND_QUEUE);
    if queue.is_some_and(|queue| state::lock().queue_hiding_profiling(queue).is_some()) {
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    }
    // SAFETY: the arguments are the program's.
    unsafe {
        real::clGetEventProfilingInfo(
            event,
            param_name,
            param_value_size,
            param_value,
            param_value_size_ret,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn profiling_is_added_to_any_property_list() {
        let flags = CL_QUEUE_PROPERTIES.into();
        let profiling = CL_QUEUE_PROFILING_ENABLE;
        assert_eq!(with_profiling(&[]), [flags, profiling, 0]);
        assert_eq!(with_profiling(&[0]), [flags, profiling, 0]);
        assert_eq!(with_profiling(&[flags, 1, 0]), [flags, 1 | profiling, 0]);
        assert_eq!(
            with_profiling(&[7, flags, 0]),
            [7, flags, flags, profiling, 0]
        );
    }
}
