"""AdaBoost.MH's rounds. Each is one small graph of its own over the kept chunks."""

from functools import partial

from scipy.sparse import csr_array

from dask_mlfs._blocks import progress
from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.keep import keep
from dask_mlfs._blocks.run import capacity, require_memory
from dask_mlfs._blocks.tiles import Tile, collect_tiles, cut_table
from dask_mlfs._core.arrays.levels import Levels, find_levels
from dask_mlfs._core.classification.boosting import N_LEVELS, Booster, Stumps, add_weights
from dask_mlfs._passes.survey import SurveyedData

_ROUNDS_BETWEEN_RECOUNTS = 50
_SEPARATED = 1e-9
"""At this loss the training rows are all right, and weights would soon leave float64's range."""


def boost(data: SurveyedData, n_rounds: int) -> Stumps:
    """Fit up to `n_rounds` stumps."""
    levels = find_levels(data.columns, data.sample, N_LEVELS)
    levels = levels._replace(zero_level=(levels.cuts <= 0).sum(axis=1))
    resources, n_labels, label_bytes = capacity(), len(data.positives), 16 * levels.n_slots
    require_memory(
        3 * label_bytes * n_labels, "AdaBoost.MH's weights", "Select fewer features first."
    )
    encoded = Chunks(keep(map_chunks(_encode, data.X, data.Y, share(levels)).parts, "encoding"))
    ranges = cut_table(n_labels, label_bytes, resources, per_thread=1)
    sizes, shape = [size // 3 for size in data.chunk_bytes], (2, levels.n_slots + 1)

    booster = Booster(levels, data.n_rows, n_labels)
    for number in progress.track_steps(range(n_rounds), "boosting"):
        question = booster.ask(afresh=not number % _ROUNDS_BETWEEN_RECOUNTS)
        tiles = {
            Tile.array(encoded, partial(add_weights, question, own), *shape, len(own)): own
            for own in ranges
        }
        for tile, sums in collect_tiles(list(tiles), sizes, resources, "weighing"):
            booster.hear(tiles[tile], sums)
        if booster.loss < _SEPARATED:
            break
        booster.add_stump()
    return booster.stumps


def _encode(X: csr_array, Y: csr_array, levels: Levels) -> tuple[csr_array, csr_array]:
    return levels.indicate(X), Y
