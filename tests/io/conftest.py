import pytest

import dask_mlfs as mlfs


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file of the test's own, and gives its path."""

    def write(content, name="data.arff"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def load():
    """Reads a source, and gives X and Y as nested lists."""

    def load(source, **options):
        data = mlfs.read(source, **options)
        X, Y = data.X.compute(), data.Y.compute()
        return (X.toarray() if hasattr(X, "toarray") else X).tolist(), Y.toarray().tolist()

    return load
