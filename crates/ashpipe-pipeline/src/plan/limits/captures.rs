//! The limits of transform feedback (06308 to 06313).

use std::collections::BTreeMap;

use ashpipe_reflect::EntryPoint;
use ashpipe_reflect::text::Printable;

use crate::profile::Audit;

/// What Vulkan guarantees of each limit on bytes.
const LEAST_BYTES: u32 = 512;

pub(super) const STREAMS: (&str, u32) = ("maxTransformFeedbackStreams", 1);

pub(super) fn audit(entry: EntryPoint, audit: &mut Audit) {
    // Where the last capture ends, by stream and then by buffer.
    let mut streams = BTreeMap::<u32, BTreeMap<u32, u64>>::new();
    let mut longest_stride = 0;
    for capture in entry.captures() {
        let end = streams.entry(capture.stream).or_default().entry(capture.buffer).or_default();
        *end = capture.end.max(*end);
        longest_stride = capture.stride.max(longest_stride);
        if capture.end > LEAST_BYTES.into() {
            audit.named_limit(
                capture.end,
                ("maxTransformFeedbackBufferDataSize", LEAST_BYTES),
                || {
                    let name = Printable(capture.name.unwrap_or("an output"));
                    format!("the capture of `{name}`, which ends at byte {},", capture.end)
                },
            );
        }
    }
    if longest_stride > 0 {
        let limit = ("maxTransformFeedbackBufferDataStride", LEAST_BYTES);
        audit.named_limit(longest_stride.into(), limit, || {
            format!("a capture stride of {longest_stride} in the {entry}")
        });
    }

    for (stream, buffers) in streams {
        audit.named_limit(u64::from(stream) + 1, STREAMS, || {
            format!("stream {stream} of the {entry}")
        });
        let bytes = buffers.into_values().fold(0, u64::saturating_add);
        audit.named_limit(bytes, ("maxTransformFeedbackStreamDataSize", LEAST_BYTES), || {
            format!("stream {stream} of the {entry}, with {bytes} bytes for each vertex,")
        });
    }
}
