"""Options that steer a fit, and so mean nothing beside a saved model."""

import argparse
from typing import Any

import dask_mlfs as mlfs


class FittingOption(argparse.Action):
    """Stores a value, and notes that it was given: the value alone may equal the default."""

    def __call__(
        self, _: Any, options: argparse.Namespace, value: Any, option_string: str | None = None
    ) -> None:
        setattr(options, self.dest, value)
        vars(options).setdefault("fitting_flags", []).append(option_string)


class FittingFlag(argparse.BooleanOptionalAction):
    """A `FittingOption` that is written --name or --no-name."""

    def __call__(
        self, parser: Any, options: argparse.Namespace, value: Any, option_string: str | None = None
    ) -> None:
        super().__call__(parser, options, value, option_string)
        vars(options).setdefault("fitting_flags", []).append(option_string)


def load_fitted(options: argparse.Namespace) -> Any:
    if flags := getattr(options, "fitting_flags", None):
        raise ValueError(f"A saved model is fitted already, so it takes no {' or '.join(flags)}.")
    return mlfs.load_model(options.model, storage_options=options.storage_options)


def with_label_names(model: Any, options: argparse.Namespace) -> Any:
    """For a model that meets no labelled data. Such data knows better which column has the ids."""
    if options.label_names:
        mlfs.rename_labels(model, options.label_names, storage_options=options.storage_options)
    return model


def take_model(options: argparse.Namespace, alone: bool) -> bool:
    """Move a model from the head of DATA, where it stands `alone` or before the data."""
    from dask_mlfs.persistence import is_model

    first, *rest = options.data
    if bool(rest) == alone or not is_model(first, options.storage_options):
        return False
    options.model, options.data = first, rest
    return True
