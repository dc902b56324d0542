//! Square matrices: on the host, and as ranges of one buffer.

use std::ops::Range;

use ashpipe::{Buffer, BufferRange, Device, Result};
use half::f16;

pub(crate) struct Matrix {
    pub(crate) size: u32,
    /// Row by row.
    pub(crate) values: Vec<f32>,
}

impl Matrix {
    /// Its values are -1, 0 and 1. So every sum is exact in any order, and can be compared with `==`.
    pub(crate) fn random(size: u32) -> Self {
        Self { size, values: (0..size * size).map(|_| f32::from(fastrand::i8(-1..=1))).collect() }
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks(self.size as usize)
    }

    pub(crate) fn row(&self, row: usize) -> &[f32] {
        let size = self.size as usize;
        &self.values[row * size..][..size]
    }

    /// The dot product of `vector` with each row.
    pub(crate) fn apply(&self, vector: &[f32]) -> Vec<f32> {
        let dot = |row: &[f32]| row.iter().zip(vector).map(|(a, b)| a * b).sum();
        self.rows().map(dot).collect()
    }
}

/// A part of the buffer.
pub(crate) struct Tensor {
    buffer: Buffer,
    bytes: Range<u64>,
}

impl Tensor {
    pub(crate) fn range(&self) -> BufferRange<'_> {
        self.buffer.range(self.bytes.clone())
    }

    /// Has it hold `matrix` as halves, in order with the commands that use it.
    pub(crate) fn upload(&self, matrix: &Matrix) -> Result {
        let halves: Vec<u16> =
            matrix.values.iter().map(|&value| f16::from_f32(value).to_bits()).collect();
        self.buffer.write(self.bytes.start, &halves)
    }
}

/// All that the network has on the device. What is multiplied is `f16`, and products are `f32`.
pub(crate) struct Tensors {
    pub(crate) size: u32,
    pub(crate) input: Tensor,
    pub(crate) first: Tensor,
    pub(crate) sums: Tensor,
    pub(crate) hidden: Tensor,
    pub(crate) second: Tensor,
    pub(crate) output: Tensor,
}

impl Tensors {
    pub(crate) fn new(device: &Device, size: u32) -> Result<Self> {
        // Both are multiples of 256 bytes, the most that a device may ask offsets to be aligned to.
        let halves = 2 * u64::from(size * size);
        let floats = 2 * halves;
        let buffer = device.buffer(4 * halves + 2 * floats)?;
        let mut end = 0;
        let mut next = |bytes: u64| {
            end += bytes;
            Tensor { buffer: buffer.clone(), bytes: end - bytes..end }
        };
        Ok(Self {
            size,
            input: next(halves),
            first: next(halves),
            sums: next(floats),
            hidden: next(halves),
            second: next(halves),
            output: next(floats),
        })
    }
}
