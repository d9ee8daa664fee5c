"""Excel and OpenDocument workbooks. A sheet is read as the CSV that a spreadsheet would save."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.tables import delimited
from dask_mlfs.io._readers.tables.columns import show


def read(files: Sequence[File], options: Options) -> Dataset:
    sheets = [_as_csv(file, options.sheet) for file in files]
    return delimited.read(sheets, options._replace(delimiter=",", quoted=True))


def _as_csv(file: File, sheet: str | None) -> File:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with file.open() as stream:
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        filled = [name for name in book.sheet_names if book.get_sheet_by_name(name).start]
        if sheet not in filled and (sheet or len(filled) != 1):
            cause = f"the sheets with cells are {show(filled)}; pass sheet= (--sheet) with one"
            raise ReadError(file.name, None, cause)
        rows = book.get_sheet_by_name(sheet or filled[0]).to_python()
    except CalamineError as error:
        raise ReadError(file.name, None, f"not a workbook, or a damaged one ({error})") from None
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_shown, row) for row in rows)
    return file.holding(text.getvalue().encode(), file.name)


def _as_shown(cell: Any) -> Any:
    """A workbook stores whole numbers as floats."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
