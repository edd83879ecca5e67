//! The sums over units from which every interval for a mean, but Gaffke's, is computed.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

pub use crate::vector::LANES;

/// Data sets up to this size each take one lane, which needs no sums across lanes. The layout
/// depends on nothing else, so a data set gives the same bits alone as in a batch.
const MAX_UNITS_IN_ONE_LANE: usize = 256;
/// Where a unit's counts for all data sets lie together, memory is only fast in runs this long.
const BLOCKS_AT_ONCE: usize = 32;

/// The figures for each data set. `Moments` in the Python package names and describes them.
pub const FIELDS: usize = 13;

#[derive(Clone, Copy, Debug)]
pub enum Weights {
    Unit,
    Trial,
    /// The weights of least variance, for the estimated ICC.
    Optimal,
}

/// Successes, or trials, by data set and unit. Trials are 0, which leaves a unit out, or at least 1.
pub trait Counts {
    /// The number of data sets, and of units in each.
    fn shape(&self) -> (usize, usize);
    /// Copies one data set to the start of `out`.
    fn copy_set(&self, set: usize, out: &mut [f64]);
    /// Copies data sets in blocks of `LANES`, to `out[block * units + unit][lane]`.
    fn copy_side_by_side(&self, sets: Range<usize>, out: &mut [[f64; LANES]]);
}

/// Fills `table`, which has a row for each field and a column for each data set. Returns whether
/// 0 <= successes <= trials <= `max_trials` throughout, which costs nothing while they are at hand.
pub fn summarise<C: Counts>(
    successes: &C,
    trials: &C,
    weights: Weights,
    max_trials: f64,
    table: &mut [f64],
) -> bool {
    let (sets, units) = successes.shape();
    let shared = units > MAX_UNITS_IN_ONE_LANE;
    let (width, length) = if shared {
        (1, units.div_ceil(LANES))
    } else {
        (LANES, units)
    };
    let blocks = if shared {
        1
    } else {
        BLOCKS_AT_ONCE.min(sets.div_ceil(LANES))
    };
    let mut buffers = [(); 2].map(|()| vec![[0.0; LANES]; blocks * length]);
    dispatch!(Level::new(), simd => {
        let mut valid = true;
        for start in (0..sets).step_by(blocks * width) {
            let tile = start..sets.min(start + blocks * width);
            for (counts, buffer) in [successes, trials].into_iter().zip(&mut buffers) {
                if shared {
                    counts.copy_set(start, buffer.as_flattened_mut());
                } else {
                    counts.copy_side_by_side(tile.clone(), buffer);
                }
            }
            let [x, n] = &mut buffers;
            let parts = x.chunks_exact_mut(length).zip(n.chunks_exact(length));
            for (first, (rates, trials)) in tile.step_by(width).zip(parts) {
                let mut block = Block { rates, trials, shared };
                // Spare lanes hold what an earlier block left, so only those in use are judged.
                let filled = width.min(sets - first);
                valid &= block.slack(simd, max_trials).as_slice()[..filled].iter().all(|&slack| slack == 0.0);
                for (row, field) in table.chunks_exact_mut(sets).zip(block.fields(simd, weights)) {
                    row[first..][..filled].copy_from_slice(&field.as_slice()[..filled]);
                }
            }
        }
        valid
    })
}

/// Eight small data sets side by side, or one large one `shared` among the lanes and padded with
/// units that have no trials.
struct Block<'a> {
    /// These hold the successes until `fields` divides them.
    rates: &'a mut [[f64; LANES]],
    trials: &'a [[f64; LANES]],
    shared: bool,
}

