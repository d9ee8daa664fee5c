"""From documents to terms."""

from dask_mlfs.text._vectorizer import TextVectorizer

__all__ = ["TextVectorizer"]
