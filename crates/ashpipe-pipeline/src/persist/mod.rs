//! Files: the driver's cache, and recordings of what was built.

mod cache_file;
mod envelope;
mod recorder;
mod recording;
mod replace;
mod replay;
mod stored;
mod stored_extended;
mod stored_state;

pub use cache_file::CacheFile;
pub use envelope::{FileError, FileErrorKind};
pub use recorder::Recorder;
pub use recording::Recording;
pub use replace::replace_file;
