//! Pixels to ask questions of.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use devicekit::Result;

/// Red, green and blue, in sRGB.
pub(crate) type Color = [u8; 3];

pub(crate) const RED: usize = 0;
pub(crate) const GREEN: usize = 1;
pub(crate) const BLUE: usize = 2;

pub(crate) struct Picture {
    pub(crate) size: [usize; 2],
    /// Row by row, from the top.
    pub(crate) pixels: Vec<Color>,
}

impl Picture {
    pub(crate) fn from_png(path: &Path) -> Result<Self> {
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(png::Transformations::ALPHA);
        let mut reader = decoder.read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let frame = reader.next_frame(&mut bytes)?;
        let (pixels, _) = bytes.as_chunks::<4>();
        assert!(pixels.iter().all(|&[.., alpha]| alpha == 255), "it is not opaque");
        let pixels = pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
        Ok(Self { size: [frame.width as usize, frame.height as usize], pixels })
    }

    /// The pixel at these shares of the width and the height.
    pub(crate) fn at(&self, x: f32, y: f32) -> Color {
        let [width, height] = self.size;
        self.pixels[(y * height as f32) as usize * width + (x * width as f32) as usize]
    }

    /// The pixels on a straight line, whose ends are as for [`at`](Self::at).
    pub(crate) fn line(&self, from: [f32; 2], to: [f32; 2]) -> Vec<Color> {
        let point = |step| glam::Vec2::from(from).lerp(to.into(), step as f32 / 200.0);
        (0..=200).map(point).map(|point| self.at(point.x, point.y)).collect()
    }

    /// Whether it shows the triangle example, filling it as it should.
    pub(crate) fn is_the_triangle(&self) -> bool {
        let corners = [(0.5, 0.2, RED), (0.8, 0.82, GREEN), (0.2, 0.82, BLUE)];
        let outside = [(0.5, 0.1), (0.25, 0.4), (0.75, 0.4), (0.5, 0.9)];
        corners.iter().all(|&(x, y, channel)| leads(self.at(x, y), channel, 120))
            && outside.iter().all(|&(x, y)| is_backdrop(self.at(x, y)))
    }
}

/// Whether `channel` is above both the others by more than `margin`.
pub(crate) fn leads(color: Color, channel: usize, margin: u8) -> bool {
    (0..3).all(|other| other == channel || color[channel].saturating_sub(color[other]) > margin)
}

/// Whether it is the dark blue that the examples clear to.
pub(crate) fn is_backdrop(color: Color) -> bool {
    color.into_iter().zip([25, 25, 39]).all(|(own, expected)| own.abs_diff(expected) <= 2)
}

/// How many times the brightness jumps along a line.
pub(crate) fn edges(line: &[Color]) -> usize {
    line.windows(2).filter(|pair| pair[0][GREEN].abs_diff(pair[1][GREEN]) > 8).count()
}
