//! Lower-tail quantiles of beta distributions, for the shapes and levels that batches bring.
//!
//! A general routine would take most of a batch's time. This one works on eight distributions at
//! once: it makes a close first guess, measures its tail, and corrects it to fourth order. A lane
//! keeps the first value that converges, so its neighbours never affect it.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use fearless_simd::{Level, dispatch, f64x8, mask64x8, prelude::*};

use crate::special::stirling_remainder;
use crate::vector::{LANES, exp};

const SHAPES: RangeInclusive<f64> = 2.0..=1e6;
const SCORES: RangeInclusive<f64> = 0.8..=6.0;
const MAX_ROUNDS: usize = 3;
const MAX_TERMS: u32 = 200;
/// A relative error in the tail whose fifth power, left by the correction, is negligible.
const CLOSE: f64 = 5e-3;

/// Sets each `quantiles[i]` to the point that leaves `tails[i]` in the lower tail of
/// Beta(`a[i]`, `b[i]`), or to NaN where this method does not apply. `scores[i]` is the normal
/// score that has that tail beyond it.
pub fn lower_quantiles(a: &[f64], b: &[f64], tails: &[f64], scores: &[f64], quantiles: &mut [f64]) {
    let applies = |&i: &usize| {
        SHAPES.contains(&a[i]) && SHAPES.contains(&b[i]) && SCORES.contains(&scores[i])
    };
    let chosen: Vec<usize> = (0..a.len()).filter(applies).collect();
    quantiles.fill(f64::NAN);
    dispatch!(Level::new(), simd => {
        for block in chosen.chunks(LANES) {
            let mut lanes = [[0.0; LANES]; 5];
            for lane in 0..LANES {
                let i = block[lane.min(block.len() - 1)];
                let remainder = stirling_remainder(a[i] + b[i]) - stirling_remainder(a[i]) - stirling_remainder(b[i]);
                for (column, value) in lanes.iter_mut().zip([a[i], b[i], scores[i], tails[i], remainder]) {
                    column[lane] = value;
                }
            }
            let found = search(lanes.map(#[inline(always)] |column| f64x8::from_slice(simd, &column)));
            for (&i, &quantile) in block.iter().zip(found.as_slice()) {
                quantiles[i] = quantile;
            }
        }
    });
}

#[inline(always)]
fn search<S: Simd>([a, b, score, tail, remainder]: [f64x8<S>; 5]) -> f64x8<S> {
    let (one, sum) = (f64x8::splat(a.simd, 1.0), a + b);
    let scale = (a * b / (sum * TAU)).sqrt();
    let mut x = first_guess(a, b, score);
    let mut found = Found::new(a.simd);
    for _ in 0..MAX_ROUNDS {
        // The density in log odds, xᵃ(1 − x)ᵇ / B(a, b), with its large terms cancelled beforehand.
        let slope = a - sum * x;
        let exponent = a * log_excess(-slope / a) + b * log_excess(slope / b);
        let density = scale * exp(exponent + remainder);
        let ratio = density_over_tail(a, b, x);
        let error = tail * ratio / density - 1.0;

        // The inverse series of the tail, from the derivatives of the log density.
        let second = -sum * x * (one - x);
        let third = second * (one - x * 2.0);
        let cubic = (slope * slope * 2.0 - second) * (1.0 / 6.0);
        let quartic = (slope * (second * 7.0 - slope * slope * 6.0) - third) * (1.0 / 24.0);
        let newton = error / ratio;
        let step = newton * (newton * (newton * (newton * quartic + cubic) - slope * 0.5) + 1.0);
        x = x / (x + (one - x) * exp(-step));
        if found.record(x, error.abs().simd_lt(CLOSE)) {
            break;
        }
    }
    found.values
}

/// Abramowitz and Stegun's 26.5.22.
#[inline(always)]
fn first_guess<S: Simd>(a: f64x8<S>, b: f64x8<S>, score: f64x8<S>) -> f64x8<S> {
    let one = f64x8::splat(a.simd, 1.0);
    let (over_a, over_b) = (one / (a * 2.0 - 1.0), one / (b * 2.0 - 1.0));
    let over_h = (over_a + over_b) * 0.5;
    let lambda = (score * score - 3.0) * (1.0 / 6.0);
    let w = score * (over_h * (lambda * over_h + 1.0)).sqrt()
        - (over_b - over_a) * (lambda + 5.0 / 6.0 - over_h * (2.0 / 3.0));
    a / (a + b * exp(w * 2.0))
}

/// The density in log odds over the lower tail: the even part of the incomplete beta function's
/// continued fraction, by Steed's algorithm.
#[inline(always)]
fn density_over_tail<S: Simd>(a: f64x8<S>, b: f64x8<S>, x: f64x8<S>) -> f64x8<S> {
    let one = f64x8::splat(a.simd, 1.0);
    let shortfall = a - (a + b) * x + 1.0;
    let mut over_odd = one / (a + 1.0);
    let mut value = a * shortfall * over_odd;
    let (mut ratio, mut change) = (f64x8::splat(a.simd, 0.0), -one);
    let mut found = Found::new(a.simd);
    for term in 1..=MAX_TERMS {
        let m = f64::from(term);
        let shared = (b - m) * m * x * over_odd;
        let numerator = (a + (m - 1.0)) * (a + b + (m - 1.0)) * x * over_odd * shared;
        over_odd = one / (a + (2.0 * m + 1.0));
        let denominator = shared + m + (a + m) * (shortfall + (-x + 2.0) * m) * over_odd;
        let previous = if term == 1 { one } else { ratio };
        ratio = one / (denominator + numerator * ratio);
        change = -change * numerator * previous * ratio;
        value += change;
        if found.record(value, change.abs().simd_le(value * 1e-12)) {
            break;
        }
    }
    found.values
}

/// ln(1 + u) − u, by the series of artanh, which keeps its digits near 0.
#[inline(always)]
fn log_excess<S: Simd>(u: f64x8<S>) -> f64x8<S> {
    let s = u / (u + 2.0);
    let (mut sum, mut power) = (-s * u, s * 2.0);
    let mut found = Found::new(u.simd);
    for term in 1..=MAX_TERMS {
        power *= s * s;
        let next = sum + power * (1.0 / f64::from(2 * term + 1));
        if found.record(next, next.simd_eq(sum)) {
            break;
        }
        sum = next;
    }
    found.values
}

/// Each lane's first converged value, or NaN.
struct Found<S: Simd> {
    values: f64x8<S>,
    done: mask64x8<S>,
}

impl<S: Simd> Found<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let values = f64x8::splat(simd, f64::NAN);
        Self {
            values,
            done: values.simd_lt(0.0),
        }
    }

    /// Returns whether every lane has its value.
    #[inline(always)]
    fn record(&mut self, values: f64x8<S>, converged: mask64x8<S>) -> bool {
        self.values = (converged & !self.done).select(values, self.values);
        self.done |= converged;
        self.done.all_true()
    }
}
