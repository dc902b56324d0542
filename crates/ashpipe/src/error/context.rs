//! Adding to an error what only its caller knows: the pipeline, the resource and the mending call.
//!
//! The variant stays the same, as programs match on it, so all of this goes into its strings.

use ash::vk::ImageUsageFlags as Usage;
use ashpipe_layout::BindError;
use ashpipe_pipeline::Pipeline;
use ashpipe_reflect::PathError;
use ashpipe_reflect::text::Printable;

use super::classify::lacking_usage;
use super::{Error, ErrorCode};
use crate::resource::{Object, ViewInfo};

/// Has the error of a dispatch, draw or trace name its `pipeline`, and the call that was left out.
#[cold]
pub(crate) fn about_pipeline(pipeline: &Pipeline, mut error: Error) -> Error {
    let subject = pipeline.subject().map(|name| format!("pipeline `{}`", Printable(&name)));
    if let Error::Build(cause) = error {
        return Error::Build(pipeline.blame(cause));
    }
    if let Error::Bind(cause) = &mut error {
        advise(cause, subject.as_deref());
    }
    let Some(subject) = subject else { return error };

    if let Some(start) = start_of(&mut error) {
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
pub(crate) fn given_buffer(buffer: &Object, error: Error) -> Error {
    given(buffer, error, |_| "; add it to `BufferDescription::usage`")
}

/// Has an error in binding `view` name its image.
#[cold]
pub(crate) fn given_image(view: &ViewInfo, error: Error) -> Error {
    given(&view.object, error, |flag| match flag {
        "STORAGE" => view.how_to_get(Usage::STORAGE),
        "INPUT_ATTACHMENT" => view.how_to_get(Usage::INPUT_ATTACHMENT),
        _ => view.how_to_get(Usage::SAMPLED),
    })
}

/// `how_to_get` gives the advice for a lacking usage, from the name of its flag.
fn given(object: &Object, mut error: Error, how_to_get: impl Fn(&str) -> &'static str) -> Error {
    match &mut error {
        Error::Bind(BindError::Unsuited { problem, .. }) => {
            if let Some(flag) = lacking_usage(problem) {
                let advice = how_to_get(flag);
                *problem = problem.replacen("something", &object.to_string(), 1) + advice;
            } else {
                // Any advice stays at the end.
                let end = problem.find("; ").unwrap_or(problem.len());
                problem.insert_str(end, &format!(" ({object})"));
            }
        }
        Error::Bind(BindError::Limit(limit)) => limit.what += &format!(" ({object})"),
        Error::Usage(message) => {
            *message = message.replacen("what is given", &format!("what is given ({object})"), 1);
        }
        _ => {}
    }
    error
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

/// Adds the mending call, and names the `pipeline` in the messages that start with fixed words.
fn advise(error: &mut BindError, pipeline: Option<&str>) {
    let mut place = String::new();
    if let Some(pipeline) = pipeline {
        place = format!(" in {pipeline}");
    }
    match error {
        BindError::Unbound(label) => *label += &format!("; call `{}`", binding_call(label)),
        BindError::Unset(label) => *label += &format!("{place}; call `{}`", pushing_call(label)),
        BindError::NoPushConstants(path) => *path += &format!("; leave out `.push(..)`{place}"),
        BindError::Undeclared { selector: label, .. }
        | BindError::Ambiguous(label)
        | BindError::NotABlock(label)
        | BindError::StagesDisagree { member: label, .. } => *label += &place,
        _ => {}
    }
}

/// The call that binds what has this `label`, such as ``element 1 of `terms` (set 0, binding 1)``.
fn binding_call(label: &str) -> String {
    let resource = match label.split('`').nth(1) {
        Some(name) => format!("\"{name}\""),
        None => "(set, binding)".into(),
    };
    let is_half = label.starts_with("the ");
    let value = if is_half { "(&image, &sampler)" } else { ".." };

    let before_name = label.split('`').next().unwrap_or_default();
    if let Some((_, rest)) = before_name.split_once("element ")
        && let Some((element, _)) = rest.split_once(' ')
    {
        return format!(".bind_element({resource}, {element}, {value})");
    }
    format!(".bind({resource}, {value})")
}

/// The call that sets the push constant with this `label`. One with no name has only an offset.
fn pushing_call(label: &str) -> String {
    if let Some(rest) = label.strip_prefix('`')
        && let Some((name, _)) = rest.split_once('`')
    {
        return format!(".push(\"{name}\", ..)");
    }
    ".push_all(..)".into()
}
