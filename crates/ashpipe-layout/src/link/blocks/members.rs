//! Comparing two declarations of the same memory, member by member.
//!
//! Compilers wrap, flatten and rename freely, and a stage may declare only what it reads. So two
//! blocks disagree only if one name has two offsets, or if members that overlap are not alike.

use std::collections::HashMap;

use ashpipe_reflect::{Block, Member, ScalarType, TypeKind};

/// How the names of members start that only keep a place.
const PLACEHOLDERS: [&str; 4] = ["pad", "unused", "reserved", "dummy"];

/// One side of a disagreement.
pub(super) struct Field<'m> {
    /// Such as `lights[0].color`. A nameless member goes by its position.
    pub(super) path: String,
    pub(super) member: Member<'m>,
}

/// A member, and the way to it. A path is spelled out only for a disagreement.
#[derive(Clone, Copy)]
struct Node<'a, 'm> {
    member: Member<'m>,
    step: Step,
    parent: Option<&'a Node<'a, 'm>>,
}

#[derive(Clone, Copy)]
enum Step {
    Member(usize),
    FirstElement,
}

/// `Err` holds the two sides of the first disagreement.
type Agreement<'m> = Result<(), Box<[Field<'m>; 2]>>;

/// Sorted by offset, and without placeholders.
fn nodes<'a, 'm>(
    members: impl Iterator<Item = Member<'m>>,
    parent: Option<&'a Node<'a, 'm>>,
) -> Vec<Node<'a, 'm>> {
    let mut nodes = Vec::new();
    for (position, member) in members.enumerate() {
        if !is_placeholder(member) {
            nodes.push(Node { member, step: Step::Member(position), parent });
        }
    }
    nodes.sort_by_key(|node| node.member.offset());
    nodes
}

fn is_placeholder(member: Member) -> bool {
    let name = member.name().unwrap_or("").trim_start_matches('_');
    PLACEHOLDERS
        .iter()
        .any(|word| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
}

impl<'m> Node<'_, 'm> {
    fn name(&self) -> Option<&'m str> {
        match self.step {
            Step::Member(_) => self.member.name(),
            Step::FirstElement => None,
        }
    }

    /// What it holds, inside any structs that only wrap it.
    fn content(&self) -> Member<'m> {
        self.member.unwrapped()
    }

    fn is_struct(&self) -> bool {
        matches!(self.content().ty().kind(), TypeKind::Struct)
    }

    fn end(&self) -> u64 {
        match self.content().ty().kind() {
            TypeKind::Array { length: None, .. } => u64::MAX,
            _ => self.content().end(),
        }
    }

    fn size(&self) -> u64 {
        self.end().saturating_sub(self.member.offset())
    }

    /// Its members, or itself if it has none.
    fn parts(&self) -> Vec<Node<'_, 'm>> {
        if self.is_struct() { nodes(self.member.members(), Some(self)) } else { vec![*self] }
    }

    fn first_element(&self) -> Option<Node<'_, 'm>> {
        let array = self.content();
        let TypeKind::Array { .. } = array.ty().kind() else { return None };
        Some(Node { member: array.element(0)?, step: Step::FirstElement, parent: Some(self) })
    }

    fn path(&self) -> String {
        let mut path = self.parent.map(Node::path).unwrap_or_default();
        let Step::Member(position) = self.step else { return path + "[0]" };
        if !path.is_empty() {
            path.push('.');
        }
        match self.member.name() {
            Some(name) => path + name,
            None => path + &position.to_string(),
        }
    }
}

fn disagree<'m>(own: &Node<'_, 'm>, other: &Node<'_, 'm>) -> Agreement<'m> {
    Err(Box::new([own, other].map(|node| Field { path: node.path(), member: node.content() })))
}

pub(super) struct Comparison<'a> {
    pub(super) steps_left: &'a mut usize,
    /// Where the shorter block ends, if its last member may be just the start of the other's.
    pub(super) cut: Option<u64>,
    /// HLSL and Slang call row-major what GLSL calls column-major.
    pub(super) is_one_language: bool,
}

