//! What no example does to a swapchain.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use anyhow::Context;
use ashpipe::{Device, Error, Swapchain, vk};
use devicekit::{Result, Test, driver, test};
use winit::raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WindowHandle, XcbDisplayHandle,
    XcbWindowHandle,
};
use x11rb::connection::Connection;
use x11rb::xcb_ffi::XCBConnection;

use crate::screen::Screen;

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(a_window_with_no_area_is_skipped),
        test!(the_format_can_be_chosen),
        test!(a_colour_space_can_be_chosen)
            .intercepted()
            .needs_of_instance(vk::EXT_SWAPCHAIN_COLORSPACE_NAME),
        test!(any_number_of_frames_can_be_in_flight),
        test!(it_outlives_a_frame_that_panics),
        test!(other_submissions_may_use_the_image_first),
        test!(it_outlives_a_failure_of_any_call).intercepted(),
    ];
    tests.map(|test| test.needs_program("Xvfb")).into()
}

/// A screen's root window. winit can reach only the display that the environment names.
struct Root {
    connection: XCBConnection,
    window: NonZero<u32>,
}

impl Root {
    fn of(screen: &Screen) -> Result<Self> {
        let display = std::ffi::CString::new(screen.display())?;
        let (connection, number) = XCBConnection::connect(Some(&display))?;
        let window = NonZero::new(connection.setup().roots[number].root).context("no root")?;
        Ok(Self { connection, window })
    }
}

impl HasDisplayHandle for Root {
    fn display_handle(&self) -> std::result::Result<DisplayHandle<'_>, HandleError> {
        let raw = XcbDisplayHandle::new(NonNull::new(self.connection.get_raw_xcb_connection()), 0);
        // SAFETY: the connection lasts as long as `self`.
        Ok(unsafe { DisplayHandle::borrow_raw(raw.into()) })
    }
}

impl HasWindowHandle for Root {
    fn window_handle(&self) -> std::result::Result<WindowHandle<'_>, HandleError> {
        // SAFETY: the handle is an id, and holds no pointer.
        Ok(unsafe { WindowHandle::borrow_raw(XcbWindowHandle::new(self.window).into()) })
    }
}

const SIZE: [u32; 2] = [800, 600];

fn show_green(screen: &Screen, swapchain: &mut Swapchain) -> Result {
    assert!(swapchain.present(SIZE, |cmd, image| cmd.clear(image, [0.0, 1.0, 0.0, 1.0]))?);
    screen.wait_for("green", [8, 8], |picture| picture.pixels == [[0, 255, 0]; 64])
}

fn a_window_with_no_area_is_skipped(device: &Device) -> Result {
    let screen = Screen::new()?;
    let mut swapchain = Swapchain::new(device, Root::of(&screen)?)?;
    for size in [[0, 0], [800, 0]] {
        assert!(!swapchain.present(size, |_, _| unreachable!("there is nothing to draw to"))?);
    }
    show_green(&screen, &mut swapchain)
}

fn the_format_can_be_chosen(device: &Device) -> Result {
    let screen = Screen::new()?;
    let mut swapchain = Swapchain::new(device, Root::of(&screen)?)?;
    let formats = swapchain.formats()?;
    for (format, grey) in [(vk::Format::B8G8R8A8_UNORM, 51), (vk::Format::B8G8R8A8_SRGB, 124)] {
        let chosen =
            formats.iter().find(|offered| offered.format == format).context("not offered")?;
        swapchain.set_format(*chosen)?;
        assert_eq!((swapchain.format(), swapchain.color_space()), (format, chosen.color_space));
        swapchain.present(SIZE, |cmd, image| {
            assert_eq!(image.format(), format);
            cmd.clear(image, [0.2, 0.2, 0.2, 1.0])
        })?;
        screen.wait_for("grey", [8, 8], |picture| picture.pixels == [[grey; 3]; 64])?;
    }
    let hdr = vk::SurfaceFormatKHR {
        format: vk::Format::R8_UNORM,
        color_space: vk::ColorSpaceKHR::HDR10_ST2084_EXT,
    };
    devicekit::assert_error(
        swapchain.set_format(hdr),
        &["B8G8R8A8_SRGB", "but not (R8_UNORM, HDR10_ST2084_EXT)"],
    );
    show_green(&screen, &mut swapchain)
}

