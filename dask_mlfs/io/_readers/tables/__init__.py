"""Tables: CSV, TSV, JSON, Parquet and workbooks. Each becomes Arrow tables."""
