//! A value for each cell of a resource, stored by runs of equal ones.

use std::ops::Range;

use super::Cells;

// The bounds on a block's length. Inserting moves only the rest of one block.
const LONGEST_BLOCK: usize = 64;
const SHORTEST_BLOCK: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Span<V> {
    start: u64,
    end: u64,
    value: V,
}

/// While all cells have one value, it is stored in place, and nothing is allocated.
#[derive(Clone, Debug)]
pub(crate) struct Spans<V> {
    size: u64,
    /// The value of every cell, if there are no blocks.
    whole: V,
    /// End to end, their spans cover all cells. None is empty.
    blocks: Vec<Vec<Span<V>>>,
}

impl<V: Copy + PartialEq> Spans<V> {
    #[inline]
    pub(crate) fn new(size: u64, value: V) -> Self {
        Self { size, whole: value, blocks: Vec::new() }
    }

    #[inline]
    pub(crate) fn all(&self) -> Cells {
        0..self.size
    }

    /// Whether there are more runs than `most`, which is not 0.
    pub(crate) fn has_more_than(&self, most: usize) -> bool {
        self.blocks.iter().flatten().nth(most).is_some()
    }

    /// A measure of how many runs there are, which costs nothing to take.
    #[inline]
    pub(super) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Shows `visitor` each run within `cells`, which are not empty.
    #[inline]
    pub(crate) fn visit(&self, cells: Cells, mut visitor: impl FnMut(Cells, &V)) {
        if self.blocks.is_empty() {
            return visitor(cells, &self.whole);
        }
        for block in &self.blocks[self.block_with(cells.start)..] {
            for span in &block[span_with(block, cells.start)..] {
                visitor(span.start.max(cells.start)..span.end.min(cells.end), &span.value);
                if span.end >= cells.end {
                    return;
                }
            }
        }
    }

    /// Has `change` make a new value for each run within `cells`, which are not empty.
    #[inline]
    pub(crate) fn update(&mut self, cells: Cells, mut change: impl FnMut(Cells, &mut V)) {
        if self.blocks.is_empty() {
            let mut value = self.whole;
            change(cells.clone(), &mut value);
            if cells == self.all() {
                self.whole = value;
            } else if value != self.whole {
                self.split_whole(cells, value);
            }
            return;
        }

        let first = self.block_with(cells.start);
        let mut last = first;
        while update_block(&mut self.blocks[last], &cells, &mut change) < cells.end {
            last += 1;
        }
        let length = self.blocks[first].len();
        let least = if self.blocks.len() == 1 { 2 } else { SHORTEST_BLOCK };
        if first != last || !(least..=LONGEST_BLOCK).contains(&length) {
            self.rebalance(first..last + 1);
        }
    }

    #[inline]
    fn block_with(&self, cell: u64) -> usize {
        // Work tends to go through a resource from its start to its end.
        let last = self.blocks.len() - 1;
        if self.blocks[last][0].start <= cell {
            return last;
        }
        self.blocks.partition_point(|block| block[0].start <= cell) - 1
    }

    fn split_whole(&mut self, cells: Cells, value: V) {
        let mut block = vec![Span { start: 0, end: self.size, value: self.whole }];
        update_block(&mut block, &cells, &mut |_, old| *old = value);
        self.blocks.push(block);
    }

    /// Deals the spans of these blocks out anew, to blocks that are about half full.
    #[cold]
    fn rebalance(&mut self, mut which: Range<usize>) {
        let length: usize = self.blocks[which.clone()].iter().map(Vec::len).sum();
        // Few spans must join their neighbours', or there could be a block for each.
        if length <= LONGEST_BLOCK || which.len() > 1 {
            which = which.start.saturating_sub(1)..self.blocks.len().min(which.end + 1);
        }
        let mut spans = self.blocks[which.clone()].concat();
        let all = 0..spans.len();
        join_equal(&mut spans, all);
        if let [only] = spans[..]
            && which.len() == self.blocks.len()
        {
            self.whole = only.value;
            self.blocks.clear();
            return;
        }

        let count = (spans.len() / (LONGEST_BLOCK / 2)).max(1);
        let mut blocks = Vec::with_capacity(count);
        for chunk in spans.chunks(spans.len().div_ceil(count)) {
            // An update adds at most two spans, so a block never has to move.
            let mut block = Vec::with_capacity(LONGEST_BLOCK + 2);
            block.extend_from_slice(chunk);
            blocks.push(block);
        }
        self.blocks.splice(which, blocks);
    }
}

