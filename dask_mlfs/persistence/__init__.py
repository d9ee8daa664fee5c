"""Models as files that hold data alone. See docs/saved-files.md."""

from dask_mlfs.persistence._model import load_model, save_model

__all__ = ["load_model", "save_model"]
