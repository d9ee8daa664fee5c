"""The number of features that the comparison report recommends."""

import pytest

from dask_mlfs.evaluation._comparison import tabulate


def compared(*settings):
    """Each setting is a method, a count and its micro-F1, which is the mean of two folds."""
    trials = [
        {
            "method": method,
            "n_features": "all" if method == "all" else count,
            "classifier": "linear",
            "fold": fold,
            "n_selected": count,
            "micro_f1": f1 * factor,
            "macro_f1": count / 10_000,
            "hamming_loss": 0.1,
        }
        for method, count, f1 in settings
        for fold, factor in enumerate((0.75, 1.25))
    ]
    return tabulate(trials, [], {})


def test_the_fewest_features_that_keep_the_share():
    comparison = compared(
        ("ig", 10, 0.7),
        ("ig", 100, 0.795),
        ("dmmc", 100, 0.796),
        ("dmmc", 1000, 0.8),
        ("frequent", 10, 0.799),
        ("all", 5000, 0.78),
    )
    found = comparison.recommend()
    assert (found.method, found.n_features, found.is_enough) == ("dmmc", 100, True)
    assert str(found).startswith(
        "Keep 100 features by dmmc. Their micro_f1 of 0.796 is 99.5% of the best, 0.800 with "
        "1,000 features by dmmc."
    )
    assert comparison.recommend(share=0.85).n_features == 10
    assert comparison.recommend("macro_f1").n_features == 1000


def test_a_near_miss_is_not_passed_off_as_enough():
    found = compared(("ig", 10, 0.5), ("ig", 100, 0.7919), ("all", 5000, 0.8)).recommend()
    assert (found.n_features, found.is_enough) == (100, False)
    assert str(found) == (
        "No number that was tried keeps 99% of the best micro_f1, 0.800 with all 5,000 features. "
        "The closest is 100 features by ig, at 0.792 (98.9%). Try more features."
    )


def test_the_ends_of_what_was_tried_are_pointed_out():
    rising = [("ig", 10, 0.5), ("ig", 100, 0.8)]
    assert str(compared(*rising).recommend()).endswith("More were not tried, and may do better.")
    assert "not tried" not in str(compared(*rising, ("all", 5000, 0.8)).recommend())
    flat = compared(("ig", 10, 0.8), ("ig", 100, 0.8))
    assert str(flat.recommend()).endswith("measured. Fewer were not tried, and may do as well.")


def test_baselines_zeros_and_losses_give_no_recommendation():
    assert compared(("random", 10, 0.5), ("all", 5000, 0.8)).recommend() is None
    assert compared(("ig", 10, 0.0)).recommend() is None
    with pytest.raises(ValueError, match="metric must be one of 'micro_f1', 'macro_f1'"):
        compared(("ig", 10, 0.5)).recommend("hamming_loss")
