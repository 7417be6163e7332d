import pytest

from fewer.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it."""

    def save_and_read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return save_and_read


@pytest.fixture
def cells():
    """A frame as plain lists by column, with None for an empty cell."""
    return lambda frame: frame.astype(object).where(frame.notna(), None).to_dict("list")
