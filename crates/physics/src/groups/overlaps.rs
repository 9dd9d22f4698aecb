//! Which boxes of one list meet which of another, by sorting them along an axis.

use ridge_data::Bounds;

/// With a list this short, testing every pair is quicker than sorting.
const SHORT_LIST: usize = 12;

/// Calls `found` once with the indices of each pair that meets.
pub(crate) fn for_each_overlap(first: &[Bounds], second: &[Bounds], mut found: impl FnMut(usize, usize)) {
    if first.len().min(second.len()) <= SHORT_LIST {
        for (a, &one) in first.iter().enumerate() {
            for (b, _) in second.iter().enumerate().filter(|&(_, &other)| one.meets(other)) {
                found(a, b);
            }
        }
        return;
    }
    let axis = widest_axis(second.iter().copied());
    let [first, second] = [first, second].map(|boxes| {
        let mut starts: Vec<_> = boxes.iter().zip(0u32..).map(|(bounds, index)| (bounds.min[axis], index)).collect();
        starts.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        Vec::from_iter(starts.into_iter().map(|(start, index)| (start, boxes[index as usize], index as usize)))
    });
    // Whichever box starts next is tested against those of the other list that start within it.
    let (mut first, mut second) = (&first[..], &second[..]);
    while let (Some(a), Some(b)) = (first.first(), second.first()) {
        let is_first_next = a.0 <= b.0;
        let (&(_, bounds, own), others) = if is_first_next { (a, second) } else { (b, first) };
        let end = bounds.max[axis];
        for &(_, _, other) in others.iter().take_while(|other| other.0 <= end).filter(|other| other.1.meets(bounds)) {
            if is_first_next { found(own, other) } else { found(other, own) }
        }
        if is_first_next {
            first = &first[1..];
        } else {
            second = &second[1..];
        }
    }
}

/// The axis along which some boxes are spread the most. A few that have strayed far do not decide it.
pub(super) fn widest_axis(boxes: impl ExactSizeIterator<Item = Bounds>) -> usize {
    const SAMPLES: usize = 32;
    let stride = boxes.len().div_ceil(SAMPLES).max(1);
    let centers: Vec<_> = boxes.step_by(stride).map(Bounds::center).collect();
    let spreads = [0, 1, 2].map(|axis| {
        let mut along: Vec<_> = centers.iter().map(|center| center[axis]).collect();
        along.sort_unstable_by(f32::total_cmp);
        let outliers = along.len() / 8;
        along.get(outliers).map_or(0.0, |low| along[along.len() - 1 - outliers] - low)
    });
    ridge_data::Vec3::from(spreads).max_position()
}

#[cfg(test)]
mod tests {
    use ridge_data::Vec3;

    use super::*;

    #[test]
    fn the_pairs_are_those_that_a_test_of_every_pair_finds() {
        let mut random = fastrand::Rng::with_seed(0);
        for counts in [[0, 50], [5, 50], [40, 300], [300, 40]] {
            let [first, second] = counts.map(|count| {
                // Whole numbers make boxes start together and just touch.
                let mut point = |limit| Vec3::from([(); 3].map(|()| f32::from(random.u8(..limit))));
                Vec::from_iter((0..count).map(|_| Bounds::around(point(20), point(4))))
            });
            let mut found = Vec::new();
            for_each_overlap(&first, &second, |a, b| found.push((a, b)));
            found.sort_unstable();
            let all = (0..counts[0]).flat_map(|a| (0..counts[1]).map(move |b| (a, b)));
            assert_eq!(found, Vec::from_iter(all.filter(|&(a, b)| first[a].meets(second[b]))));
        }
    }
}
