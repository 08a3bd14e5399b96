import pytest

from atrisk._files import FileOptions, read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file."""

    def read(content, columns, options=None, **settings):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, columns, FileOptions(**options or {}), **settings)

    return read


@pytest.fixture
def read_column(read):
    """The values of the column `x`, saved beside an id."""

    def read_column(cells, kind, options=None, separator=";", **settings):
        lines = [f"id{separator}x", *(f'{row}{separator}"{cell}"' for row, cell in enumerate(cells))]
        return read("\n".join(lines), {"x": kind}, options, **settings).data["x"].to_pylist()

    return read_column
