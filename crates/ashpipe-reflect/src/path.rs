//! Follows a path such as `lights[2].color` through a block.

use crate::text::{Printable, nearest};
use crate::{Block, Member, PathError, Type, TypeKind};

pub(crate) fn follow<'m>(block: &Block<'m>, path: &str) -> Result<Member<'m>, PathError> {
    // The member reached so far. At first there is none, only the block.
    let mut current: Option<Member<'m>> = None;
    let mut rest = path;
    loop {
        let (ty, offset) = match current {
            Some(member) => (member.ty(), member.offset()),
            None => (block.ty(), 0),
        };
        let (member, after) = if let Some(inside) = rest.strip_prefix('[') {
            let Some((index, after)) = split_index(inside) else {
                return Err(PathError::Syntax(path.to_owned()));
            };
            // A block or struct that only wraps an array can be indexed as if it were that array.
            let outer = if current.is_some() { current } else { Member::only(ty, offset) };
            let Some(array) = outer.map(|outer| outer.unwrapped()) else {
                return Err(bad_index(ty, parent(block, path, rest), index));
            };
            let Some(element) = array.element(index) else {
                return Err(bad_index(array.ty(), parent(block, path, rest), index));
            };
            (element, after)
        } else {
            find(ty, offset, rest).ok_or_else(|| no_member(ty, parent(block, path, rest), rest))?
        };
        current = Some(member);
        rest = match after.as_bytes() {
            [] => return Ok(member),
            [b'[', ..] => after,
            [b'.', _, ..] => &after[1..],
            _ => return Err(PathError::Syntax(path.to_owned())),
        };
    }
}

/// Splits `2].color` into the index and what follows the bracket.
fn split_index(inside: &str) -> Option<(u32, &str)> {
    let (digits, after) = inside.split_once(']')?;
    Some((digits.parse().ok()?, after))
}

fn first_segment(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

/// The member of `ty` that `path` starts with, and the rest of the path.
fn find<'m, 'p>(ty: Type<'m>, offset: u64, path: &'p str) -> Option<(Member<'m>, &'p str)> {
    if let Some(named) = find_by_name(ty, offset, path) {
        return Some(named);
    }
    let segment = first_segment(path);
    if let Ok(position) = segment.parse() {
        let member = Member::all(ty, offset).nth(position)?;
        return Some((member, &path[segment.len()..]));
    }
    // naga and Slang wrap data in a struct of one member, which the path may leave out.
    let wrapped = Member::only(ty, offset)?;
    find(wrapped.ty(), wrapped.offset(), path)
}

/// Names may contain dots, so the longest that fits wins.
fn find_by_name<'m, 'p>(ty: Type<'m>, offset: u64, path: &'p str) -> Option<(Member<'m>, &'p str)> {
    let mut best: Option<(Member, &str)> = None;
    for member in Member::all(ty, offset) {
        let Some(name) = member.name() else { continue };
        let Some(after) = path.strip_prefix(name) else { continue };
        let ends_segment = matches!(after.as_bytes().first(), None | Some(b'.' | b'['));
        let is_longer = best.is_none_or(|(_, best_after)| after.len() < best_after.len());
        if ends_segment && is_longer {
            best = Some((member, after));
        }
    }
    best
}

/// Names what `path` leads to before `rest`, for an error.
fn parent(block: &Block, path: &str, rest: &str) -> String {
    let walked = &path[..path.len() - rest.len()];
    if walked.is_empty() {
        return block.to_string();
    }
    format!("`{}`", Printable(walked.trim_end_matches('.')))
}

fn bad_index(ty: Type, parent: String, index: u32) -> PathError {
    match ty.kind() {
        // A column that exists can be refused only because it does not lie in one place.
        TypeKind::Matrix { .. } if index < ty.part_count() => {
            PathError::NotIndexable { parent, ty: format!("a row-major {ty}") }
        }
        TypeKind::Array { .. } | TypeKind::Vector { .. } | TypeKind::Matrix { .. } => {
            PathError::BadIndex { parent, index, ty: ty.to_string() }
        }
        _ => PathError::NotIndexable { parent, ty: ty.to_string() },
    }
}

fn no_member(ty: Type, parent: String, path: &str) -> PathError {
    let name = first_segment(path);
    // The suggestion may come from any struct that `find` looked in.
    let levels = std::iter::successors(Some(ty), |&ty| Some(Member::only(ty, 0)?.ty()));
    let members = levels.flat_map(|ty| ty.members());
    let names: Vec<_> = members.filter_map(|member| member.name()).collect();
    let is_stripped = names.is_empty() && ty.members().len() > 0 && name.parse::<u32>().is_err();
    let nearest = nearest(name, names).map(str::to_owned);
    PathError::NoMember { parent, name: name.to_owned(), nearest, is_stripped }
}
