//! Splicing: a read-only [`Source`], and an [`Editor`] that gathers what goes in and comes out.

mod annotations;
mod code;
mod declarations;
mod editor;
mod grammar;
mod interface;
mod source;
mod unshare;

pub(crate) use code::Code;
pub(crate) use editor::Editor;
pub(crate) use grammar::{Decode, Section, string};
pub(crate) use interface::Interface;
pub(crate) use source::{Source, reachable};
pub(crate) use unshare::{Footprint, unshare};
