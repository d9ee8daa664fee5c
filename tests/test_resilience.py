"""Small versions of the runs in benchmarks/scale.py."""

import os
import signal
from collections import Counter
from contextlib import suppress

import dask
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose, assert_array_equal
from samples import chunked

import dask_mlfs as mlfs

PATIENT = {
    "distributed.scheduler.allowed-failures": 20,
    # Or the cluster closes for good a worker that is down 15 s after any of its deaths.
    "distributed.deploy.lost-worker-timeout": "1d",
}


class DieOnce(WorkerPlugin):
    """Kills the first worker that finishes each kind of task."""

    def __init__(self, folder, kinds):
        self.folder, self.kinds = folder, kinds

    def transition(self, key, start, finish, **_):
        kind = str(key).rpartition("-")[0]
        if (start, finish) == ("executing", "memory") and kind in self.kinds:
            with suppress(FileExistsError):
                (self.folder / f"killed {kind}").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)


def run_everything(folder):
    texts = mlfs.datasets.make_text(1200, chunk_rows=300)
    mlfs.write(mlfs.vectorize(texts), folder / "corpus")
    data = mlfs.read(folder / "corpus")
    selectors = mlfs.DMMCEFS(random_state=0), mlfs.KruskalFIDSelector(random_state=0)
    results = [each.fit(data.X, data.Y).ranking_ for each in selectors]
    long = mlfs.datasets.make_matrix(4000, 100, 3, chunk_rows=500)  # Its chunks are streamed.
    results.append(mlfs.score_features(long.X, long.Y))
    for model in (
        mlfs.MLMLMClassifier(50),
        mlfs.AdaBoostMHClassifier(3),
        mlfs.ChainClassifier("vote"),
    ):
        scores = model.set_params(random_state=0).fit(data.X, data.Y).predict_proba(data.X)
        results += [scores.compute(), mlfs.measure(data.Y, scores=scores).ranking_loss]
    return results


@pytest.mark.slow
def test_a_worker_killed_in_each_pass_and_one_added_change_nothing(tmp_path_factory):
    kinds = [
        *("count_terms", "write_shard", "survey_features", "encode", "stream", "narrow"),
        *("count_values", "sum_distances", "sparse_weights", "tally"),
    ]
    expected, folder = (
        run_everything(tmp_path_factory.mktemp("calm")),
        tmp_path_factory.mktemp("storm"),
    )
    with (
        dask.config.set(PATIENT),
        LocalCluster(
            n_workers=1, threads_per_worker=1, dashboard_address=None, silence_logs=50
        ) as cluster,
        Client(cluster) as client,
    ):
        client.register_plugin(DieOnce(folder, kinds))
        cluster.scale(2)  # It joins while the first pass runs.
        actual = run_everything(folder)
        assert len(cluster.workers) == 2
    assert {path.name for path in folder.glob("killed *")} == {f"killed {kind}" for kind in kinds}
    for own, other in zip(actual, expected, strict=True):
        assert_allclose(own, other, atol=1e-7)


def test_wide_tables_take_few_reads_and_change_nothing(monkeypatch):
    data = mlfs.datasets.make_matrix(3000, 5000, 60, terms_per_row=20)
    X, Y = dask.compute(data.X, data.Y)
    selector, reads = (
        mlfs.MeanEnsembleSelector(n_features_to_select=1000, random_state=0),
        Counter(),
    )
    expected = selector.fit(X, Y).scores_
    monkeypatch.setattr("dask_mlfs._blocks.run.memory_limit", lambda: 6_000_000)
    with dask.config.set(num_workers=2):
        selector.fit(chunked(X, [500] * 6, reads=reads), Y)
    assert_array_equal(selector.scores_, expected)
    assert 2 < reads[0] < 10  # Summing the 10 MB of tables would take 20 sweeps.


def test_tasks_grow_linearly_with_chunks():
    def count_tasks(n_chunks):
        sizes, data = [], mlfs.datasets.make_matrix(20 * n_chunks, 100, 3, chunk_rows=20)

        def get(tasks, keys):
            sizes.append(len(tasks))
            return dask.get(tasks, keys)

        with dask.config.set(scheduler=get):
            mlfs.DMMCEFS().fit(data.X, data.Y)
        return sum(sizes)

    assert count_tasks(200) < 4.2 * count_tasks(50)
