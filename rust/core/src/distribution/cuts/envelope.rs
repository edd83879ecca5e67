//! A bound that holds at every rate and on both sides at once, however trials depend on the rate.
//!
//! At any rate with share q, the units passing a cut of the informative scan with tail τ are
//! among those whose own uniform is at most t = τ + q (1 − τ). If N(t) counts those, then
//! (1 + λ/t)^N(t) / (1 + λ)^K is a reverse martingale with mean 1, and Ville's inequality bounds
//! it for all t. The error rate is divided among the sides, some cuts and some λ.

use rayon::prelude::*;

use super::{Informative, cut_tails};
use crate::distribution::engine::{SHARE_STEP, round_down};
use crate::distribution::{Answer, Case, Method, Question};
use crate::runtime::{Cancelled, Monitor};

const CUTS_USED: [usize; 5] = [3, 6, 9, 12, 15];

pub struct Envelope;

/// One martingale, at one rate.
struct Bet {
    tail: f64,
    passed: f64,
    tilt: f64,
    /// K ln(1 + λ), plus the log of the number of martingales.
    stake: f64,
}

impl Bet {
    fn log_pvalue(&self, share: f64) -> f64 {
        self.stake - self.passed * (self.tilt / (self.tail + share * (1.0 - self.tail))).ln_1p()
    }

    fn limit(&self, alpha: f64) -> f64 {
        let chance = self.tilt / ((self.stake - alpha.ln()) / self.passed).exp_m1();
        (chance - self.tail) / (1.0 - self.tail)
    }
}

fn bets(case: &Case) -> Vec<Bet> {
    let (counts, tails) = (Informative::counts(case.tally, case.rate), cut_tails());
    let units = case.tally.total_units() as f64;
    // A tilt suits the shares whose odds are near K λ² / 16.
    let tilts = std::iter::successors(Some(40.0), |tilt| Some(tilt / 3.0));
    let tilts: Vec<_> = tilts.take_while(|tilt| tilt * units > 4.0).collect();
    let bets = (2 * CUTS_USED.len() * tilts.len()) as f64;
    let bet = |cut: usize, tilt: f64| Bet {
        tail: tails[cut],
        passed: counts[cut] as f64,
        tilt,
        stake: units * tilt.ln_1p() + bets.ln(),
    };
    CUTS_USED
        .iter()
        .flat_map(|&cut| tilts.iter().map(move |&tilt| bet(cut, tilt)))
        .collect()
}

impl Method for Envelope {
    fn answer(&self, cases: &[Case], monitor: &Monitor) -> Result<Vec<Answer>, Cancelled> {
        let answer = |case: &Case| {
            monitor.check()?;
            let bets = bets(case);
            let limit = |alpha| bets.iter().map(|bet| bet.limit(alpha)).fold(0.0, f64::max);
            let log_pvalue = |share| {
                bets.iter()
                    .map(|bet| bet.log_pvalue(share))
                    .fold(0.0, f64::min)
            };
            Ok(match case.question {
                Question::Limit { alpha } => Answer {
                    statistic: -alpha.ln(),
                    values: vec![round_down(limit(alpha))],
                },
                Question::PValues { shares } => Answer {
                    statistic: -log_pvalue(shares[0]),
                    values: shares
                        .iter()
                        .map(|&share| log_pvalue(round_down(share) + SHARE_STEP).exp())
                        .collect(),
                },
            })
        };
        cases.par_iter().map(answer).collect()
    }
}
