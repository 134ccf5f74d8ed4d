"""Categories, tags and free text: one feature for each word that was seen."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.features.columns import Column, distinct_words
from graphpae.features.lists import as_lists, as_tags

MAX_WORDS = {"category": 2000, "text": 2000, "tags": 20_000}
_GAP = ""
# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]{2,}")


@dataclass(frozen=True)
class Vocabulary:
    """The words of one column, sorted. A word outside it adds nothing to a row.

    Attributes:
        weights: Inverse document frequencies for text; otherwise 1.
        left_out: How many distinct words were too rare to keep.
    """

    words: list[str]
    weights: np.ndarray
    left_out: int

    @classmethod
    def fit(cls, column: Column, cells: pd.Series) -> "Vocabulary":
        codes, documents = _documents(column, cells)
        counts: Counter[str] = Counter()
        for document, repeats in zip(
            documents, np.bincount(codes, minlength=len(documents)).tolist(), strict=True
        ):
            for word in set(document) if repeats else ():
                counts[word] += repeats
        # A word that one row has says nothing of which rows are alike, and a name would leak into the model.
        least = 2 if column.kind == "text" or (column.kind == "category" and len(counts) > 50) else 1
        common = sorted(
            (word for word in counts if counts[word] >= least), key=lambda word: (-counts[word], word)
        )
        words = sorted(common[: MAX_WORDS[column.kind]])
        frequency = np.array([counts[word] for word in words], dtype=float)
        weights = (
            1 + np.log((1 + len(cells)) / (1 + frequency)) if column.kind == "text" else np.ones(len(words))
        )
        return cls(words, weights, len(counts) - len(words))

    def apply(self, column: Column, cells: pd.Series) -> sparse.csr_array:
        """Give 0/1 rows or, for text, TF-IDF rows of length 1, [N, words]."""
        codes, documents = _documents(column, cells)
        number = {word: index for index, word in enumerate(self.words)}
        rows = [[number[word] for word in document if word in number] for document in documents]
        offsets = np.cumsum([0, *map(len, rows)])
        indices = np.fromiter((index for row in rows for index in row), dtype=np.int64)
        matrix = sparse.csr_array((np.ones(len(indices)), indices, offsets), (len(rows), len(self.words)))
        matrix.sum_duplicates()
        if column.kind == "text":
            matrix.data = (1 + np.log(matrix.data)) * self.weights[matrix.indices]
            matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
        else:
            matrix.data[:] = 1
        return matrix.astype(np.float32)[codes]


def _documents(column: Column, cells: pd.Series) -> tuple[np.ndarray, list[list[str]]]:
    """Give the words of each distinct cell, and each row's position among those."""
    if column.kind == "tags":
        return np.arange(len(cells)), [as_tags(cell) for cell in as_lists(cells, known=True) or []]
    codes, words = distinct_words(cells)
    if column.kind == "category":
        return codes + 1, [[_GAP], *([word] for word in words)]
    return codes + 1, [[], *(_WORD.findall(text) for text in words)]
