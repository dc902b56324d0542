//! A table of figures, laid out by egui.

use ashpipe::{Commands, Device, Image, Result, vk};

use crate::painter::Painter;

pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) value: String,
}

pub(crate) struct Overlay {
    context: egui::Context,
    painter: Painter,
}

impl Overlay {
    pub(crate) fn new(device: &Device, format: vk::Format) -> Result<Self> {
        let context = egui::Context::default();
        // It would otherwise fade in, and a still picture has no time for that.
        context.all_styles_mut(|style| style.animation_time = 0.0);
        Ok(Self { context, painter: Painter::new(device, format)? })
    }

    pub(crate) fn draw(&mut self, cmd: &mut Commands, image: &Image, rows: &[Row]) -> Result {
        let [width, height] = image.extent_2d().map(|side| side as f32);
        let screen_rect = Some(egui::Rect::from_x_y_ranges(0.0..=width, 0.0..=height));
        let input = egui::RawInput { screen_rect, ..Default::default() };
        let output = self.context.run(input, |context| {
            let window = egui::Window::new("figures").title_bar(false).auto_sized();
            window.fixed_pos([8.0, 8.0]).show(context, |ui| table(ui, rows));
        });
        self.painter.paint(cmd, image, &self.context, output)
    }
}

fn table(ui: &mut egui::Ui, rows: &[Row]) {
    egui::Grid::new("rows").min_row_height(0.0).show(ui, |ui| {
        for row in rows {
            ui.label(&row.name);
            ui.strong(&row.value);
            ui.end_row();
        }
    });
}
