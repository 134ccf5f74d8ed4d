"""Tiles of row-major tables, and the two loops that treat all rows alike.

An operation is a `term(operands, row, tile)`: a Triton function that gives a tile of float32 values.
Triton compiles it into the loop, so nothing is stored but the result. Row numbers are int64 throughout.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

TILE = 2048  # numbers that a program holds at once: 16 a thread
WIDEST = 128

# Triton would compile again for counts that are 1 or divide by 16.
kernel = triton.jit(do_not_specialize=["count"])


def launch(compiled: Any, grid: tuple[int, ...], *args: Any) -> None:
    if all(grid):
        compiled[grid](*args)


def tile_shape(width: int) -> tuple[int, int]:
    columns = min(triton.next_power_of_2(max(width, 1)), WIDEST)
    return TILE // columns, columns


@triton.jit
def own_rows(ROWS: tl.constexpr) -> tl.tensor:
    return tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]


@triton.jit
def read(table: tl.tensor, row: tl.tensor, tile: tl.tuple) -> tl.tensor:
    """Read some rows as float32. A tile is its columns, which of its cells exist, and the table's width."""
    return tl.load(table + row.to(tl.int64) * tile[2] + tile[0], tile[1], 0.0).to(tl.float32)


@kernel
def _each(
    term: tl.constexpr,
    operands: tl.tuple,
    out: tl.tensor,
    count: tl.tensor,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    row, column = own_rows(ROWS), tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    exists = (row < count) & (column < WIDTH)
    values = term(operands, tl.where(row < count, row, 0), (column, exists, WIDTH))
    tl.store(out + row * WIDTH + column, values, exists)


def each(term: Any, operands: tuple[Tensor, ...], like: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """Fill a table of the shape of `like`."""
    out = like.new_empty(like.shape, dtype=dtype)
    (count, width), (rows, columns) = out.shape, tile_shape(out.shape[1])
    grid = (triton.cdiv(count, rows), triton.cdiv(width, columns))
    launch(_each, grid, term, operands, out, count, width, rows, columns)
    return out


@kernel
def _across(
    term: tl.constexpr,
    operands: tl.tuple,
    out: tl.tensor,
    count: tl.tensor,
    HEADS: tl.constexpr,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    row, head = own_rows(ROWS), tl.program_id(1)
    sums = tl.full((ROWS, COLUMNS), 0.0, tl.float32)
    for first in range(0, WIDTH, COLUMNS):
        column = first + tl.arange(0, COLUMNS)[None, :]
        exists = (row < count) & (column < WIDTH)
        tile = (head * WIDTH + column, exists, HEADS * WIDTH)
        sums += tl.where(exists, term(operands, tl.where(row < count, row, 0), tile), 0.0)
    tl.store(out + row * HEADS + head, tl.sum(sums, 1)[:, None], row < count)


def across(term: Any, operands: tuple[Tensor, ...], count: int, width: int, heads: int = 1) -> Tensor:
    """Sum each head's share of `width` columns: float32 [count, heads]."""
    out = operands[0].new_empty(count, heads, dtype=torch.float32)
    rows, columns = tile_shape(width // heads)
    launch(
        _across,
        (triton.cdiv(count, rows), heads),
        term,
        operands,
        out,
        count,
        heads,
        width // heads,
        rows,
        columns,
    )
    return out
