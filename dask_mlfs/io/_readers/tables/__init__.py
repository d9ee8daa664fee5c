"""Tables: CSV, TSV, JSON, Parquet and workbooks. Each becomes Arrow tables."""

from dask_mlfs.io._readers.tables import delimited, frames, jsonl, parquet, workbook

__all__ = ["delimited", "frames", "jsonl", "parquet", "workbook"]
