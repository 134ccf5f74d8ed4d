"""Molecules as one graph of numbers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from graphpae.chem.fields import ATOM_FIELDS, BOND_FIELDS, Codes, encode, join
from graphpae.chem.parsing import parse_each
from graphpae.chem.workers import map_chunks
from graphpae.graph.graph import Graph


@dataclass(frozen=True)
class Featurised:
    """Molecules as numbers.

    Attributes:
        graph: The valid molecules side by side, in input order, with multi-hot atom and bond fields.
        valid: Whether each item is in the graph, [items] of bool.
        problems: Why each other item is not, by its index.
        description: What `describe` gives for the valid molecules, if it was asked for.
    """

    graph: Graph
    valid: np.ndarray
    problems: dict[int, str]
    description: tuple[np.ndarray, sparse.csr_array] | None = None


def featurise(items: Iterable[Any], workers: int = 1, descriptors: Sequence[str] | None = None) -> Featurised:
    """Turn SMILES or RDKit molecules into a graph. Another spelling only renumbers a molecule's atoms.

    Args:
        descriptors: Compute these, and the fingerprints, from the same parse.
    """
    if descriptors is None:
        chunks, description = map_chunks(_encode_chunk, items, workers), None
    else:
        from graphpae.chem.descriptors import CHUNK_SIZE, checked, join_descriptions

        both = map_chunks(partial(_describe_and_encode, checked(descriptors)), items, workers, CHUNK_SIZE)
        chunks, description = [chunk for _, chunk in both], join_descriptions(part for part, _ in both)
    reasons = [reason for _, chunk_reasons in chunks for reason in chunk_reasons]
    return Featurised(
        graph=_as_graph(join([codes for codes, _ in chunks])),
        valid=np.array([not reason for reason in reasons], bool),
        problems={index: reason for index, reason in enumerate(reasons) if reason},
        description=description,
    )


def _encode_chunk(items: list[Any]) -> tuple[Codes, list[str]]:
    return _encode(parse_each(items))


def _describe_and_encode(names: Sequence[str], items: list[Any]) -> tuple[Any, tuple[Codes, list[str]]]:
    from graphpae.chem.descriptors import describe_parsed

    parsed = list(parse_each(items))
    # In this order, as encoding relabels the stereocentres.
    return describe_parsed(names, [item for item in parsed if not isinstance(item, str)]), _encode(parsed)


def _encode(parsed: Iterable[Any]) -> tuple[Codes, list[str]]:
    reasons: list[str] = []

    def valid_molecules() -> Iterator[Any]:
        for result in parsed:
            reasons.append(result if isinstance(result, str) else "")
            if not reasons[-1]:
                yield result

    return encode(valid_molecules()), reasons


def _as_graph(codes: Codes) -> Graph:
    count, bond_numbers = len(codes.atoms), np.tile(np.arange(len(codes.bonds)), 2)
    # Sorting the bonds' numbers into CSR order tells which bond each stored entry is.
    numbered = sparse.csr_array(
        (bond_numbers, (codes.ends.ravel(), codes.ends[::-1].ravel())), (count, count)
    )
    weights = np.ones(numbered.nnz, np.float32)
    return Graph(
        adjacency=sparse.csr_array((weights, numbered.indices, numbered.indptr), numbered.shape),
        features=_multi_hot(codes.atoms, ATOM_FIELDS),
        offsets=np.concatenate([[0], np.cumsum(codes.atom_counts, dtype=np.int64)]),
        edge_features=_multi_hot(codes.bonds[numbered.data], BOND_FIELDS),
        maskable=ATOM_FIELDS["element"],
    )


def _multi_hot(codes: np.ndarray, fields: dict[str, int]) -> sparse.csr_array:
    starts = np.cumsum([0, *fields.values()], dtype=np.int32)
    rows = np.arange(0, codes.size + 1, len(fields), dtype=sparse.get_index_dtype(maxval=codes.size))
    ones = np.ones(codes.size, np.float32)
    return sparse.csr_array((ones, (codes + starts[:-1]).ravel(), rows), (len(codes), starts[-1]))
