"""The `binomix` command.

Each subcommand is a module with `add_arguments(parser)` and `run(arguments)`, which returns the
exit status or None. `inputs` has the flags that they share and `output` prints their results.
`analysis` describes the little more that `band`, `mean` and `units` do to serve `binomix batch`.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

SUBCOMMANDS = {
    "band": "confidence band for the distribution of the units' true rates",
    "mean": "interval and test for the mean rate",
    "units": "each unit's rate, shrunk towards those of the others",
    "compare": "difference between two mean rates",
    "plan": "units or trials needed for a given width or power",
    "report": "one HTML page with the whole analysis",
    "batch": "one analysis over many files or groups, into one table",
    "merge": "join the shards of a batch",
}

SOME_FAILED = 1
REFUSED = 2
# A shell reports these for a program that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
READER_LEFT = 141


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        arguments = _parser(words).parse_args(words)
        status: int = arguments.run(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_LEFT
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"binomix: error: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="binomix", description="Intervals and tests for success counts that come in blocks."
    )
    subparsers = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )
    for name, summary in SUBCOMMANDS.items():
        # With abbreviations, a mistaken --p would be read as --percent.
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        # Only the chosen subcommand is imported, so that --help stays quick.
        if words[:1] == [name]:
            module = import_module(f"binomix.command.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser
