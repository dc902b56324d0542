//! Showing errors and warnings with the lines of source that they point at.

use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use ashpipe::{SourcePosition, Warning};
use ashpipe_reflect::text::{Printable, PrintableLines};
use serde_json::{Value, json};

/// An error with hundreds of faults shows the source of only the first.
const MOST_SHOWN: usize = 16;

pub(crate) fn error(message: &str, positions: &[SourcePosition]) {
    show(&format!("error: {message}"), Level::ERROR, positions);
}

/// Something that the summary at the end will count as an error.
pub(crate) fn failed_part(message: &str, positions: &[SourcePosition]) {
    show(message, Level::ERROR, positions);
}

/// `subject` names the files or the pipeline.
pub(crate) fn warnings(subject: &str, warnings: &[Warning]) {
    for warning in warnings {
        let heading = format!("warning: {}: {}", Printable(subject), warning.message());
        show(&heading, Level::WARNING, warning.positions());
    }
}

fn show(heading: &str, level: Level, positions: &[SourcePosition]) {
    let mut text = heading.to_owned();
    for position in positions.iter().take(MOST_SHOWN) {
        text.push('\n');
        text += &source_line(position, level.clone());
    }
    // This drops the colours unless it is a terminal. If it is closed, there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// The line with a mark under the name. Only text that the module embeds is shown: a path that it
/// names is never opened.
fn source_line(position: &SourcePosition, level: Level) -> String {
    let Some(line) = position.text() else {
        return format!("  {position}: {}", position.label());
    };
    let indent = line.len() - line.trim_start().len();
    let span = position.span().unwrap_or(indent..line.trim_end().len().max(indent));
    let mut shown = PrintableLines(&line[..span.start]).to_string();
    let start = shown.len();
    shown += &PrintableLines(&line[span.clone()]).to_string();
    let mark = AnnotationKind::Primary.span(start..shown.len()).label(position.label());
    shown += &PrintableLines(&line[span.end..]).to_string();

    let snippet = Snippet::source(shown)
        .path(Printable(position.file()).to_string())
        .line_start(position.line() as usize)
        .annotation(mark);
    Renderer::styled().render(&[Group::with_level(level).element(snippet)])
}

pub(crate) fn warnings_json(warnings: &[Warning]) -> Value {
    let mut all = Vec::new();
    for warning in warnings {
        all.push(json!({
            "kind": warning.kind().name(),
            "message": warning.message(),
            "positions": positions_json(warning.positions()),
        }));
    }
    all.into()
}

pub(crate) fn positions_json(positions: &[SourcePosition]) -> Value {
    let mut all = Vec::new();
    for position in positions {
        all.push(
            json!({ "file": position.file(), "line": position.line(), "label": position.label() }),
        );
    }
    all.into()
}
