//! The sums over units from which every interval for a mean, but Gaffke's, is computed.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

const LANES: usize = 8;

#[derive(Clone, Copy, Debug)]
pub enum Weights {
    Unit,
    Trial,
    /// The weights of least variance, for the estimated ICC.
    Optimal,
}

/// A count, or an effective count that need not be whole.
pub trait Count: Copy {
    fn as_float(self) -> f64;
}

impl Count for f64 {
    #[inline(always)]
    fn as_float(self) -> f64 {
        self
    }
}

impl Count for i64 {
    /// Exact from 0 to 2^52. A cast would only be vectorised with AVX-512.
    #[inline(always)]
    fn as_float(self) -> f64 {
        const SHIFT: f64 = (1_u64 << 52) as f64;
        f64::from_bits(self as u64 | SHIFT.to_bits()) - SHIFT
    }
}

/// One data set, summarised. `y` is a unit's rate, `n` its trials and `w` its weight; the weights
/// sum to 1.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub units: f64,
    pub trials: f64,
    pub pooled: f64,
    /// The analysis of variance's stand-in for the common `n` of a balanced design.
    pub typical_trials: f64,
    /// The analysis of variance's estimate, in [0, 1]; 1 if the data say nothing of it.
    pub icc: f64,
    /// Σ n (y − pooled)².
    pub between: f64,
    /// The ICC's variance, by linearisation.
    pub icc_variance: f64,
    /// Σ w y.
    pub mean: f64,
    /// Σ w² (y − mean)².
    pub scatter: f64,
    /// Σ w², Σ w³ and Σ w⁴.
    pub weight_powers: [f64; 3],
    /// Σ w² / n.
    pub noise: f64,
}

impl Moments {
    pub const FIELDS: usize = 13;

    pub fn to_array(self) -> [f64; Self::FIELDS] {
        let [squares, cubes, fourths] = self.weight_powers;
        [
            self.units,
            self.trials,
            self.pooled,
            self.typical_trials,
            self.icc,
            self.between,
            self.icc_variance,
            self.mean,
            self.scatter,
            squares,
            cubes,
            fourths,
            self.noise,
        ]
    }
}

/// Summarises one data set after another, reusing its buffers.
pub struct Summariser {
    level: Level,
    weights: Weights,
    // Both are padded to whole vectors with units that have no trials, and so no weight.
    rates: Vec<f64>,
    trials: Vec<f64>,
}

impl Summariser {
    pub fn new(units: usize, weights: Weights) -> Self {
        let padded = units.next_multiple_of(LANES);
        Self {
            level: Level::new(),
            weights,
            rates: vec![0.0; padded],
            trials: vec![0.0; padded],
        }
    }

    /// A unit's trials are 0, which leaves it out, or at least 1.
    pub fn summarise<T: Count>(&mut self, successes: &[T], trials: &[T]) -> Moments {
        dispatch!(self.level, simd => {
            let buffers = self.rates.iter_mut().zip(&mut self.trials);
            for ((rate, size), (x, n)) in buffers.zip(successes.iter().zip(trials)) {
                (*rate, *size) = (x.as_float(), n.as_float());
            }
            self.moments(simd)
        })
    }

    #[inline(always)]
    fn moments<S: Simd>(&mut self, simd: S) -> Moments {
        let one = f64x8::splat(simd, 1.0);
        let [successes, trials, squared_trials, units] = self.totals(
            simd,
            #[inline(always)]
            |x, n| [x, n, n * n, n.min(one)],
        );
        for (x, n) in self
            .rates
            .chunks_exact_mut(LANES)
            .zip(self.trials.chunks_exact(LANES))
        {
            (f64x8::from_slice(simd, x) / f64x8::from_slice(simd, n).max(one)).store_slice(x);
        }

        let pooled = successes / trials;
        let [between] = self.totals(
            simd,
            #[inline(always)]
            |y, n| [n * (y - pooled) * (y - pooled)],
        );
        let typical_trials = (trials - squared_trials / trials) / (units - 1.0).max(1.0);
        let within = (successes * (1.0 - pooled) - between).max(0.0);
        let icc = if units > 1.0 && trials > units && between + within > 0.0 {
            // Both mean squares, times (units − 1)(trials − units).
            let (between, within) = (between * (trials - units), within * (units - 1.0));
            ((between - within) / (between + (typical_trials - 1.0) * within)).clamp(0.0, 1.0)
        } else {
            1.0
        };

        // The ICC is close to (Pearson's χ² − units) / (trials − units), whose derivative this is.
        let spread = (pooled * (1.0 - pooled)).max(f64::MIN_POSITIVE);
        let share = between / (trials * spread);
        let slope = share * (1.0 - 2.0 * pooled);
        let excess = (share * trials - units) / (trials - units).max(1.0);
        let (per_unit, per_trial) = (spread * (1.0 - excess), spread * excess);
        let [influence] = self.totals(
            simd,
            #[inline(always)]
            |y, n| {
                let gap = y - pooled;
                let term = n * (gap * (gap - slope) - per_trial) - n.min(one) * per_unit;
                [term * term]
            },
        );
        let icc_variance = influence / (spread * (trials - units)).powi(2).max(f64::MIN_POSITIVE);

        // Identical rates, and equal trial weights, give the pooled rate to the last bit.
        let known_mean = (between == 0.0).then_some(pooled);
        let (mean, scatter, weight_powers, noise) = match self.weights {
            Weights::Unit => self.weighted(
                simd,
                known_mean,
                #[inline(always)]
                |n| n.min(one),
            ),
            Weights::Trial => self.weighted(
                simd,
                Some(pooled),
                #[inline(always)]
                |n| n,
            ),
            Weights::Optimal => self.weighted(
                simd,
                known_mean,
                #[inline(always)]
                |n| n / ((n - 1.0) * icc + 1.0).max(one),
            ),
        };
        Moments {
            units,
            trials,
            pooled,
            typical_trials,
            icc,
            between,
            icc_variance,
            mean,
            scatter,
            weight_powers,
            noise,
        }
    }

    /// The mean, scatter, weight powers and noise, for weights in proportion to `weight(n)`.
    #[inline(always)]
    fn weighted<S: Simd>(
        &self,
        simd: S,
        known_mean: Option<f64>,
        weight: impl Fn(f64x8<S>) -> f64x8<S>,
    ) -> (f64, f64, [f64; 3], f64) {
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
        let mean = known_mean.unwrap_or(weighted / total);
        let [scatter] = self.totals(
            simd,
            #[inline(always)]
            |y, n| {
                let deviation = weight(n) * (y - mean);
                [deviation * deviation]
            },
        );
        let scale = 1.0 / (total * total);
        let powers = [
            squares * scale,
            cubes * total * scale * scale,
            fourths * scale * scale,
        ];
        (mean, scatter * scale, powers, noise * scale)
    }

    /// The sums of `terms(rate, trials)`, added in the same order on every CPU.
    #[inline(always)]
    fn totals<S: Simd, const N: usize>(
        &self,
        simd: S,
        terms: impl Fn(f64x8<S>, f64x8<S>) -> [f64x8<S>; N],
    ) -> [f64; N] {
        let mut sums = [f64x8::splat(simd, 0.0); N];
        for (y, n) in self
            .rates
            .chunks_exact(LANES)
            .zip(self.trials.chunks_exact(LANES))
        {
            let terms = terms(f64x8::from_slice(simd, y), f64x8::from_slice(simd, n));
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += term;
            }
        }
        let mut totals = [0.0; N];
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = sum.reduce_sum();
        }
        totals
    }
}
