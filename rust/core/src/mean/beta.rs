//! Lower-tail quantiles of beta distributions, for the shapes and levels that batches bring.
//!
//! A general routine would take most of a batch's time. This one makes a close first guess,
//! measures its tail once, eight distributions at a time, and corrects it to fourth order.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

const LANES: usize = 8;
const SHAPES: std::ops::RangeInclusive<f64> = 2.0..=1e6;
const SCORES: std::ops::RangeInclusive<f64> = 0.8..=8.0;
const MAX_ROUNDS: usize = 3;
const MAX_TERMS: usize = 200;
/// A relative error in the tail whose fifth power, left by the correction, is negligible.
const CLOSE: f64 = 5e-3;

/// Sets each `quantiles[i]` to the point that leaves the normal tail beyond `scores[i]` in the
/// lower tail of Beta(`a[i]`, `b[i]`), or to NaN where this method does not apply.
pub fn lower_quantiles(a: &[f64], b: &[f64], scores: &[f64], quantiles: &mut [f64]) {
    let level = Level::new();
    for (block, quantiles) in quantiles.chunks_mut(LANES).enumerate() {
        let mut searches = [Search::IDLE; LANES];
        for (search, i) in searches.iter_mut().zip(block * LANES..a.len()) {
            *search = Search::start(a[i], b[i], scores[i]);
        }
        quantiles.fill(f64::NAN);
        for _ in 0..MAX_ROUNDS {
            if searches.iter().all(Search::is_idle) {
                break;
            }
            let ratios = dispatch!(level, simd => density_over_tail(simd, &searches));
            for ((search, ratio), quantile) in searches.iter_mut().zip(ratios).zip(&mut *quantiles)
            {
                if !search.is_idle() && search.correct(ratio) {
                    *quantile = search.x;
                    *search = Search::IDLE;
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Search {
    a: f64,
    b: f64,
    tail: f64,
    x: f64,
}

impl Search {
    /// At x = 0 the continued fraction ends at once, so an idle lane holds up no other.
    const IDLE: Self = Self {
        a: 2.0,
        b: 2.0,
        tail: 0.0,
        x: 0.0,
    };

    fn is_idle(&self) -> bool {
        self.tail == 0.0
    }

    /// The first guess is Abramowitz and Stegun's 26.5.22.
    fn start(a: f64, b: f64, score: f64) -> Self {
        if !(SHAPES.contains(&a) && SHAPES.contains(&b) && SCORES.contains(&score)) {
            return Self::IDLE;
        }
        let (over_a, over_b) = (1.0 / (2.0 * a - 1.0), 1.0 / (2.0 * b - 1.0));
        let over_h = over_a.midpoint(over_b);
        let lambda = (score * score - 3.0) * (1.0 / 6.0);
        let w = score * (over_h * (1.0 + lambda * over_h)).sqrt()
            - (over_b - over_a) * (lambda + 5.0 / 6.0 - 2.0 / 3.0 * over_h);
        Self {
            a,
            b,
            tail: 0.5 * libm::erfc(score * FRAC_1_SQRT_2),
            x: a / (a + b * (2.0 * w).exp()),
        }
    }

    /// Moves `x` by the inverse series of the tail in log odds, and says whether it has arrived.
    fn correct(&mut self, density_over_tail: f64) -> bool {
        let Self { a, b, tail, x } = *self;
        let newton = tail / log_odds_density(a, b, x) - 1.0 / density_over_tail;
        // The first three derivatives of the log density.
        let first = a - (a + b) * x;
        let second = -(a + b) * x * (1.0 - x);
        let third = second * (1.0 - 2.0 * x);
        let cubic = (2.0 * first * first - second) * (1.0 / 6.0);
        let quartic = (first * (7.0 * second - 6.0 * first * first) - third) * (1.0 / 24.0);
        let step = newton * (1.0 + newton * (-0.5 * first + newton * (cubic + newton * quartic)));
        self.x = x / (x + (1.0 - x) * (-step).exp());
        (newton * density_over_tail).abs() < CLOSE
    }
}

/// xᵃ(1 − x)ᵇ / B(a, b), with the large terms of Stirling's formula cancelled beforehand.
fn log_odds_density(a: f64, b: f64, x: f64) -> f64 {
    let sum = a + b;
    let excess = sum * x - a;
    let exponent = a * (excess / a).ln_1p() + b * (-excess / b).ln_1p();
    let remainder = stirling_remainder(sum) - stirling_remainder(a) - stirling_remainder(b);
    (a * b / (TAU * sum)).sqrt() * (exponent + remainder).exp()
}

/// ln Γ(x) less Stirling's formula.
fn stirling_remainder(x: f64) -> f64 {
    const SERIES: [f64; 5] = [
        1.0 / 12.0,
        -1.0 / 360.0,
        1.0 / 1260.0,
        -1.0 / 1680.0,
        1.0 / 1188.0,
    ];
    if x < 10.0 {
        return libm::lgamma(x) - (x - 0.5) * x.ln() + x - 0.5 * TAU.ln();
    }
    let inverse = 1.0 / x;
    inverse
        * SERIES
            .iter()
            .rfold(0.0, |sum, term| sum * inverse * inverse + term)
}

/// The density in log odds over the lower tail: the even part of the incomplete beta function's
/// continued fraction (DLMF 8.17.22). It is NaN in a lane that does not converge.
#[inline(always)]
fn density_over_tail<S: Simd>(simd: S, searches: &[Search; LANES]) -> [f64; LANES] {
    let a = f64x8::from_slice(simd, &searches.map(|search| search.a));
    let b = f64x8::from_slice(simd, &searches.map(|search| search.b));
    let x = f64x8::from_slice(simd, &searches.map(|search| search.x));
    let one = f64x8::splat(simd, 1.0);
    let shortfall = a - (a + b) * x + 1.0;

    let mut over_odd = one / (a + 1.0);
    let mut value = a * shortfall * over_odd;
    // Steed's algorithm: `change` is the step from one convergent to the next.
    let (mut ratio, mut change) = (f64x8::splat(simd, 0.0), -one);
    let mut result = f64x8::splat(simd, f64::NAN);
    for term in 1..=MAX_TERMS {
        let m = term as f64;
        let shared = (b - m) * m * x * over_odd;
        let numerator = (a + (m - 1.0)) * (a + b + (m - 1.0)) * x * over_odd * shared;
        over_odd = one / (a + (2.0 * m + 1.0));
        let denominator = shared + m + (a + m) * (shortfall + (-x + 2.0) * m) * over_odd;
        let previous = if term == 1 { one } else { ratio };
        ratio = one / (denominator + numerator * ratio);
        change = -change * numerator * previous * ratio;
        value += change;
        // A lane keeps its first converged value, so its neighbours cannot affect it.
        let arrived = change.abs().simd_le(value * 1e-13);
        result = result
            .simd_eq(result)
            .select(result, arrived.select(value, result));
        if result.simd_eq(result).all_true() {
            break;
        }
    }
    result.into()
}
