//! Checking a layout for descriptor heaps against a device. None of the limits on sets applies.

use crate::{HeapBinding, HeapBytes, HeapTable, LayoutDescription, LimitError, Limits, Placement};

impl Limits {
    /// `label` names a binding by its set and its number.
    pub(super) fn exceeded_in_heaps(
        &self,
        layout: &LayoutDescription,
        label: impl Fn(u32, u32) -> String,
    ) -> Vec<LimitError> {
        let properties = &self.properties().descriptor_heap;
        let mut exceeded = Vec::new();
        let mut last_table = None;
        for (index, set) in (0..).zip(layout.sets()) {
            let table = HeapTable::new(set, properties);
            if table.size() != HeapBytes::default() {
                last_table = Some(index);
            }
            self.check_room(table.size(), || format!("the table of set {index}"), &mut exceeded);
            for (binding, place) in set.bindings().iter().zip(table.bindings()) {
                let label = || label(index, binding.binding());
                if let Some(Placement::Fixed(_)) = binding.placement() {
                    self.check_fixed(place, binding.descriptors(), label, &mut exceeded);
                }
                for sampler in binding.samplers() {
                    exceeded.extend(self.exceeded_by_sampler(sampler));
                }
            }
        }

        let own = layout.push_data_size();
        let for_tables = last_table.map_or(0, |set: u32| 8 * (u64::from(set) + 1));
        let limit = ("maxPushDataSize", properties.max_push_data_size & !3);
        let outcome = self.check(u64::from(own) + for_tables, limit, |_| {
            format!(
                "{own} bytes of push data, with {for_tables} more for where its sets' tables start,"
            )
        });
        exceeded.extend(outcome.err());
        exceeded
    }

    fn check_fixed(
        &self,
        place: &HeapBinding,
        count: u32,
        label: impl Fn() -> String,
        exceeded: &mut Vec<LimitError>,
    ) {
        let mut end = HeapBytes::default();
        let HeapBinding { offset, stride } = *place;
        for (offset, stride, end) in [
            (offset.resources, stride.resources, &mut end.resources),
            (offset.samplers, stride.samplers, &mut end.samplers),
        ] {
            if stride == 0 {
                continue;
            }
            *end = offset.saturating_add(stride.saturating_mul(count));
            let limit = (
                format!("a multiple of its descriptors' size of {stride}"),
                offset - offset % stride,
            );
            let outcome =
                self.check(offset, limit, |_| format!("the offset {offset} of {}", label()));
            exceeded.extend(outcome.err());
        }
        self.check_room(end, label, exceeded);
    }

    /// Checks that heaps can reach to `end`, where `what` ends.
    pub(crate) fn check_room(
        &self,
        end: HeapBytes,
        what: impl Fn() -> String,
        exceeded: &mut Vec<LimitError>,
    ) {
        let most = self.properties().descriptor_heap.most_room();
        for (end, limit) in [
            (end.resources, ("maxResourceHeapSize", most.resources)),
            (end.samplers, ("maxSamplerHeapSize", most.samplers)),
        ] {
            let outcome =
                self.check(end, limit, |end| format!("{}, which ends at byte {end},", what()));
            exceeded.extend(outcome.err());
        }
    }
}
