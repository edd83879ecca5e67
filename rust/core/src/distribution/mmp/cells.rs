//! Tables from which null data sets are drawn.
//!
//! For each size, numbers of successes are merged into cells: singly or by under half the noise
//! near an edge, and wholesale between edges, where the likelihoods no longer change. The data
//! pass through the same cells as the replicates, so merging costs no validity.

use rand::Rng;
use rayon::prelude::*;

use super::StepPrior;
use super::nulls::Mixture;
use super::signed_root::Batch;
use crate::distribution::binomial::{self, Binomial};
use crate::distribution::tally::Size;
use crate::distribution::{Rate, Tally};
use crate::runtime::{Cancelled, Monitor, Stream};
use crate::vector::LANES;

/// Cells are fine within this many standard deviations of an edge.
const NEAR: f64 = 5.0;
/// With more units per cell than this, a draw per cell costs less than a draw per unit.
const CROWDED: i64 = 8;
const UNIFORM_STEPS: f64 = (1u64 << 32) as f64;

struct Table {
    units: i64,
    cells: usize,
    /// By cell, then by interval.
    likelihoods: Vec<f64>,
    /// By atom, then by cell: the chance of that cell or a lower one, times 2^32.
    cumulative: Vec<u64>,
}

pub struct Cells {
    intervals: usize,
    tables: Vec<Table>,
    observed: Batch,
}

impl Cells {
    pub fn new(
        tally: Tally,
        prior: &StepPrior,
        atoms: &[Rate],
        monitor: &Monitor,
    ) -> Result<Self, Cancelled> {
        let sizes: Vec<_> = tally.sizes().collect();
        let build = |size: &Size| monitor.check().map(|()| Table::new(*size, prior, atoms));
        let (tables, observed): (_, Vec<_>) =
            sizes.par_iter().map(build).collect::<Result<_, _>>()?;
        Ok(Self {
            intervals: prior.weights.len(),
            tables,
            observed: observed.concat(),
        })
    }

    /// The data, in every lane.
    pub fn observed(&self) -> &Batch {
        &self.observed
    }

    /// Fills each lane with a data set from the mixture.
    pub fn draw(&self, mixture: &Mixture, stream: &mut Stream, batch: &mut Batch) {
        let stride = self.intervals + 1;
        let rows = |table: &Table| table.cells.min(table.units as usize);
        batch.resize(
            self.tables.iter().map(rows).sum::<usize>() * stride,
            [0.0; LANES],
        );
        let mut rest = &mut batch[..];
        let bounds =
            [mixture[0].1, mixture[0].1 + mixture[1].1].map(|q| (q * UNIFORM_STEPS) as u64);
        let atom_and_uniform = |bits: u64| {
            let part = usize::from(bits >> 32 >= bounds[0]) + usize::from(bits >> 32 >= bounds[1]);
            (mixture[part].0, bits & u64::from(u32::MAX))
        };
        for table in &self.tables {
            let block = rest
                .split_off_mut(..rows(table) * stride)
                .expect("sized above");
            let draw_cells = |stream: &mut Stream| -> [usize; LANES] {
                std::array::from_fn(|_| {
                    let (atom, uniform) = atom_and_uniform(stream.next_u64());
                    table
                        .cumulative(atom)
                        .partition_point(|&below| below <= uniform)
                })
            };
            if table.units < table.cells as i64 {
                for row in block.chunks_exact_mut(stride) {
                    let cells = draw_cells(stream);
                    row[0] = [1.0; LANES];
                    for (interval, lanes) in row[1..].iter_mut().enumerate() {
                        *lanes =
                            cells.map(|cell| table.likelihoods[cell * self.intervals + interval]);
                    }
                }
                continue;
            }
            let likelihoods = table.likelihoods.chunks_exact(self.intervals);
            for (row, likelihoods) in block.chunks_exact_mut(stride).zip(likelihoods) {
                row[0] = [0.0; LANES];
                for (lanes, &likelihood) in row[1..].iter_mut().zip(likelihoods) {
                    *lanes = [likelihood; LANES];
                }
            }
            if table.units > CROWDED * table.cells as i64 {
                table.draw_counts(mixture, stream, block.iter_mut().step_by(stride));
            } else {
                for _ in 0..table.units {
                    for (lane, cell) in draw_cells(stream).into_iter().enumerate() {
                        block[cell * stride][lane] += 1.0;
                    }
                }
            }
        }
    }
}

