"""Subcommands whose flags are added only once they are chosen, so that --help stays quick."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any


class _LazyParser(ArgumentParser):
    prepare: Callable[[], None] | None = None

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self.prepare is not None:
            prepare, self.prepare = self.prepare, None
            prepare()
        return super().parse_known_args(args, namespace)


def add_subcommands(
    parser: ArgumentParser,
    destination: str,
    summaries: Mapping[str, str],
    add_arguments: Callable[[ArgumentParser, str], None],
) -> None:
    subparsers = parser.add_subparsers(
        dest=destination, metavar=destination.upper(), required=True, parser_class=_LazyParser
    )
    for name, summary in summaries.items():
        # With abbreviations, a mistaken --p would be read as --percent.
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        subparser.prepare = partial(add_arguments, subparser, name)
