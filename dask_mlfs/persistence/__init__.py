"""Models as files that hold data alone. See docs/saved-files.md."""

from dask_mlfs.persistence._model import is_model, load_model, save_model
from dask_mlfs.persistence._names import name_columns, rename_labels

__all__ = ["is_model", "load_model", "name_columns", "rename_labels", "save_model"]
