"""`binomix plan`: the units, or trials per unit, for a given width or power."""

from argparse import ArgumentParser, Namespace

from binomix.command.inputs import add_interval_options
from binomix.command.output import add_format_option, write_result
from binomix.files import read_counts
from binomix.mean import plan, proportion_test

_FLAGS = {
    "rate": (float, "the true mean rate"),
    "icc": (float, "the correlation of two trials of one unit, from 0 to 1"),
    "units": (int, "the number of units"),
    "trials": (int, "the trials of each unit"),
    "width": (float, "the interval's whole width, or the distance to a one-sided bound"),
    "power": (float, "the chance of rejecting --null-rate"),
    "null_rate": (float, "the mean rate under the null hypothesis"),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Give two of --units, --trials and a goal (--width or --power) to get the third."
    )
    for name, (kind, meaning) in _FLAGS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, help=meaning)
    parser.add_argument(
        "--pilot",
        metavar="FILE",
        help="earlier counts, in columns named successes and trials, which supply --rate and --icc",
    )
    add_interval_options(parser)
    add_format_option(parser)


def run(arguments: Namespace) -> None:
    options = {
        name: getattr(arguments, name) for name in (*_FLAGS, "alternative", "confidence_level")
    }
    if arguments.pilot is not None:
        counts = read_counts(arguments.pilot)
        options["pilot"] = proportion_test(counts.successes, counts.trials)
    write_result(plan(**options), arguments.format)