impl Table {
    /// The table of one size, and that size's observed rows.
    fn new(size: Size, prior: &StepPrior, atoms: &[Rate]) -> (Self, Batch) {
        let (trials, intervals) = (size.trials, prior.weights.len());
        let tops = cell_tops(trials, &prior.edges[1..intervals]);
        let bottoms = [0].into_iter().chain(tops.iter().map(|top| top + 1));
        let likelihoods: Vec<_> = bottoms
            .zip(&tops)
            .flat_map(|(bottom, &top)| prior.likelihoods(bottom.midpoint(top), trials))
            .collect();
        let mut cumulative = Vec::with_capacity(atoms.len() * tops.len());
        for &rate in atoms {
            let (mut at, mut steps) = (Binomial { trials, rate }.at(tops[0]), 0);
            for &top in &tops[..tops.len() - 1] {
                at = at.moved_to(top);
                // Rounding up moves units to fewer successes, which is the cautious way.
                steps = ((at.at_most * UNIFORM_STEPS).ceil() as u64).clamp(steps, 1 << 32);
                cumulative.push(steps);
            }
            cumulative.push(1 << 32);
        }
        let mut counts = vec![0; tops.len()];
        for (successes, units) in size.rows() {
            counts[tops.partition_point(|&top| top < successes)] += units;
        }
        let rows = counts.iter().zip(likelihoods.chunks(intervals));
        let observed = rows
            .filter(|(units, _)| **units > 0)
            .flat_map(|(&units, likelihoods)| {
                [units as f64]
                    .into_iter()
                    .chain(likelihoods.iter().copied())
            })
            .map(|value| [value; LANES])
            .collect();
        let table = Self {
            units: size.total_units(),
            cells: tops.len(),
            likelihoods,
            cumulative,
        };
        (table, observed)
    }

    fn cumulative(&self, atom: usize) -> &[u64] {
        &self.cumulative[atom * self.cells..][..self.cells]
    }

    /// A multinomial draw for each lane.
    fn draw_counts<'a>(
        &self,
        mixture: &Mixture,
        stream: &mut Stream,
        counts: impl Iterator<Item = &'a mut [f64; LANES]>,
    ) {
        let (mut left, mut previous) = ([self.units; LANES], 1.0);
        for (cell, counts) in counts.enumerate() {
            let part = |&(atom, mass): &(usize, f64)| {
                mass * (1.0 - self.cumulative(atom)[cell] as f64 / UNIFORM_STEPS)
            };
            let above: f64 = mixture.iter().map(part).sum();
            for (count, left) in counts.iter_mut().zip(&mut left) {
                let drawn = binomial::draw(stream, *left, 1.0 - above / previous);
                *count = drawn as f64;
                *left -= drawn;
            }
            previous = above;
        }
    }
}

/// The most successes in each cell.
fn cell_tops(trials: i64, edges: &[Rate]) -> Vec<i64> {
    let mut tops = vec![trials];
    for &rate in edges {
        let law = Binomial { trials, rate };
        let reach = NEAR * law.deviation() + NEAR;
        // Powers of two let neighbouring edges share their cells.
        let width = 1 << ((law.deviation() / 2.0) as i64).max(1).ilog2();
        let [first, last] = [-reach, reach].map(|offset| (law.mean() + offset) as i64 / width);
        tops.extend(
            (first..=last)
                .map(|index| index * width)
                .filter(|top| (0..trials).contains(top)),
        );
    }
    tops.sort_unstable();
    tops.dedup();
    tops
}