impl Block<'_> {
    /// 0 for a data set whose counts are in range, and otherwise negative.
    #[inline(always)]
    fn slack<S: Simd>(&self, simd: S, max_trials: f64) -> f64x8<S> {
        let mut slack = f64x8::splat(simd, 0.0);
        for (x, n) in self.rates.iter().zip(self.trials) {
            let (x, n) = (f64x8::from_slice(simd, x), f64x8::from_slice(simd, n));
            slack = slack.min(x.min(n - x).min(-n + max_trials));
        }
        self.across_lanes(simd, [slack])[0]
    }

    #[inline(always)]
    fn fields<S: Simd>(&mut self, simd: S, weights: Weights) -> [f64x8<S>; FIELDS] {
        let [zero, one, tiny] =
            [0.0, 1.0, f64::MIN_POSITIVE].map(|value| f64x8::splat(simd, value));
        let mut sums = [zero; 4];
        for (rate, n) in self.rates.iter_mut().zip(self.trials) {
            let (x, n) = (f64x8::from_slice(simd, rate), f64x8::from_slice(simd, n));
            (x / n.max(one)).store_slice(rate);
            add(&mut sums, [x, n, n * n, n.min(one)]);
        }
        let [successes, trials, squared_trials, units] = self.across_lanes(simd, sums);
        let (pooled, repeats) = (successes / trials, trials - units);

        let [between] = self.totals(
            simd,
            #[inline(always)]
            |y, n| [n * (y - pooled) * (y - pooled)],
        );
        let within = (successes * (one - pooled) - between).max(zero);
        let typical_trials = (trials - squared_trials / trials) / (units - one).max(one);
        // Both mean squares, times (units − 1)(trials − units).
        let squares = (between * repeats, within * (units - one));
        let total = squares.0 + (typical_trials - one) * squares.1;
        let known = total.simd_gt(zero) & units.simd_gt(one) & repeats.simd_gt(zero);
        let icc = known.select(((squares.0 - squares.1) / total).max(zero).min(one), one);

        // The ICC is close to (Pearson's χ² − units) / (trials − units), whose derivative this is.
        let spread = (pooled * (one - pooled)).max(tiny);
        let share = between / (trials * spread);
        let slope = share * (one - pooled * 2.0);
        let per_trial = spread * (share * trials - units) / repeats.max(one);
        let [influence] = self.totals(
            simd,
            #[inline(always)]
            |y, n| {
                let gap = y - pooled;
                let term =
                    n * (gap * (gap - slope) - per_trial) - n.min(one) * (spread - per_trial);
                [term * term]
            },
        );
        let icc_variance = influence / (spread * repeats * spread * repeats).max(tiny);

        // Identical rates, and equal trial weights, give the pooled rate to the last bit.
        let exact = between.simd_eq(zero);
        let keep_exact = |mean| exact.select(pooled, mean);
        let [mean, scatter, squares, cubes, fourths, noise] = match weights {
            Weights::Unit => self.weighted(
                simd,
                keep_exact,
                #[inline(always)]
                |n| n.min(one),
            ),
            Weights::Trial => self.weighted(
                simd,
                |_| pooled,
                #[inline(always)]
                |n| n,
            ),
            Weights::Optimal => self.weighted(
                simd,
                keep_exact,
                #[inline(always)]
                |n| n / ((n - one) * icc + one).max(one),
            ),
        };
        [
            units,
            trials,
            pooled,
            typical_trials,
            icc,
            between,
            icc_variance,
            mean,
            scatter,
            squares,
            cubes,
            fourths,
            noise,
        ]
    }

    /// Σ w y, Σ w² (y − mean)², Σ w², Σ w³, Σ w⁴ and Σ w²/n, for w in proportion to `weight(n)`.
    #[inline(always)]
    fn weighted<S: Simd>(
        &self,
        simd: S,
        settle_mean: impl Fn(f64x8<S>) -> f64x8<S>,
        weight: impl Fn(f64x8<S>) -> f64x8<S>,
    ) -> [f64x8<S>; 6] {
        let one = f64x8::splat(simd, 1.0);
        let [total, weighted, squares, cubes, fourths, noise] = self.totals(
            simd,
            #[inline(always)]
            |y, n| {
                let w = weight(n);
                let square = w * w;
                [
                    w,
                    w * y,
                    square,
                    square * w,
                    square * square,
                    square / n.max(one),
                ]
            },
        );
        let mean = settle_mean(weighted / total);
        let [scatter] = self.totals(
            simd,
            #[inline(always)]
            |y, n| {
                let deviation = weight(n) * (y - mean);
                [deviation * deviation]
            },
        );
        let scale = one / (total * total);
        [
            mean,
            scatter * scale,
            squares * scale,
            cubes * total * scale * scale,
            fourths * scale * scale,
            noise * scale,
        ]
    }

    /// Each data set's sums of `terms(rate, trials)`, added in the same order on every CPU.
    #[inline(always)]
    fn totals<S: Simd, const N: usize>(
        &self,
        simd: S,
        terms: impl Fn(f64x8<S>, f64x8<S>) -> [f64x8<S>; N],
    ) -> [f64x8<S>; N] {
        let mut sums = [f64x8::splat(simd, 0.0); N];
        for (y, n) in self.rates.iter().zip(self.trials) {
            add(
                &mut sums,
                terms(f64x8::from_slice(simd, y), f64x8::from_slice(simd, n)),
            );
        }
        self.across_lanes(simd, sums)
    }

    #[inline(always)]
    fn across_lanes<S: Simd, const N: usize>(
        &self,
        simd: S,
        mut sums: [f64x8<S>; N],
    ) -> [f64x8<S>; N] {
        if self.shared {
            for sum in &mut sums {
                *sum = f64x8::splat(simd, sum.reduce_sum());
            }
        }
        sums
    }
}

#[inline(always)]
fn add<S: Simd, const N: usize>(sums: &mut [f64x8<S>; N], terms: [f64x8<S>; N]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}
