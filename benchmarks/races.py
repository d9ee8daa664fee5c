"""What the speed benchmark runs. Whatever only a peer needs is prepared outside its time."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import arff
import dask
import fast_select
import numpy as np
import peer_taggers
import peers
import polars as pl
from corpora import load
from inputs import bibtex_file, matrices, news, news_file, scratch
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from napkinxc.datasets import load_libsvm_file
from napkinxc.models import PLT
from scipy.sparse import issparse
from scipy.stats import kruskal
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2
from sklearn.multioutput import ClassifierChain
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from tagged_text import write_corpus
from xgboost import XGBClassifier

import dask_mlfs as mlfs

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from direct_mlm import DirectMLM

EVERYWHERE = ("memory", "threads", "cluster")


class Race(NamedTuple):
    """`ours` is given `arrays`, in the form of each interface."""

    job: str
    input: str
    ours: Callable
    arrays: tuple = ()
    peers: dict[str, Callable] | None = None
    interfaces: tuple[str, ...] = ("memory",)


def scorers() -> Iterator[Race]:
    for name in ("Bibtex", "Scene", "35M", "3 labels", "2,000 labels", "dense"):
        X, Y = matrices(name)
        gain = partial(peers.binned_information_gain, X, Y)
        if issparse(X):
            gain = partial(peers.information_gain, (X != 0).astype(float), Y)
        floats = X, Y.astype(X.dtype)
        written = {"ig": gain, "chi2": partial(peers.chi_squared, *floats)}
        written["fscore"] = partial(peers.anova_f, *floats)
        for scorer, peer in written.items():
            where = EVERYWHERE if scorer == "ig" and name in ("Bibtex", "35M") else ("memory",)
            ours = partial(mlfs.score_features, scorer=scorer)
            yield Race(f"`{scorer}`", name, ours, (X, Y), {"SciPy": peer}, where)


def class_scorers() -> Iterator[Race]:
    """Their peers take one class a row, so that is each row's first label."""
    for name in ("Bibtex", "dense"):
        X, Y = map(_dense, matrices(name))
        y = Y.argmax(axis=1)
        samples = [X[y == each] for each in np.unique(y)]
        ours, peer = partial(mlfs.score_features, scorer="kruskal"), partial(kruskal, *samples)
        yield Race("`kruskal`", name, ours, (matrices(name)[0], y), {"SciPy": peer})
    X, Y = matrices("Scene")
    peer = partial(fast_select.ReliefF(n_neighbors=10, backend="cpu").fit, X, Y.argmax(axis=1))
    ours = partial(mlfs.score_features, scorer="relief")
    yield Race("`relief`", "Scene", ours, (X, Y), {"fast-select": peer})


def selectors() -> Iterator[Race]:
    for name in ("Bibtex", "35M", "2,000 labels"):
        X, Y = matrices(name)
        peer = {"one scikit-learn `chi2`": partial(chi2, X, Y.toarray())}
        where = ("memory",) if name == "2,000 labels" else EVERYWHERE
        yield Race("`DMMCEFS`, k = 500", name, _selector("dmmc").fit, (X, Y), peer, where)
    for method in ("dmmc-pairwise", "mean", "vote", "kruskal"):
        yield Race(f"selector `{method}`", "35M", _selector(method).fit, matrices("35M"))


def classifiers() -> Iterator[Race]:
    """Fit and predict."""
    stumps = XGBClassifier(n_estimators=100, max_depth=1, multi_strategy="multi_output_tree")
    pairs = {
        "AdaBoost.MH": (mlfs.AdaBoostMHClassifier(), "XGBoost", stumps),
        "SVM chain": (
            mlfs.ChainClassifier(C=0.1),
            "scikit-learn",
            ClassifierChain(LinearSVC(C=0.1)),
        ),
        "Bayes chain": (mlfs.ChainClassifier("nb"), "scikit-learn", ClassifierChain(BernoulliNB())),
    }
    X, Y = matrices("100,000 x 2,000")
    splits = {"Bibtex": load("bibtex")[:3], "100,000 x 2,000": (X, Y.toarray(), X[:20_000])}
    for name, split in splits.items():
        for job, (ours, peer, theirs) in pairs.items():
            if job != "SVM chain" or name == "Bibtex":
                rivals = {peer: partial(_tag, theirs, *split)}
                yield Race(job, name, partial(_tag, ours), split, rivals)
    ours, peer, theirs = pairs["SVM chain"]
    split = X[:20_000], Y[:20_000].toarray(), X[-5000:]
    rivals = {peer: partial(_tag, theirs, *split)}
    yield Race("SVM chain", "20,000 x 2,000", partial(_tag, ours), split, rivals, EVERYWHERE)
    split = load("enron")[:3]
    rivals = {"scikit-learn": partial(_tag, ClassifierChain(KNeighborsClassifier()), *split)}
    yield Race("k-NN chain", "Enron", partial(_tag, mlfs.ChainClassifier("knn")), split, rivals)


def mlm() -> Iterator[Race]:
    for name in ("Medical", "Bibtex"):
        X, Y, X_test, _ = load(name.lower())
        direct = partial(_tag, DirectMLM(), X.toarray(), Y, X_test.toarray(), "predict_proba")
        ours = partial(_tag, mlfs.MLMLMClassifier(), method="predict_proba")
        yield Race("ML-MLM", name, ours, (X, Y, X_test), {"the direct formulas": direct})


def text() -> Iterator[Race]:
    for name, texts in (("500 documents", news(1)["text"][:500]), ("ModApte x 8", news(8)["text"])):
        documents = np.array(texts.to_list(), object)
        rivals = {
            "Polars": partial(peers.count_words, texts),
            "scikit-learn": partial(CountVectorizer().fit_transform, documents),
        }
        ours = lambda X: dask.compute(mlfs.TextVectorizer().fit_transform(X))  # noqa: E731
        yield Race("`TextVectorizer`", name, ours, (documents,), rivals, EVERYWHERE)


