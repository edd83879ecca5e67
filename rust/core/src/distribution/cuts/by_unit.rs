//! Simulates every unit: one uniform and one 16-lane compare each.
//!
//! A replicate starts at share 1, with every unit at rate 0 and passing all it can reach. Units
//! then go back to rate p in random order, and fail cuts, until no cut has slack left. The
//! order and the uniforms are drawn once, for all the cases.

use fearless_simd::{Level, dispatch, i16x16, prelude::*};
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::{CUTS, Goal, Passes, Simulator};
use crate::runtime::Stream;

/// Units walked between two looks at the slack.
const STRIDE: usize = 16;
/// Bounds the random numbers held at once, to leave room for a case's table in the cache.
const DRAWS_IN_CACHE: usize = 1 << 17;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Lanes([i16; CUTS]);

#[derive(Clone, Copy, Default)]
struct Draw {
    class: u16,
    uniform: i16,
}

struct Table {
    /// By class: a unit fails the cuts whose entry its uniform exceeds.
    fails_above: Vec<Lanes>,
    slack: Lanes,
}

pub struct ByUnit {
    unit_classes: Vec<u16>,
    tables: Vec<Table>,
}

impl ByUnit {
    pub fn new(cases: &[(Goal, Passes)]) -> Self {
        let classes = cases[0].1.classes.iter().zip(0..);
        Self {
            unit_classes: classes
                .flat_map(|(class, index)| std::iter::repeat_n(index, class.units as usize))
                .collect(),
            tables: cases.iter().map(Table::new).collect(),
        }
    }

    /// Puts the units in random order with a uniform each, and fills `shares` with the share
    /// below which each is back at rate p: uniform order statistics, largest first.
    fn draw_replicate(&self, stream: &mut Stream, draws: &mut [Draw], shares: &mut [f32]) {
        for (unit, &class) in self.unit_classes.iter().enumerate() {
            let bits = stream.next_u64();
            // 48 bits choose among at most 2^15 places, so the shuffle's bias is under 2^-33.
            let place = (((bits >> 16) * (unit as u64 + 1)) >> 48) as usize;
            draws[unit] = draws[place];
            let uniform = bits as i16;
            draws[place] = Draw { class, uniform };
        }
        let mut total = 0.0;
        for share in shares.iter_mut().rev() {
            total += stream.sample::<f64, _>(Exp1);
            *share = total as f32;
        }
        let scale = (1.0 / (total + stream.sample::<f64, _>(Exp1))) as f32;
        for share in shares {
            *share = (*share * scale).min(1.0);
        }
    }
}

impl Simulator for ByUnit {
    fn block(&self, replicates: usize, mut stream: Stream, wanted: &[bool]) -> Vec<Vec<f64>> {
        let mut critical = vec![Vec::new(); wanted.len()];
        if !wanted.contains(&true) {
            return critical;
        }
        let units = self.unit_classes.len();
        let together = (DRAWS_IN_CACHE / units).clamp(1, replicates);
        let mut draws = vec![Draw::default(); together * units];
        let mut shares = vec![0.0; together * units];
        for first in (0..replicates).step_by(together) {
            let draws = &mut draws[..together.min(replicates - first) * units];
            for (draws, shares) in draws.chunks_mut(units).zip(shares.chunks_mut(units)) {
                self.draw_replicate(&mut stream, draws, shares);
            }
            for case in (0..wanted.len()).filter(|&case| wanted[case]) {
                let (table, critical) = (&self.tables[case], &mut critical[case]);
                critical.reserve(replicates - first);
                dispatch!(Level::new(), simd => {
                    for (draws, shares) in draws.chunks(units).zip(shares.chunks(units)) {
                        let last = table.exhausting_unit(simd, draws);
                        critical.push(shares.get(last).map_or(0.0, |&share| share.into()));
                    }
                });
            }
        }
        critical
    }
}

impl Table {
    fn new((goal, passes): &(Goal, Passes)) -> Self {
        let fails_above = passes.classes.iter().map(|class| {
            let mut lanes = [i16::MAX; CUTS];
            for (lane, chance) in lanes.iter_mut().zip(&class.chance[..class.reach]) {
                // Rounding a chance up can only raise a p-value.
                let passing = (chance * 65536.0).ceil().max(1.0) as i32;
                *lane = (i32::from(i16::MIN) + passing - 1) as i16;
            }
            Lanes(lanes)
        });
        Self {
            fails_above: fails_above.collect(),
            slack: Lanes(goal.slack.map(|slack| slack as i16)),
        }
    }

    /// The place of the unit that takes the last cut's slack below 0; past the end if none does.
    #[inline(always)]
    fn exhausting_unit<S: Simd>(&self, simd: S, draws: &[Draw]) -> usize {
        let mut slack = i16x16::load_array(simd, self.slack.0);
        let mut walked = 0;
        for stride in draws.as_chunks::<STRIDE>().0 {
            let mut after = slack;
            for &draw in stride {
                after += self.failures(simd, draw);
            }
            if after.simd_lt(0).all_true() {
                break;
            }
            slack = after;
            walked += STRIDE;
        }
        // Counting, instead of leaving the loop, spares a mispredicted branch.
        let mut place = walked;
        for &draw in draws[walked..].iter().take(STRIDE) {
            slack += self.failures(simd, draw);
            place += usize::from(slack.simd_ge(0).any_true());
        }
        place
    }

    /// −1 at each cut that the unit fails.
    #[inline(always)]
    fn failures<S: Simd>(&self, simd: S, draw: Draw) -> i16x16<S> {
        let fails_above = i16x16::load_array_ref(simd, &self.fails_above[draw.class as usize].0);
        fails_above.simd_lt(draw.uniform).to_vector()
    }
}
