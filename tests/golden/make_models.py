"""Write the golden models of the current format, and the scores that the tests expect.

Run it once for each new format, as `PYTHONPATH=tests python tests/golden/make_models.py`.
It replaces nothing: the files of a released format must stay as they are.
"""

import json
from pathlib import Path

from saved_models import LABELS, NEW_TEXTS, fit_models

import dask_mlfs as mlfs
from dask_mlfs.persistence._model import VERSION

if __name__ == "__main__":
    folder = Path(__file__).with_name(f"model-{VERSION}")
    folder.mkdir()
    scores = {}
    for name, model in fit_models().items():
        mlfs.save_model(model, folder / f"{name}.mlfs", label_names=LABELS)
        scores[name] = model.predict_proba(NEW_TEXTS).round(4).tolist()
    (folder / "scores.json").write_text(json.dumps(scores) + "\n")