def tagging() -> Iterator[Race]:
    """A thousand test documents, one at a time, with models that are loaded."""
    for name in ("cooking", "arxiv"):
        train, test = write_corpus(name, Path(scratch.name))
        texts = pl.read_parquet(test)["text"][:1000].to_list()
        peer_taggers.train("napkinXC", train, folder := Path(scratch.name, name))
        theirs = PLT(str(folder / "model")), *pickle.loads((folder / "vocabulary").read_bytes())
        rivals = {"napkinXC": partial(_napkin_each, *theirs, texts)}
        model = mlfs.train(mlfs.read(train))
        yield Race("`tag`, 1,000 calls", name, partial(_tag_each, model, texts), (), rivals)


def readers() -> Iterator[Race]:
    for times in (1, 30):
        for suffix, peer, read in ((".arff", "liac-arff", _liac), (".svm", "napkinXC", _napkin)):
            path = bibtex_file(times, suffix)
            rivals = {peer: partial(read, path)}
            yield Race(f"read {suffix}", f"Bibtex x {times}", partial(_read, path), (), rivals)
    for times in (1, 30):
        for suffix in (".csv", ".jsonl", ".parquet"):
            path = news_file(times, suffix)
            ours = partial(_read_text, path)
            rivals = {"Polars": partial(peers.read_tagged, path)}
            yield Race(f"read {suffix}", f"ModApte x {times}", ours, (), rivals)


def evaluation() -> Iterator[Race]:
    for name in ("Bibtex", "100,000 x 2,000"):
        Y = matrices(name)[1].toarray()
        ours = partial(_fold, mlfs.MultilabelStratifiedKFold())
        rivals = {"iterative-stratification": partial(_fold, MultilabelStratifiedKFold(5), Y)}
        yield Race("five folds", name, ours, (Y,), rivals)
        scores = (Y + 2 * np.random.default_rng(0).random(Y.shape)) / 3
        arrays = Y, (scores > 0.6).astype(np.int8), scores
        yield Race(
            "`measure`", name, mlfs.measure, arrays, {"scikit-learn": partial(_measure, *arrays)}
        )


def commands() -> Iterator[Race]:
    """From a cold start, beside a script of Polars, SciPy and scikit-learn."""
    ours, cold = partial(_run, "-m", "dask_mlfs"), ("command",)
    yield Race("`--help`", "", partial(ours, "--help"), interfaces=cold)
    libraries = "import sklearn.feature_selection, dask.array, numba"
    rivals = {"importing our libraries": partial(_run, "-c", libraries)}
    yield Race("`select`", "demo", partial(ours, "select", "demo"), (), rivals, cold)
    first = partial(_run_first, "-m", "dask_mlfs", "select", "demo")
    yield Race("`select`, compiling", "demo", first, interfaces=cold)
    corpus, model, tags = (Path(scratch.name, each) for each in ("corpus", "model", "tags.csv"))
    for times in (1, 16):
        path = news_file(times, ".csv")
        data, out = (path, "--text", "text", "--labels", "labels"), ("--overwrite", "-o")
        verbs = {
            "select --method ig": (*data, "-k", 500),
            "prepare": (*data, *out, corpus),
            "train": (*data, "-k", 500, *out, model),
            "predict": (model, path, *out, tags),
        }
        scripts = {"select": "select_from_file", "train": "train_on_file"}
        for verb, arguments in verbs.items():
            script = scripts.get(verb.split()[0])
            rivals = script and {"a script": partial(_run, peers.__file__, script, path)}
            command = partial(ours, *verb.split(), *arguments)
            yield Race(f"`{verb}`", f"ModApte x {times}", command, (), rivals, cold)


GROUPS = {
    group.__name__: group
    for group in (
        scorers,
        class_scorers,
        selectors,
        classifiers,
        mlm,
        text,
        tagging,
        readers,
        evaluation,
        commands,
    )
}


def _dense(array):
    return array.toarray() if issparse(array) else array


def _selector(method):
    return mlfs.make_selector(method, 500, random_state=0)


def _tag(model, X, Y, X_test, method="predict"):
    return dask.compute(getattr(model.fit(X, Y), method)(X_test))


def _read(path):
    data = mlfs.read(path)
    return dask.compute(data.X, data.Y)


def _read_text(path):
    """The text is then parsed and held as Arrow's strings, as the peer's is."""
    return mlfs.read(path, text="text", labels="labels").Y.compute()


def _tag_each(model, texts):
    return [mlfs.tag(text, model).read_all()["labels"].to_pylist() for text in texts]


def _napkin_each(model, vectorizer, names, texts):
    return [[names[at] for at in model.predict(vectorizer.transform([t]), 5)[0]] for t in texts]


def _run_first(*arguments):
    with tempfile.TemporaryDirectory() as cache:
        _run(*arguments, env=os.environ | {"NUMBA_CACHE_DIR": cache})


def _liac(path):
    with path.open(encoding="utf-8") as stream:
        return arff.load(stream, encode_nominal=True, return_type=arff.COO)


def _napkin(path):
    return load_libsvm_file(str(path), labels_format="csr_matrix")


def _fold(splitter, Y):
    return list(splitter.split(Y, Y))


def _measure(Y, predicted, scores):
    for average in ("micro", "macro"):
        metrics.precision_recall_fscore_support(Y, predicted, average=average, zero_division=0)
    metrics.label_ranking_loss(Y, scores), metrics.coverage_error(Y, scores)


def _run(*arguments, env=None):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, env=env)
