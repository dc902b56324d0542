//! What shaders print, and the layer's messages as they come.

use std::sync::Mutex;

use ashpipe::{Device, Enable, vk};
use devicekit::{Result, Test, test};

use crate::support::*;

static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(what_shaders_print_is_shown).device(|device| device.shader_printf(true)),
        test!(printing_needs_no_other_switch)
            .device(|device| device.validation(false).shader_printf(true)),
        test!(a_whole_workgroup_can_print)
            .needs(Enable::Version(vk::make_api_version(0, 1, 4, 0)))
            .device(|device| device.shader_printf(true)),
        test!(nothing_is_printed_by_default),
        test!(a_listener_hears_a_message_before_its_call_returns).device(|device| {
            device.on_message(|message| HEARD.lock().unwrap().push(message.id.clone()))
        }),
    ]
}

/// Each of `count` invocations prints its value, which is twice its index.
fn printed(device: &Device, count: u32) -> Result<Vec<String>> {
    let pipeline =
        stages(device, &["../source/print.comp"]).workgroup_size([count, 1, 1]).build()?;
    let values: Vec<u32> = (0..count).map(|index| 2 * index).collect();
    let values = device.buffer_from(&values)?;
    device.run(|cmd| cmd.compute(&pipeline).bind("Values", &values).dispatch([1; 3]))?;
    let mut texts = device.messages().take_printed();
    texts.sort();
    Ok(texts)
}

fn what_shaders_print_is_shown(device: &Device) -> Result {
    assert_eq!(printed(device, 2)?, ["values[0] | is 0", "values[1] | is 2"]);
    Ok(())
}

fn printing_needs_no_other_switch(device: &Device) -> Result {
    assert_eq!(printed(device, 1)?, ["values[0] | is 0"]);
    Ok(())
}

/// Only newer layers take a size for their buffer.
fn a_whole_workgroup_can_print(device: &Device) -> Result {
    assert_eq!(printed(device, 64)?.len(), 64);
    Ok(())
}

fn nothing_is_printed_by_default(device: &Device) -> Result {
    assert_eq!(printed(device, 2)?, [""; 0]);
    Ok(())
}

fn a_listener_hears_a_message_before_its_call_returns(device: &Device) -> Result {
    let raw = device.raw();
    let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::from_raw(1 << 20));
    // SAFETY: the flag is unknown, which only the layer notices.
    let fence = unsafe { raw.create_fence(&info, None) }?;
    let heard = HEARD.lock().unwrap().clone();
    // SAFETY: nothing uses it.
    unsafe { raw.destroy_fence(fence, None) };
    assert_eq!(heard, ["VUID-VkFenceCreateInfo-flags-parameter"]);
    assert_eq!(device.messages().take().len(), 1);
    Ok(())
}
