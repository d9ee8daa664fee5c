"""``python -m dask_mlfs``."""

from dask_mlfs.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
