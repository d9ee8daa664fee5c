"""Plots that follow scikit-learn's Display convention, and reports as one HTML page.

They need matplotlib, from the extra named `plot`.
"""

from importlib.util import find_spec

if not find_spec("matplotlib"):
    raise ImportError('Plots and reports need matplotlib. Install it, or the extra ".[plot]".')

from dask_mlfs.plotting._comparison_page import write_comparison_report
from dask_mlfs.plotting._comparisons import (
    MethodsByDatasetDisplay,
    QualityCurveDisplay,
    StabilityDisplay,
)
from dask_mlfs.plotting._features import ScorerSimilarityDisplay, TopFeaturesDisplay
from dask_mlfs.plotting._kruskal import FIDDisplay, SilhouetteDisplay
from dask_mlfs.plotting._labels import LabelFrequencyDisplay
from dask_mlfs.plotting._selection_page import write_selection_report

__all__ = [
    "FIDDisplay",
    "LabelFrequencyDisplay",
    "MethodsByDatasetDisplay",
    "QualityCurveDisplay",
    "ScorerSimilarityDisplay",
    "SilhouetteDisplay",
    "StabilityDisplay",
    "TopFeaturesDisplay",
    "write_comparison_report",
    "write_selection_report",
]
