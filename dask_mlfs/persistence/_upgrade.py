"""Making the models of earlier formats answer as they did, and as today's estimators do."""

from typing import Any

from dask_mlfs._blocks.steps import steps_of
from dask_mlfs.classification._base import label_classes
from dask_mlfs.io._align_terms import heeded_stop_words
from dask_mlfs.text import TextVectorizer


def upgrade_from_format_1(model: Any) -> None:
    for step in steps_of(model):
        if isinstance(step, TextVectorizer):
            step.set_params(stop_words=heeded_stop_words(step.get_params()))
        elif getattr(step, "multilabel_", False):
            step.classes_ = label_classes(len(step.label_names_))