/// The index of the first span of `block` that ends after `cell`.
#[inline]
fn span_with<V>(block: &[Span<V>], cell: u64) -> usize {
    let last = block.len() - 1;
    if block[last].start <= cell { last } else { block.partition_point(|span| span.end <= cell) }
}

/// Updates those of `cells` that are in `block`, and returns where the block ends.
#[inline]
fn update_block<V: Copy + PartialEq>(
    block: &mut Vec<Span<V>>,
    cells: &Cells,
    change: &mut impl FnMut(Cells, &mut V),
) -> u64 {
    let first = span_with(block, cells.start);
    let mut index = first;
    let mut has_changed = false;
    while index < block.len() && block[index].start < cells.end {
        let old = block[index];
        let mut new =
            Span { start: old.start.max(cells.start), end: old.end.min(cells.end), ..old };
        change(new.start..new.end, &mut new.value);
        if new.value != old.value {
            has_changed = true;
            if old.start < new.start {
                block.insert(index, Span { end: new.start, ..old });
                index += 1;
            }
            block[index] = new;
            if new.end < old.end {
                index += 1;
                block.insert(index, Span { start: new.end, ..old });
            }
        }
        index += 1;
    }
    if has_changed {
        join_equal(block, first.saturating_sub(1)..block.len().min(index + 1));
    }
    block[block.len() - 1].end
}

/// Joins neighbours with equal values, among the spans at these indices.
#[inline]
fn join_equal<V: Copy + PartialEq>(spans: &mut Vec<Span<V>>, among: Range<usize>) {
    let mut kept = among.start;
    for index in among.start + 1..among.end {
        if spans[index].value == spans[kept].value {
            spans[kept].end = spans[index].end;
        } else {
            kept += 1;
            spans[kept] = spans[index];
        }
    }
    if kept + 1 < among.end {
        spans.drain(kept + 1..among.end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_hold_what_an_array_would() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [1, 7, 300, 5000] {
            let mut spans = Spans::new(size, 0u8);
            let mut expected = vec![0u8; size as usize];
            for round in 0..6000 {
                let start = random.u64(..size);
                let longest = if round % 500 == 0 { size } else { 3 };
                let end = size.min(start + random.u64(1..=longest));
                let value = random.u8(..3);
                let change = |old: &mut u8| *old = if round % 2 == 0 { value } else { *old ^ 1 };
                spans.update(start..end, |_, old| change(old));
                expected[start as usize..end as usize].iter_mut().for_each(change);

                let start = random.u64(..size);
                let end = size.min(start + random.u64(1..200));
                let mut found = Vec::new();
                spans.visit(start..end, |cells, &value| found.extend(cells.map(|_| value)));
                assert_eq!(found, expected[start as usize..end as usize]);
            }
            // Only where two blocks meet can neighbours be equal.
            let runs = expected.chunk_by(|a, b| a == b).count();
            assert!(!spans.has_more_than(runs + spans.blocks.len()));
            assert!(spans.blocks.iter().all(|block| block.len() <= LONGEST_BLOCK));

            spans.update(0..size, |_, old| *old = 9);
            assert!(spans.blocks.is_empty() && spans.whole == 9);
        }
    }

    #[test]
    fn cells_that_come_to_be_equal_one_by_one_become_one_run() {
        let mut spans = Spans::new(4000, false);
        for cell in (0..4000).step_by(2).chain((1..4000).step_by(2)) {
            spans.update(cell..cell + 1, |_, value| *value = true);
        }
        assert!(spans.blocks.is_empty());
    }
}