impl Comparison<'_> {
    pub(super) fn first_disagreement<'m>(
        mut self,
        first: Block<'m>,
        second: Block<'m>,
    ) -> Option<[Field<'m>; 2]> {
        if *self.steps_left == 0 {
            return None;
        }
        let own = nodes(first.members(), None);
        let other = nodes(second.members(), None);
        self.lists(&own, &other).err().map(|fields| *fields)
    }

    /// Both lists are sorted by offset.
    fn lists<'m>(&mut self, own: &[Node<'_, 'm>], other: &[Node<'_, 'm>]) -> Agreement<'m> {
        *self.steps_left = self.steps_left.saturating_sub(own.len() + other.len());
        check_names(own, other)?;
        let mut own = own;
        let mut other = other;
        while let ([first, own_rest @ ..], [second, other_rest @ ..]) = (own, other)
            && *self.steps_left > 0
        {
            if first.member.offset() < second.end() && second.member.offset() < first.end() {
                self.overlapping(first, second)?;
            }
            if first.end() <= second.end() {
                own = own_rest;
            } else {
                other = other_rest;
            }
        }
        Ok(())
    }

    fn overlapping<'m>(&mut self, own: &Node<'_, 'm>, other: &Node<'_, 'm>) -> Agreement<'m> {
        let is_cut = self.cut == Some(own.end().min(other.end()));
        match (own.first_element(), other.first_element()) {
            (Some(element), None) if is_cut && other.end() <= element.end() => {
                return self.overlapping(&element, other);
            }
            (None, Some(element)) if is_cut && own.end() <= element.end() => {
                return self.overlapping(own, &element);
            }
            _ => {}
        }
        if own.is_struct() || other.is_struct() {
            self.structs(own, other)
        } else {
            self.leaves(own, other, is_cut)
        }
    }

    /// Names count only among equals, so a struct that merely holds the other is opened alone.
    fn structs<'m>(&mut self, own: &Node<'_, 'm>, other: &Node<'_, 'm>) -> Agreement<'m> {
        let are_rivals = own.is_struct() && other.is_struct() && own.name() != other.name();
        if are_rivals && own.size() > other.size() {
            self.lists(&own.parts(), &[*other])
        } else if are_rivals && own.size() < other.size() {
            self.lists(&[*own], &other.parts())
        } else {
            self.lists(&own.parts(), &other.parts())
        }
    }

    /// Neither is a struct. With `is_cut`, the shorter one ends its block.
    fn leaves<'m>(
        &mut self,
        own: &Node<'_, 'm>,
        other: &Node<'_, 'm>,
        is_cut: bool,
    ) -> Agreement<'m> {
        let first = own.content();
        let second = other.content();
        if first.offset() != second.offset() {
            // One stage may have a name for the last lane of what to the other is just a vector.
            if is_lane_of(first, second) || is_lane_of(second, first) {
                return Ok(());
            }
            return disagree(own, other);
        }
        // Under one name, the shorter is the start of the longer. Under two, they are two things.
        let is_renamed = matches!((own.name(), other.name()), (Some(a), Some(b)) if a != b);
        let are_two_things = (is_renamed && !is_cut) || is_plural(first) != is_plural(second);
        if own.end() != other.end() && are_two_things {
            return disagree(own, other);
        }
        if let (Some(own_element), Some(other_element)) =
            (own.first_element(), other.first_element())
        {
            if first.array_stride() != second.array_stride() {
                return disagree(own, other);
            }
            return self.overlapping(&own_element, &other_element);
        }
        if let (TypeKind::Matrix { .. }, TypeKind::Matrix { .. }) =
            (first.ty().kind(), second.ty().kind())
        {
            let is_transposed =
                self.is_one_language && first.is_row_major() != second.is_row_major();
            if is_transposed || first.matrix_stride() != second.matrix_stride() {
                return disagree(own, other);
            }
        }
        match (first.ty().innermost().scalar(), second.ty().innermost().scalar()) {
            (Some(a), Some(b)) if !are_alike(a, b) => disagree(own, other),
            _ => Ok(()),
        }
    }
}

/// Finds a name that has two offsets.
fn check_names<'m>(own: &[Node<'_, 'm>], other: &[Node<'_, 'm>]) -> Agreement<'m> {
    // Most often both stages include one declaration, and then no table is needed.
    let is_same =
        |(a, b): &(&Node, &Node)| a.name() == b.name() && a.member.offset() == b.member.offset();
    let same = own.iter().zip(other).take_while(is_same).count();
    let mut by_name = HashMap::new();
    for node in &own[same..] {
        if let Some(name) = node.name() {
            by_name.insert(name, node);
        }
    }
    for node in &other[same..] {
        if let Some(name) = node.name()
            && let Some(namesake) = by_name.get(name)
            && namesake.content().offset() != node.content().offset()
        {
            return disagree(namesake, node);
        }
    }
    Ok(())
}

fn is_lane_of(lane: Member, vector: Member) -> bool {
    let (TypeKind::Scalar(own), TypeKind::Vector { scalar, .. }) =
        (lane.ty().kind(), vector.ty().kind())
    else {
        return false;
    };
    own == scalar
}

/// Whether it is an array or a matrix. Slang writes a matrix as an array of vectors.
fn is_plural(member: Member) -> bool {
    matches!(member.ty().kind(), TypeKind::Array { .. } | TypeKind::Matrix { .. })
}

/// Signs do not count: a `bool` is a `uint` to one compiler and an `int` to its user.
fn are_alike(first: ScalarType, second: ScalarType) -> bool {
    first == second || (first.bits() == second.bits() && !first.is_float() && !second.is_float())
}
