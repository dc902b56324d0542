//! The limits on the modules that can be reflected. A module past a limit is refused at once.
//! Below them, time and memory grow in proportion to the module and its description.

/// The largest size of a module, in bytes.
pub const MAX_MODULE_BYTES: usize = 256 << 20;

/// The largest id bound, which is the one that SPIR-V itself sets.
pub const MAX_ID_BOUND: u32 = 0x3f_ffff;

/// The greatest depth to which arrays and structs may nest.
pub const MAX_TYPE_DEPTH: u8 = 255;

/// The number of steps that tracing resources, or evaluating constants, may take for each word of a
/// module, on top of [`BASE_STEPS`]. Compiler output takes less than one.
pub const STEPS_PER_WORD: usize = 16;

/// The number of steps that the analysis of any module may take, however small the module is.
pub const BASE_STEPS: usize = 1 << 22;

/// What is left of the steps allowed to one analysis.
pub(crate) struct Budget {
    steps_left: usize,
}

/// The budget ran out.
pub(crate) struct Exhausted;

impl Budget {
    pub(crate) fn for_words(words: usize) -> Self {
        Self { steps_left: BASE_STEPS + words * STEPS_PER_WORD }
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Exhausted)?;
        Ok(())
    }
}
