"""Prints a Markdown table a row at a time, as a long study finds its rows."""


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
