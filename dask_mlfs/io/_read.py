"""`read`: from a source to a `Dataset`."""

from collections.abc import Callable, Iterable

from dask.utils import parse_bytes

from dask_mlfs.io import _arff
from dask_mlfs.io._assemble import assemble
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._files import File, Location, find_files
from dask_mlfs.io._format import Labels, Layout, Options
from dask_mlfs.io._pieces import load_pieces, plan_pieces

_FORMATS: dict[str, Callable[[File, Options], Layout]] = {".arff": _arff.read_layout}
_EAGER_BLOCK_SIZE = "4 MiB"
_LAZY_BLOCK_SIZE = "16 MiB"


def read(
    source: Location | Iterable[Location],
    *,
    labels: Labels = None,
    missing: float = 0.0,
    block_size: int | str | None = None,
    eager_limit: int | str = "256 MiB",
) -> Dataset:
    """Read multi-label data from Mulan or MEKA ARFF files, dense or sparse.

    Parameters
    ----------
    source : str, path or list of them
        A file, folder, glob or fsspec URL, which may be compressed (gz, bz2, xz or zip). The rows
        of several files are stacked, and their columns are matched by name.
    labels : str, path, list of str or int, optional
        Which attributes are labels: a Mulan XML file, their names, or a count (`n` for the first
        n, `-n` for the last n). By default, the XML file beside the data, or else the `-C n` of
        the relation's name.
    missing : float, default=0.0
        What `?` becomes in a numeric feature. Pass `numpy.nan` to impute it yourself.
    block_size : int or str, optional
        Bytes of text to a chunk of rows: by default 4 MiB, or 16 MiB above `eager_limit`.
    eager_limit : int or str, default="256 MiB"
        Up to this much text is parsed at once, so that shapes are known and errors are raised
        here. More is parsed each time that it is computed, and its row counts are unknown.

    Returns
    -------
    Dataset

    Raises
    ------
    ReadError
        If a file is malformed or cut short. The message has the file, the line and the cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import dask_mlfs as mlfs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "news.arff")
    ...     _ = path.write_text('''@relation 'news: -C 1'
    ...         @attribute sport {0,1}
    ...         @attribute goal numeric
    ...         @attribute vote numeric
    ...         @data
    ...         {0 1, 1 3}
    ...         {2 0.5}''')
    ...     data = mlfs.read(path)
    >>> data.feature_names, data.label_names
    (['goal', 'vote'], ['sport'])
    >>> data.X.compute().toarray()
    array([[3. , 0. ],
           [0. , 0.5]])
    """
    if block_size is not None and parse_bytes(block_size) < 1:
        raise ValueError(f"block_size must be at least one byte, not {block_size!r}")
    files = find_files(source, _FORMATS)
    layouts = [_read_layout(file, Options(labels, missing)) for file in files]

    size = parse_bytes(block_size or _EAGER_BLOCK_SIZE)
    if pieces := load_pieces(files, layouts, size, parse_bytes(eager_limit)):
        return assemble(files, layouts, pieces, eager=True)
    pieces = plan_pieces(files, layouts, parse_bytes(block_size or _LAZY_BLOCK_SIZE))
    return assemble(files, layouts, pieces, eager=False)


def _read_layout(file: File, options: Options) -> Layout:
    # A name that tells nothing, such as that of data.zip, is taken for ARFF.
    return _FORMATS.get(file.plain_name.suffix.lower(), _arff.read_layout)(file, options)
