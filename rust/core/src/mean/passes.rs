//! Unbiased estimates of the chance that some, or all, of `k` fresh trials succeed.

/// pass@k: 1 − C(n − x, k) / C(n, k), for `k <= n`.
pub fn at_least_one(successes: i64, trials: i64, k: i64) -> f64 {
    if trials - successes < k {
        return 1.0;
    }
    // Adding up the ways to a first success keeps the digits of a small result.
    let (mut some, mut none) = (0.0, 1.0);
    for (hit, miss) in draws(successes, trials, k) {
        some += none * hit;
        none *= miss;
        if none < f64::EPSILON {
            break;
        }
    }
    some.min(1.0)
}

/// pass^k: C(x, k) / C(n, k), for `k <= n`.
pub fn all(successes: i64, trials: i64, k: i64) -> f64 {
    if successes < k {
        return 0.0;
    }
    let mut none = 1.0;
    for (_, miss) in draws(trials - successes, trials, k) {
        none *= miss;
        if none < f64::MIN_POSITIVE {
            return 0.0;
        }
    }
    none
}

/// The chances that each draw without replacement does, and does not, hit a marked trial, given
/// that none has yet. The outcome is symmetric in `marked` and `k`, so the fewer are drawn.
fn draws(marked: i64, trials: i64, k: i64) -> impl Iterator<Item = (f64, f64)> {
    let targets = marked.max(k) as f64;
    (0..marked.min(k)).map(move |drawn| {
        let left = (trials - drawn) as f64;
        (targets / left, (left - targets) / left)
    })
}
