"""`binomix merge`: the shards of a batch as one table."""

from argparse import ArgumentParser, Namespace

from binomix.batch import merge_shards
from binomix.command.batch import write_batch
from binomix.command.output import add_format_option


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "checkpoints", metavar="FOLDER", nargs="+", help="the shards' checkpoint folders or files"
    )
    add_format_option(parser)


def run(arguments: Namespace) -> int:
    return write_batch(merge_shards(*arguments.checkpoints), arguments.format)
