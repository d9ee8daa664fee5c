"""Tables: CSV, TSV, JSON, Parquet and workbooks. Each becomes Arrow tables."""

from dask_mlfs.io._readers.tables import delimited, jsonl, parquet, workbook

__all__ = ["delimited", "jsonl", "parquet", "workbook"]
