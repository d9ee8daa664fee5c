"""The taggers that a user would pick instead, with their defaults, on sublinear word tf-idf.

Run as a script, one of them trains from a cold start: peer_taggers.py PEER TRAIN.parquet FOLDER
"""

import pickle
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer

_TOP = 30
"""The labels that the tree methods score for each row."""
UNSCORED = -1e9


class ScikitLearn:
    def train(self, X, Y, folder):
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.svm import LinearSVC

        model = OneVsRestClassifier(LinearSVC(C=0.5, random_state=0), n_jobs=-1).fit(X, Y)
        (folder / "weights").write_bytes(pickle.dumps(model))

    def scores(self, X, n_labels, folder):
        return pickle.loads((folder / "weights").read_bytes()).decision_function(X)


class NapkinXC:
    def train(self, X, Y, folder):
        from napkinxc.models import PLT

        PLT(str(folder), seed=0).fit(X, Y.astype(np.float32))

    def scores(self, X, n_labels, folder):
        from napkinxc.models import PLT

        return _scatter(PLT(str(folder)).predict_proba(X, top_k=min(_TOP, n_labels)), n_labels)


class Omikuji:
    def train(self, X, Y, folder):
        """It trains only from a file. Gives the seconds to write that, which are not counted."""
        import omikuji
        from sklearn.datasets import dump_svmlight_file

        start, path = time.perf_counter(), folder.parent / "rows.txt"
        with path.open("wb") as file:
            file.write(f"{X.shape[0]} {X.shape[1]} {Y.shape[1]}\n".encode())
            dump_svmlight_file(X, Y, file, multilabel=True)
        # It refuses the space that ends a row with no term.
        path.write_bytes(path.read_bytes().replace(b" \n", b"\n"))
        writing = time.perf_counter() - start
        omikuji.Model.train_on_data(str(path)).save(str(folder))
        path.unlink()
        return writing

    def scores(self, X, n_labels, folder):
        import omikuji

        model = omikuji.Model.load(str(folder))
        rows = (list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in X)
        return _scatter([model.predict(row, top_k=_TOP) for row in rows], n_labels)


PEERS = {"scikit-learn": ScikitLearn(), "napkinXC": NapkinXC(), "Omikuji": Omikuji()}


def train(peer: str, path: Path, folder: Path) -> float:
    """Save the model and its vocabulary in `folder`, and give the seconds that do not count."""
    table = pq.read_table(path)
    characters = {"analyzer": "char", "ngram_range": (1, 2)} if "chinese" in path.name else {}
    vectorizer = TfidfVectorizer(min_df=2, sublinear_tf=True, dtype=np.float32, **characters)
    binarizer = MultiLabelBinarizer(sparse_output=True)
    X = vectorizer.fit_transform(table["text"].to_pylist())
    Y = binarizer.fit_transform(table["labels"].to_pylist())
    (folder / "model").mkdir(parents=True)
    (folder / "vocabulary").write_bytes(pickle.dumps((vectorizer, binarizer.classes_.tolist())))
    return PEERS[peer].train(X.sorted_indices(), Y, folder / "model") or 0.0


def score(peer: str, texts: list[str], folder: Path) -> tuple[np.ndarray, list[str]]:
    """(rows, labels) scores, and the labels' names."""
    vectorizer, names = pickle.loads((folder / "vocabulary").read_bytes())
    return PEERS[peer].scores(vectorizer.transform(texts), len(names), folder / "model"), names


def _scatter(rows, n_labels):
    scores = np.full((len(rows), n_labels), UNSCORED)
    for own, pairs in zip(scores, rows, strict=True):
        for label, value in pairs:
            own[label] = value
    return scores


if __name__ == "__main__":
    peer, path, folder = sys.argv[1:]
    uncounted = train(peer, Path(path), Path(folder))
    Path(folder, "uncounted seconds").write_text(str(uncounted))