/// No screen here has HDR, so the surface only says that it has.
fn a_colour_space_can_be_chosen(device: &Device) -> Result {
    let offer =
        |color_space| vk::SurfaceFormatKHR { format: vk::Format::B8G8R8A8_UNORM, color_space };
    let hdr = offer(vk::ColorSpaceKHR::HDR10_ST2084_EXT);
    // This one needs an extension that ashpipe does not enable.
    let native = offer(vk::ColorSpaceKHR::DISPLAY_NATIVE_AMD);
    driver::with(|driver| driver.more_surface_formats = vec![hdr, native]);
    let asked_for = || driver::with(|driver| driver.color_space);

    let screen = Screen::new()?;
    let mut swapchain = Swapchain::new(device, Root::of(&screen)?)?;
    show_green(&screen, &mut swapchain)?;
    assert_eq!(asked_for(), Some(vk::ColorSpaceKHR::SRGB_NONLINEAR));
    assert!(!swapchain.formats()?.contains(&native));
    devicekit::assert_error(swapchain.set_format(native), &["DISPLAY_NATIVE_AMD"]);

    swapchain.set_format(hdr)?;
    show_green(&screen, &mut swapchain)?;
    assert_eq!(swapchain.color_space(), hdr.color_space);
    assert_eq!(asked_for(), Some(hdr.color_space));
    Ok(())
}

fn any_number_of_frames_can_be_in_flight(device: &Device) -> Result {
    let screen = Screen::new()?;
    let mut swapchain = Swapchain::new(device, Root::of(&screen)?)?;
    let timer = device.timer()?;
    assert_eq!(swapchain.frames_in_flight(), 2);
    for count in [3, 1, 8] {
        swapchain.set_frames_in_flight(count)?;
        assert_eq!(swapchain.frames_in_flight(), count);
        timer.take()?;
        let mut done = 0;
        for frame in 0..2 * count + 1 {
            assert_eq!(swapchain.next_frame(), frame % count);
            swapchain.present(SIZE, |cmd, image| {
                done += timer.take()?.len();
                assert!(done + count > frame, "the last frame with this number is done");
                cmd.measure(&timer, "frame", |cmd| cmd.clear(image, [1.0; 4]))
            })?;
        }
    }
    for count in [0, 9] {
        devicekit::assert_error(
            swapchain.set_frames_in_flight(count),
            &["1 to 8 frames in flight"],
        );
    }
    show_green(&screen, &mut swapchain)
}

fn it_outlives_a_frame_that_panics(device: &Device) -> Result {
    let screen = Screen::new()?;
    let mut swapchain = Swapchain::new(device, Root::of(&screen)?)?;
    let mut kept = None;
    let frame = AssertUnwindSafe(|| {
        swapchain.present(SIZE, |_, image| {
            kept = Some(image.clone());
            std::panic::resume_unwind(Box::new("on purpose"))
        })
    });
    assert_eq!(catch_unwind(frame).unwrap_err().downcast_ref(), Some(&"on purpose"));
    let image = kept.context("the frame never began")?;
    devicekit::assert_error(
        device.run(|cmd| cmd.clear(&image, [0.0; 4])),
        &["while it is being presented"],
    );
    drop(image);
    show_green(&screen, &mut swapchain)
}

/// The layer objects to a use of the image that has not waited for it to be acquired.
fn other_submissions_may_use_the_image_first(device: &Device) -> Result {
    const MAGENTA: [u8; 4] = [255, 0, 255, 255];
    let screen = Screen::new()?;
    let mut swapchain = Swapchain::new(device, Root::of(&screen)?)?;
    let texels = vec![MAGENTA; (SIZE[0] * SIZE[1]) as usize];
    for frame in 0..8 {
        let shown = swapchain.present(SIZE, |_, image| {
            match frame % 3 {
                0 => drop(image.read::<[u8; 4]>()?),
                1 => device.run(|cmd| cmd.clear(image, [0.0; 4]))?,
                _ => {}
            }
            image.write(&texels)?;
            assert_eq!(image.read::<[u8; 4]>()?[0], MAGENTA);
            // The semaphore has been waited for, and must not be again when the frame fails.
            if frame == 4 { Err(Error::other("on purpose")) } else { Ok(()) }
        });
        assert_eq!(shown.ok(), (frame != 4).then_some(true));
    }
    screen.wait_for("magenta", [8, 8], |picture| picture.pixels == [[255, 0, 255]; 64])
}

fn it_outlives_a_failure_of_any_call(device: &Device) -> Result {
    let screen = Screen::new()?;
    for times in [1, 3] {
        let failed = driver::fail_each_call(times, |failure| {
            driver::inject(failure);
            let mut swapchain = match Swapchain::new(device, Root::of(&screen)?) {
                Err(Error::OutOfMemory(_)) => return Ok(driver::recover()),
                swapchain => swapchain?,
            };
            for _ in 0..2 {
                let shown = swapchain.present(SIZE, |cmd, image| cmd.clear(image, [1.0; 4]));
                assert!(matches!(shown, Ok(true) | Err(Error::OutOfMemory(_))), "{shown:?}");
            }
            let function = driver::recover();
            show_green(&screen, &mut swapchain)?;
            Ok(function)
        })?;
        assert!(failed.contains("vkQueueSubmit") && failed.contains("vkQueuePresentKHR"));
    }
    Ok(())
}
