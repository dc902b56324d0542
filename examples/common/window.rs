//! Showing a scene with winit.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use ashpipe::{Device, Swapchain, vk};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use super::{NAME, Options, Scene};

struct Shown<S> {
    scene: S,
    swapchain: Swapchain,
    window: Arc<Window>,
    size: [u32; 2],
}

struct App<'d, S> {
    device: &'d Device,
    options: &'d Options,
    new_scene: &'d dyn Fn(&Device, vk::Format) -> ashpipe::Result<S>,
    shown: Option<Shown<S>>,
    frames: u64,
    start: Instant,
    outcome: Result<()>,
}

pub(super) fn run<S: Scene>(
    events: EventLoop<()>,
    device: &Device,
    options: &Options,
    new_scene: &dyn Fn(&Device, vk::Format) -> ashpipe::Result<S>,
) -> Result<()> {
    let start = Instant::now();
    let mut app =
        App { device, options, new_scene, shown: None, frames: 0, start, outcome: Ok(()) };
    events.run_app(&mut app)?;
    app.outcome.inspect(|()| println!("showed {} frames", app.frames))
}

impl<S: Scene> App<'_, S> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let attributes = Window::default_attributes()
            .with_title(NAME)
            .with_inner_size(PhysicalSize::new(self.options.width, self.options.height));
        let window = Arc::new(events.create_window(attributes)?);
        let swapchain = Swapchain::new(self.device, window.clone())?;
        let scene = (self.new_scene)(self.device, swapchain.format())?;
        self.shown = Some(Shown { scene, swapchain, window, size: [0, 0] });
        Ok(())
    }

    fn redraw(&mut self) -> Result<()> {
        let Some(Shown { scene, swapchain, window, size }) = &mut self.shown else { return Ok(()) };
        let wanted: [u32; 2] = window.inner_size().into();
        // A minimized window rests until it is resized again.
        if wanted.contains(&0) {
            return Ok(());
        }
        let is_shown = swapchain.present(wanted, |cmd, image| {
            let [width, height] = image.extent_2d();
            if std::mem::replace(size, [width, height]) != [width, height] {
                println!("drawing at {width} x {height}");
            }
            scene.draw(cmd, image, self.start.elapsed().as_secs_f32())
        })?;
        self.frames += u64::from(is_shown);
        window.request_redraw();
        Ok(())
    }

    fn go_on(&mut self, events: &ActiveEventLoop, step: Result<()>) {
        if step.is_err() || self.options.frames.is_some_and(|last| self.frames >= last) {
            (self.shown, self.outcome) = (None, step);
            events.exit();
        }
    }
}

impl<S: Scene> ApplicationHandler for App<'_, S> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.shown.is_none() {
            let step = self.open(events);
            self.go_on(events, step);
        }
    }

    fn suspended(&mut self, _: &ActiveEventLoop) {
        self.shown = None;
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &self.shown) {
            (WindowEvent::CloseRequested, _) => events.exit(),
            (WindowEvent::Resized(_), Some(shown)) => shown.window.request_redraw(),
            (WindowEvent::RedrawRequested, Some(_)) => {
                let step = self.redraw();
                self.go_on(events, step);
            }
            _ => {}
        }
    }

    /// The surface must go before the connection to the display does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.shown = None;
    }
}
