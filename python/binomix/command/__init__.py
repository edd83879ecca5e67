"""The `binomix` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

SUBCOMMANDS = {
    "band": "confidence band for the distribution of the units' true rates",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="binomix", description="Intervals and tests for success counts that come in blocks."
    )
    subparsers = parser.add_subparsers(title="commands", dest="command", required=True)
    for name, summary in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen subcommand is imported, so that --help stays quick.
        if words[:1] == [name]:
            module = import_module(f"binomix.command.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        return arguments.run(arguments) or 0
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"binomix: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
