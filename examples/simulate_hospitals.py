"""Writes hospitals.csv: simulated readmissions at 300 hospitals that do not exist.

True rates are Beta(9, 41), with mean 0.18, and have no bearing on the number of stays.
"""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(2027)
stays = np.ceil(rng.lognormal(5.3, 0.7, 300)).astype(int)
readmissions = rng.binomial(stays, rng.beta(9, 41, len(stays)))
rows = (
    f"simulated-{number:03},{x},{n}\n"
    for number, (x, n) in enumerate(zip(readmissions, stays, strict=True), start=1)
)
Path(__file__).with_name("hospitals.csv").write_text("unit,successes,trials\n" + "".join(rows))
