"""Write the golden models of the current format, and print the scores that the tests expect.

Run it once for each new format, as `PYTHONPATH=tests python tests/golden/make_models.py`.
It replaces nothing: the files of a released format must stay as they are.
"""

from pathlib import Path

from saved_models import LABELS, NEW_TEXTS, fit_models

import dask_mlfs as mlfs
from dask_mlfs.persistence._model import VERSION

if __name__ == "__main__":
    folder = Path(__file__).with_name(f"model-{VERSION}")
    folder.mkdir()
    for name, model in fit_models().items():
        mlfs.save_model(model, folder / f"{name}.mlfs", label_names=LABELS)
        print(name, model.predict(NEW_TEXTS).tolist())
        print(name, model.predict_proba(NEW_TEXTS).round(4).tolist())
