"""The Feature Importance Detector: a curve through the sorted scores, to be cut at a height."""

import numpy as np
from scipy.optimize import minimize_scalar

from dask_mlfs._core.arrays.csr import Array

_LOG_BENDS = np.arange(21.0)
"""Where the search for log(1 + b) starts. The loss is flat for large b, which misleads Brent."""


def fid_curve(n_features: int, bend: float) -> Array:
    """(1 - x) / (1 + b x) at each rank, with x from 0 for the best feature to 1 for the worst."""
    x = np.linspace(0, 1, n_features)
    return (1 - x) / (1 + bend * x)


def fid_heights(statistics: Array) -> Array:
    """The sorted square roots of H, scaled to [0, 1]."""
    roots = np.sqrt(np.sort(statistics)[::-1])
    return (roots - roots[-1]) / (np.ptp(roots) or 1) if len(roots) else roots


def fit_bend(statistics: Array) -> float:
    """The b >= 0 whose curve is nearest to `fid_heights`."""
    heights = fid_heights(statistics)
    if len(heights) < 3 or not heights.any():
        return 0.0

    def loss(log_bend: float) -> float:
        return float(np.square(fid_curve(len(heights), np.expm1(log_bend)) - heights).sum())

    rough = min(_LOG_BENDS, key=loss)
    fine = minimize_scalar(loss, bounds=(max(rough - 1, 0), rough + 1), options={"xatol": 1e-9}).x
    return float(np.expm1(min(rough, fine, key=loss)))
