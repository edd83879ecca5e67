//! Successes and trials per label, in one pass over a row per trial.

use super::interner::Interner;

/// One entry for each distinct label, in order of first appearance.
#[derive(Debug, Default, PartialEq)]
pub struct Groups {
    pub first_rows: Vec<usize>,
    /// Successes and trials, side by side so that a row touches one cache line.
    pub counts: Vec<[i64; 2]>,
}

impl Groups {
    /// Codes must count up from 0 in order of first appearance.
    #[inline]
    fn add(&mut self, row: usize, code: usize, success: bool) {
        if code == self.counts.len() {
            self.first_rows.push(row);
            self.counts.push([0, 0]);
        }
        let [successes, trials] = &mut self.counts[code];
        *successes += i64::from(success);
        *trials += 1;
    }
}

pub fn group_integers(labels: &[i64], outcomes: &[bool]) -> Groups {
    let extremes = |(low, high): (i64, i64), &label: &i64| (low.min(label), high.max(label));
    let (low, high) = labels.iter().fold((i64::MAX, i64::MIN), extremes);
    let span = high.abs_diff(low);
    if span >= (labels.len() as u64).min(u32::MAX.into()) {
        return group_bytes(bytemuck::cast_slice(labels), size_of::<i64>(), outcomes);
    }
    // Labels that lie close together index an array, which is several times faster than hashing.
    let mut numbers = vec![0_u32; span as usize + 1];
    let mut groups = Groups::default();
    for (row, (label, &success)) in labels.iter().zip(outcomes).enumerate() {
        let number = &mut numbers[label.abs_diff(low) as usize];
        if *number == 0 {
            *number = groups.counts.len() as u32 + 1;
        }
        groups.add(row, *number as usize - 1, success);
    }
    groups
}

/// Each label is `width` bytes long.
pub fn group_bytes(labels: &[u8], width: usize, outcomes: &[bool]) -> Groups {
    let (mut groups, mut row) = (Groups::default(), 0);
    Interner::default().intern(labels.chunks_exact(width), |code| {
        groups.add(row, code, outcomes[row]);
        row += 1;
    });
    groups
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn dense_sparse_and_byte_labels_agree(
            rows in prop::collection::vec((-4_i64..5, any::<bool>()), 0..60)
        ) {
            let (dense, outcomes): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
            let sparse: Vec<_> = dense.iter().map(|label| label * (i64::MAX / 4)).collect();
            let bytes: Vec<_> = dense.iter().flat_map(|label| label.to_le_bytes()).collect();
            let groups = group_integers(&dense, &outcomes);
            prop_assert_eq!(&groups, &group_integers(&sparse, &outcomes));
            prop_assert_eq!(&groups, &group_bytes(&bytes, 8, &outcomes));
            for (&first, &[_, trials]) in groups.first_rows.iter().zip(&groups.counts) {
                let equal = dense.iter().filter(|&&label| label == dense[first]);
                prop_assert_eq!(trials, equal.count() as i64);
            }
        }
    }
}
