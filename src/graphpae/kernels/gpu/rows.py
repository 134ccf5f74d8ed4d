"""The loop over each row's edges, which sums a `term(operands, row, edge, tile)` or takes its maximum.

The edges are cut into pieces of equal length. A row takes its own edges up to the second cut. The pieces
beyond that are reduced first, side by side, and the row then adds their results. So a hub is spread over
the device, there are no atomics, a sum has one fixed order, and the host need not know any degree.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from graphpae.kernels.edges import Edges
from graphpae.kernels.gpu import tiles
from graphpae.kernels.gpu.tiles import kernel, read

PIECE = 256
EDGES_AT_ONCE = 8


@triton.jit
def stored(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    return read(operands[0], edge, tile)


@triton.jit
def read_head(table: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    """Read the tile's head from a table with a column for each head."""
    return tl.load(table + edge * tile[4] + tile[3]).to(tl.float32)


@triton.jit
def _fold(
    term: tl.constexpr,
    operands: tl.tuple,
    row: tl.tensor,
    start: tl.tensor,
    stop: tl.tensor,
    tile: tl.tuple,
    result: tl.tensor,
    HIGHEST: tl.constexpr,
) -> tl.tensor:
    longest, done = tl.max(stop - start), tl.full((), 0, tl.int64)
    while done < longest:
        edge = start + done + tl.arange(0, result.shape[1])[None, :, None]
        exists = (edge < stop) & tile[1]
        values = term(
            operands, row, tl.where(edge < stop, edge, 0), (tile[0], exists, tile[2], tile[3], tile[4])
        )
        result = tl.where(exists, tl.maximum(result, values) if HIGHEST else result + values, result)
        done += result.shape[1]
    return result


@kernel
def _reduce(
    term: tl.constexpr,
    operands: tl.tuple,
    indptr: tl.tensor,
    targets: tl.tensor,
    pieces: tl.tensor,
    out: tl.tensor,
    count: tl.tensor,
    HIGHEST: tl.constexpr,
    HEADS: tl.constexpr,
    WIDTH: tl.constexpr,
    PIECE: tl.constexpr,
    ROWS: tl.constexpr,
    EDGES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """Reduce pieces if given the `targets`, and rows if given the results of the `pieces`."""
    item, blocks = tiles.own_rows(ROWS)[:, :, None], (WIDTH + COLUMNS - 1) // COLUMNS
    head, column = (
        tl.program_id(1) // blocks,
        tl.program_id(1) % blocks * COLUMNS + tl.arange(0, COLUMNS)[None, None, :],
    )
    tile = (head * WIDTH + column, column < WIDTH, HEADS * WIDTH, head, HEADS)
    wanted = item < count
    row = tl.where(wanted, item, 0)
    if targets is not None:
        row = tl.load(targets + row * PIECE)
    start, stop = tl.load(indptr + row), tl.load(indptr + row + 1)
    first_piece = start // PIECE + 2
    if targets is not None:
        wanted &= item >= first_piece
        start, cut = item * PIECE, (item + 1) * PIECE
    else:
        cut = first_piece * PIECE
    stop = tl.where(wanted, stop, 0)
    result = tl.full((ROWS, EDGES, COLUMNS), float("-inf") if HIGHEST else 0.0, tl.float32)
    result = _fold(term, operands, row, start, tl.minimum(stop, cut), tile, result, HIGHEST)
    if targets is None:
        result = _fold(
            stored, (pieces,), row, first_piece, (stop + PIECE - 1) // PIECE, tile, result, HIGHEST
        )
    total = tl.max(result, 1) if HIGHEST else tl.sum(result, 1)
    tl.store(out + item * tile[2] + tile[0], total[:, None, :], wanted & tile[1])


def by_row(
    term: Any,
    operands: tuple[Tensor, ...],
    edges: Edges,
    width: int,
    dtype: torch.dtype = torch.float32,
    heads: int = 1,
    highest: bool = False,
) -> Tensor:
    """Return [R, width]. A tile lies within one head."""
    out = edges.indptr.new_empty(edges.row_count, width, dtype=dtype)
    pieces = out.new_empty(triton.cdiv(len(edges), PIECE), width, dtype=torch.float32)
    rows, columns = tiles.tile_shape(width // heads)
    form = (highest, heads, width // heads, PIECE, rows // EDGES_AT_ONCE, EDGES_AT_ONCE, columns)
    for targets, parts, results in ((edges.targets, None, pieces), (None, pieces, out)):
        grid = (
            triton.cdiv(len(results), rows // EDGES_AT_ONCE),
            heads * triton.cdiv(width // heads, columns),
        )
        tiles.launch(
            _reduce, grid, term, operands, edges.indptr, targets, parts, results, len(results), *form
        )
    return out
