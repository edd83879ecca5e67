import pytest

import binomix as bx


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """`read_counts` of a file with the given text or bytes."""
    path = tmp_path_factory.mktemp("files") / "counts.csv"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return bx.read_counts(path, **options)

    return read
