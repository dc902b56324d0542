//! Adding to an error what only its caller knows: the pipeline and the resource.
//!
//! The variant stays the same, as programs match on it, so all of this goes into its strings.

use ashpipe_layout::{BindError, Cause, DescriptorWrites};
use ashpipe_pipeline::Pipeline;
use ashpipe_reflect::PathError;
use ashpipe_reflect::text::Printable;

use super::{Error, ErrorCode};
use crate::queue::Resources;
use crate::resource::{Held, Object, ViewInfo};

/// Has the error of a dispatch, draw or trace name its `pipeline`.
#[cold]
pub(crate) fn about_pipeline(pipeline: &Pipeline, mut error: Error) -> Error {
    let subject = pipeline.subject().map(|name| format!("pipeline `{}`", Printable(&name)));
    if let Error::Build(cause) = error {
        return Error::Build(pipeline.blame(cause));
    }
    if let Error::Bind(cause) = &mut error {
        name_within(cause, subject.as_deref());
    }
    let Some(subject) = subject else { return error };

    if let Some(start) = start_of(&mut error) {
        // This only spares the message from naming the pipeline twice. No code depends on it.
        *start = match start.strip_prefix("the pipeline") {
            Some(rest) => format!("{subject}{rest}"),
            None => format!("{subject}: {start}"),
        };
    }
    error
}

/// Has an error in creating a buffer or an image, as `noun` says, give its `name`.
#[cold]
pub(crate) fn about_new(noun: &str, name: Option<&str>, mut error: Error) -> Error {
    let Some(name) = name else { return error };
    let subject = format!("{noun} `{}`", Printable(name));
    if let Error::OutOfMemory(message) = &mut error {
        *message += &format!(" ({subject})");
    } else if let Some(start) = start_of(&mut error) {
        *start = format!("{subject}: {start}");
    }
    error
}

/// Has an error in binding `buffer` name it.
#[cold]
pub(crate) fn given_buffer(buffer: &Object, mut error: Error) -> Error {
    if let Error::Bind(BindError::Unsuited { problem, details, .. }) = &mut error
        && let Cause::BufferUsage { needed, given } = details.cause
    {
        *problem = format!("needs {needed:?} usage, but is given {buffer} with {given:?}");
        details.advice = "; add it to `BufferDescription::usage`".into();
        return error;
    }
    given(buffer, error)
}

/// Has an error in binding `view` name its image.
#[cold]
pub(crate) fn given_image(view: &ViewInfo, mut error: Error) -> Error {
    let image = &view.object;
    if let Error::Bind(BindError::Unsuited { problem, details, .. }) = &mut error
        && let Cause::ImageUsage { needed, given } = details.cause
    {
        *problem = format!("needs {needed:?} usage, but is given {image} with {given:?}");
        details.advice = view.how_to_get(needed).into();
        return error;
    }
    given(image, error)
}

fn given(object: &Object, mut error: Error) -> Error {
    match &mut error {
        Error::Bind(BindError::Unsuited { problem, .. }) => *problem += &format!(" ({object})"),
        Error::Bind(BindError::Limit(limit)) => limit.what += &format!(" ({object})"),
        _ => {}
    }
    error
}

/// Has an error that was found after binding name the image or buffer at fault.
///
/// `holder` gives the writes that have an element, from its set and the position of its binding.
/// There are `resources` if the writes are a command's.
#[cold]
pub(crate) fn given_earlier<'a>(
    holder: impl Fn(u32, u32, u32) -> &'a DescriptorWrites<Held>,
    resources: Option<&Resources>,
    error: Error,
) -> Error {
    let Error::Bind(BindError::Unsuited { details, .. }) = &error else { return error };
    let Some(at) = details.bound_at else { return error };
    let writes = holder(at.set, at.position, at.element);
    // Of a combined image sampler, the image comes first.
    let mut usages = writes.usages_at(writes.layout(), at.set, at.position);
    let Some(usage) = usages.find(|usage| usage.element == at.element) else { return error };
    let object = match (usage.owner, resources) {
        (&Held::Tracked { resource, .. }, Some(resources)) => Some(resources.object(resource)),
        (held, _) => held.object(),
    };
    match object {
        Some(object) => given(object, error),
        None => error,
    }
}

/// The string that the message of `error` starts with, if it is ours to change.
fn start_of(error: &mut Error) -> Option<&mut String> {
    match error {
        // One with no code has come from the user's own `Bind`.
        Error::Usage(message) | Error::Unsupported(message) => {
            if ErrorCode::ending(message).is_some() { Some(message) } else { None }
        }
        Error::Limit(limit) | Error::Bind(BindError::Limit(limit)) => Some(&mut limit.what),
        Error::Bind(
            BindError::Unsuited { resource: start, .. }
            | BindError::Unbound(start)
            | BindError::WrongValue { member: start, .. }
            | BindError::WrongSize { block: start, .. }
            | BindError::Overlap { member: start, .. }
            | BindError::Path(
                PathError::NoMember { parent: start, .. }
                | PathError::BadIndex { parent: start, .. }
                | PathError::NotIndexable { parent: start, .. },
            ),
        ) => Some(start),
        _ => None,
    }
}

/// Names the `pipeline` in the messages that start with fixed words.
fn name_within(error: &mut BindError, pipeline: Option<&str>) {
    let mut place = String::new();
    if let Some(pipeline) = pipeline {
        place = format!(" in {pipeline}");
    }
    match error {
        // The second line of such a string is advice.
        BindError::Unset(text) => text.insert_str(text.find('\n').unwrap_or(text.len()), &place),
        BindError::NoPushConstants(path) => *path += &format!("\nleave out `.push(..)`{place}"),
        BindError::Undeclared { selector: label, .. }
        | BindError::Ambiguous(label)
        | BindError::NotABlock(label)
        | BindError::StagesDisagree { member: label, .. } => *label += &place,
        _ => {}
    }
}
