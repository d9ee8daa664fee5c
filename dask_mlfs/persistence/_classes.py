"""The only classes that a file can make, and the only attributes that it can give them.

M counts features, L labels, K stored rows, U label sets, T stumps and C candidates.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs.classification import (
    AdaBoostMHClassifier,
    ChainClassifier,
    LinearClassifier,
    MLMLMClassifier,
)
from dask_mlfs.persistence._archive import PLAIN_KINDS
from dask_mlfs.persistence._fields import (
    Field,
    Sizes,
    array,
    either,
    floats,
    indices,
    integers,
    optional,
    or_none,
    reported,
    require_fields,
    scalar,
    size,
    sparse,
    strings,
    such_that,
)
from dask_mlfs.preprocessing import RangeScaler, WithoutDuplicates
from dask_mlfs.selection import (
    DMMCEFS,
    FilterSelector,
    KruskalFIDSelector,
    MeanEnsembleSelector,
    VoteEnsembleSelector,
)
from dask_mlfs.text import TextVectorizer

_NAMES = PLAIN_KINDS + "O"
_LEVELS = (
    indices("binned", below="M"),
    floats("binned cuts"),
    integers("binned"),
    array("biuf", "M"),
    array("biuf", "M"),
)
_OTHER_FEATURES = (*[strings("others")] * 2, integers("others"), *[floats("others")] * 3)


def _all_fit(fields: Sequence[Field], parts: Any, sizes: Sizes) -> bool:
    return all(field.fits(part, sizes) for field, part in zip(fields, parts, strict=True))


def _are_levels(parts: Any, sizes: Sizes) -> bool:
    """Also fixes the number of slots, which the weights must then match."""
    if not _all_fit(_LEVELS, parts, sizes):
        return False
    sizes["slots"] = Levels(*parts).n_slots
    return True


def _links(inputs: str) -> Field:
    def fits(weights: Array, sizes: Sizes) -> bool:
        has_pairs = inputs == "slots" and "pairs" in sizes
        return len(weights) == sizes[inputs] + 1 + (0 if has_pairs else sizes["L"])

    return optional(such_that(floats(f"rows_for_{inputs} L"), fits))


_INPUT = {
    "n_features_in_": size("M"),
    "feature_names_in_": optional(strings("M")),
    "feature_names_": optional(strings("M")),
    "label_columns_": optional(strings("label_columns")),
}
_SELECTOR = _INPUT | {
    "label_names_": array(_NAMES, "L"),
    "scores_": array("iuf", "M"),
    "ranking_": integers("M"),
    "n_features_": size("selected"),
}
_ENSEMBLE = _SELECTOR | reported("n_partitions_", "scorer_names_", "scorer_similarity_")
_CLASSIFIER = _INPUT | {
    **reported("n_samples_"),
    "multilabel_": scalar("b"),
    "label_names_": such_that(array(_NAMES, "L"), lambda names, _: len(names)),
    "classes_": either(
        integers("L classes"),
        such_that(array(_NAMES, "classes"), lambda classes, sizes: len(classes) in (sizes["L"], 2)),
    ),
    "label_dtype_": such_that(scalar("U"), lambda name, _: np.dtype(name).kind in _NAMES),
    "label_counts_": integers("L"),
    "thresholds_": floats("L"),
    "at_least_one_": scalar("b"),
    "needs_a_term_": optional(scalar("b")),
}

FIELDS: dict[type, dict[str, Field]] = {
    TextVectorizer: {
        "terms_": strings("M"),
        "idf_": optional(floats("M")),
        **reported("n_candidates_"),
        "text_columns_": optional(strings("columns")),
        "other_features_": optional(Field(partial(_all_fit, _OTHER_FEATURES))),
    },
    RangeScaler: {
        **_INPUT,
        "kept_": indices("kept", below="M"),
        "shift_": array("iuf", "kept"),
        "range_": array("iuf", "kept"),
    },
    WithoutDuplicates: {**_INPUT, "estimator_": Field(lambda inner, _: hasattr(inner, "fit"))},
    FilterSelector: _SELECTOR | reported("label_scores_"),
    MeanEnsembleSelector: _ENSEMBLE,
    VoteEnsembleSelector: _ENSEMBLE,
    DMMCEFS: {
        **_ENSEMBLE,
        **reported("scorer_clusters_", "redundant_with_"),
        "global_weights_": floats("M"),
        "candidates_": indices("C", below="M"),
        "label_correlations_": either(floats("C L"), sparse("C L")),
        "best_labels_": optional(
            such_that(integers("M"), lambda best, sizes: (best < sizes["L"]).all())
        ),
    },
    KruskalFIDSelector: {
        **_SELECTOR,
        **reported("n_clusters_", "cluster_centers_", "cluster_counts_", "silhouettes_"),
        **reported("fid_b_", "fid_curve_"),
    },
    LinearClassifier: {
        **_CLASSIFIER,
        **reported("n_held_out_", "expected_recall_"),
        "weights_": sparse("M L"),
        "intercept_": floats("L"),
        "unit_rows_": scalar("b"),
        "calibration_curve_": such_that(
            floats("axes knots"), lambda _, sizes: sizes["axes"] == 2 and sizes["knots"]
        ),
    },
    MLMLMClassifier: {
        **_CLASSIFIER,
        **reported("n_references_", "n_label_sets_", "n_tuning_rows_", "alpha_", "threshold_"),
        **reported("powers_", "ranking_losses_"),
        "feature_scales_": or_none(floats("M")),
        "references_": sparse("K M"),
        "label_sets_": sparse("U L"),
        "label_set_counts_": array("iuf", "U"),
        "coef_": floats("K U"),
        "power_": scalar("f"),
    },
    AdaBoostMHClassifier: {
        **_CLASSIFIER,
        "stump_features_": indices("T", below="M"),
        "stump_cuts_": floats("T"),
        "stump_outputs_": such_that(floats("T sides L"), lambda _, sizes: sizes["sides"] == 2),
    },
    ChainClassifier: {
        **_CLASSIFIER,
        **reported("n_rows_used_"),
        "svm_weights_": _links("M"),
        "bayes_levels_": optional(Field(_are_levels)),
        "bayes_label_pairs_": optional(
            such_that(sparse("pairs pairs"), lambda _, sizes: sizes["pairs"] == sizes["L"] + 1)
        ),
        "bayes_weights_": _links("slots"),
        "neighbours_": optional(such_that(sparse("K M"), lambda _, sizes: sizes["K"])),
        "neighbour_labels_": optional(sparse("K L")),
        "estimators_": optional(Field(lambda links, sizes: len(links) == sizes["L"])),
        "dense_input_": optional(scalar("b")),
    },
}

_PARTS_OF_BASE = {
    "svm": {"svm_weights_"},
    "nb": {"bayes_levels_", "bayes_weights_"},
    "knn": {"neighbours_", "neighbour_labels_"},
}


def require_sound(estimator: Any, fitted: dict[str, Any]) -> None:
    """Refuse `fitted` attributes that no fit of this estimator could have set. It may have none."""
    if fitted:
        needed = _needed_by_parameters(estimator)
        fields = {
            name: field._replace(required=True) if name in needed else field
            for name, field in FIELDS[type(estimator)].items()
        }
        require_fields(type(estimator).__name__, fitted, fields)


def _needed_by_parameters(estimator: Any) -> set[str]:
    match estimator:
        case TextVectorizer(weighting="tfidf"):
            return {"idf_"}
        case ChainClassifier(base="vote"):
            return set().union(*_PARTS_OF_BASE.values())
        case ChainClassifier():
            return _PARTS_OF_BASE.get(estimator.base, {"estimators_", "dense_input_"})
    return set()
