"""Models as files that hold data alone. See docs/saved-files.md."""

from dask_mlfs.persistence._model import load_model, save_model
from dask_mlfs.persistence._names import rename_labels

__all__ = ["load_model", "rename_labels", "save_model"]
