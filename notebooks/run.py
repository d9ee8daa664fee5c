"""Run the notebooks, and fail on any error or warning. With --save, keep their outputs."""

import argparse
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parent


def run(path: Path, save: bool) -> None:
    notebook, start = nbformat.read(path, as_version=4), time.perf_counter()
    options = {"timeout": 300, "record_timing": False, "store_widget_state": False}
    options |= {"resources": {"metadata": {"path": FOLDER}}, "extra_arguments": ["--log-level=40"]}
    NotebookClient(notebook, **options).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # Progress bars live only as long as their kernel.
            cell.outputs = [each for each in cell.outputs if "widget-view" not in str(each)]
            if warnings := [
                each.text for each in cell.outputs if "Warning" in each.get("text", "")
            ]:
                raise SystemExit(f"{path.name} warns: {warnings[0]}")
    if save:
        nbformat.write(notebook, path)
    print(f"{path.name}: {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, default=sorted(FOLDER.glob("*.ipynb")))
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    for path in arguments.notebooks:
        run(path, arguments.save)
