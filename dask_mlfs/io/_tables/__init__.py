"""Tables: CSV, TSV, JSON Lines and Parquet. Each becomes Arrow tables, which share the rest."""

from dask_mlfs.io._tables import delimited, jsonl, parquet

__all__ = ["delimited", "jsonl", "parquet"]
