//! Makes a driver with one kind of memory look like a discrete GPU.
//!
//! It reports that type of device, and three types of memory in two heaps: the GPU's own, which
//! cannot be mapped, and the host's, uncached and cached. All three are really the driver's first.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::sync::{LazyLock, Mutex, OnceLock};

use ashpipe::vk::{self, MemoryPropertyFlags as Memory};
use ashpipe::{DeviceBuilder, ash};

/// With this set, every test's device is disguised.
const VARIABLE: &str = "ASHPIPE_TEST_DISCRETE";

const MAPPED: Memory =
    Memory::from_raw(Memory::HOST_VISIBLE.as_raw() | Memory::HOST_COHERENT.as_raw());
const TYPES: [vk::MemoryType; 3] = [
    vk::MemoryType { property_flags: Memory::DEVICE_LOCAL, heap_index: 0 },
    vk::MemoryType { property_flags: MAPPED, heap_index: 1 },
    vk::MemoryType {
        property_flags: Memory::from_raw(MAPPED.as_raw() | Memory::HOST_CACHED.as_raw()),
        heap_index: 1,
    },
];
const ALL_TYPES: u32 = (1 << TYPES.len()) - 1;

pub(crate) static SYSTEM: LazyLock<ash::Entry> = LazyLock::new(|| {
    // SAFETY: the system's loader is trusted to be one.
    unsafe { ash::Entry::load() }.expect("a Vulkan loader")
});

pub(crate) static DISGUISED: LazyLock<ash::Entry> = LazyLock::new(|| {
    let functions = ash::StaticFn { get_instance_proc_addr: instance_function };
    // SAFETY: each function is the system's, or calls that.
    unsafe { ash::Entry::from_static_fn(functions) }
});

/// The allocations of the first type, with their devices.
static UNMAPPABLE: Mutex<BTreeSet<(vk::Device, vk::DeviceMemory)>> = Mutex::new(BTreeSet::new());

/// Whether every test's device is disguised.
pub fn is_on() -> bool {
    std::env::var_os(VARIABLE).is_some()
}

/// Disguises the device that `builder` makes.
pub fn disguised(builder: DeviceBuilder) -> DeviceBuilder {
    // SAFETY: each function is the system's, or calls that.
    unsafe { builder.loader(DISGUISED.clone()) }
}

type Function = unsafe extern "system" fn();

/// Wraps functions. In each body, `real` is the loader's own, which serves every instance and
/// device, and so any thread.
macro_rules! wrappers {
    ($real:ident: $(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {
        /// `found` is the loader's own function, if the caller has it.
        fn wrapper(name: &CStr, found: Option<Function>) -> Option<Function> {
            $(if name.to_bytes() == stringify!($name).as_bytes() {
                static REAL: OnceLock<Function> = OnceLock::new();
                unsafe extern "system" fn wrapped($($argument: $ty),*) $(-> $result)? {
                    let found = *REAL.get().expect("it is looked up with each instance");
                    // SAFETY: it has this signature. The caller's arguments are valid.
                    unsafe {
                        let $real = transmute::<Function, unsafe extern "system" fn($($ty),*) $(-> $result)?>(found);
                        $body
                    }
                }
                if let Some(found) = found {
                    REAL.get_or_init(|| found);
                }
                // SAFETY: a wrapper has the signature of the function that it is listed under.
                return Some(unsafe { transmute::<*const c_void, Function>(wrapped as *const c_void) });
            })*
            None
        }

        const NAMES: &[&str] = &[$(concat!(stringify!($name), "\0")),*];
    };
}

unsafe extern "system" fn instance_function(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's arguments are handed on, and each name ends with a zero.
    unsafe {
        let found = SYSTEM.get_instance_proc_addr(instance, name)?;
        let name = CStr::from_ptr(name);
        if name == c"vkGetDeviceProcAddr" {
            for other in NAMES {
                let other = other.as_ptr().cast();
                wrapper(CStr::from_ptr(other), SYSTEM.get_instance_proc_addr(instance, other));
            }
        }
        wrapper(name, Some(found)).or(Some(found))
    }
}

fn disguise(properties: &mut vk::PhysicalDeviceMemoryProperties) {
    properties.memory_types[..TYPES.len()].copy_from_slice(&TYPES);
    properties.memory_type_count = TYPES.len() as u32;
    properties.memory_heaps[1] = vk::MemoryHeap::default().size(properties.memory_heaps[0].size);
    properties.memory_heap_count = 2;
}

type Callbacks<'a> = *const vk::AllocationCallbacks<'a>;

wrappers! { real:
    fn vkGetDeviceProcAddr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
        let found = real(device, name)?;
        wrapper(CStr::from_ptr(name), None).or(Some(found))
    }

    fn vkGetPhysicalDeviceProperties(device: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceProperties) {
        real(device, properties);
        (*properties).device_type = vk::PhysicalDeviceType::DISCRETE_GPU;
    }

    fn vkGetPhysicalDeviceProperties2(device: vk::PhysicalDevice, head: *mut vk::PhysicalDeviceProperties2) {
        real(device, head);
        (*head).properties.device_type = vk::PhysicalDeviceType::DISCRETE_GPU;
    }

    fn vkGetPhysicalDeviceMemoryProperties(device: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceMemoryProperties) {
        real(device, properties);
        disguise(&mut *properties);
    }

    fn vkGetBufferMemoryRequirements(device: vk::Device, buffer: vk::Buffer, needs: *mut vk::MemoryRequirements) {
        real(device, buffer, needs);
        (*needs).memory_type_bits = ALL_TYPES;
    }

    fn vkAllocateMemory(device: vk::Device, info: *const vk::MemoryAllocateInfo, callbacks: Callbacks, memory: *mut vk::DeviceMemory) -> vk::Result {
        let result = real(device, &(*info).memory_type_index(0), callbacks, memory);
        let mut unmappable = UNMAPPABLE.lock().expect("no panic");
        if (*info).memory_type_index == 0 {
            unmappable.insert((device, *memory));
        } else {
            unmappable.remove(&(device, *memory));
        }
        result
    }

    fn vkMapMemory(device: vk::Device, memory: vk::DeviceMemory, offset: u64, size: u64, flags: vk::MemoryMapFlags, data: *mut *mut c_void) -> vk::Result {
        if UNMAPPABLE.lock().expect("no panic").contains(&(device, memory)) {
            return vk::Result::ERROR_MEMORY_MAP_FAILED;
        }
        real(device, memory, offset, size, flags, data)
    }
}
