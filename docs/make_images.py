"""Draw the pictures in docs/images from the simulated hospitals: python docs/make_images.py"""

from functools import partial
from pathlib import Path

from PIL import Image

import binomix as bx
from binomix.plots import plot_funnel, save_plot

DOCS = Path(__file__).resolve().parent


def main():
    counts = bx.read_counts(DOCS.parent / "examples" / "hospitals.csv")
    data = counts.successes, counts.trials
    fit = bx.fit_distribution(*data)
    first = bx.fit_distribution(counts.successes[:18], counts.trials[:18])
    pictures = {
        "band": bx.cdf_band(*data, rng=1).plot,
        "surface": bx.significance_surface(*data, rng=1).plot,
        "fit": partial(fit.plot, kind="density"),
        "units": first.units(counts.units[:18]).plot,
        "funnel": partial(plot_funnel, *data),
    }
    for name, draw in pictures.items():
        path = DOCS / "images" / f"{name}.png"
        save_plot(draw, path, dpi=160)
        # A palette makes the file a third of the size.
        Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)


if __name__ == "__main__":
    main()
