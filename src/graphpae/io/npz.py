"""Write an npz file whose length is not known in advance, in bounded memory and without pickles."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from graphpae.errors import InputError
from graphpae.graph.table import clean_names

# NumPy pads all text to the longest, so it is widened a few rows at a time.
_TEXT_BYTES = 1 << 24
_MAX_PADDED_BYTES = 1 << 31


def write_npz(path: Path, parts: Iterable[tuple[pd.DataFrame, np.ndarray]]) -> None:
    """Store `embeddings`, each frame's first column as `ids`, and its other columns under their names."""
    # An array's header states its shape, so the parts wait on disk until the last has come.
    with (
        tempfile.TemporaryFile(dir=path.parent) as floats,
        tempfile.TemporaryDirectory(dir=path.parent) as folder,
    ):
        rows = width = 0
        pieces: list[Path] = []
        dtypes: dict[str, np.dtype] = {}
        for frame, vectors in parts:
            floats.write(np.ascontiguousarray(vectors, dtype="<f4").data)
            rows, width = rows + len(vectors), vectors.shape[1]
            names = clean_names(
                ["embeddings", "ids", *(name.replace("/", "_") for name in frame.columns[1:])]
            )
            pieces.append(Path(folder, f"{len(pieces)}.arrow"))
            frame.set_axis(names[1:], axis=1).reset_index(drop=True).to_feather(pieces[-1])
            for name, (_, column) in zip(names[1:], frame.items(), strict=True):
                dtypes[name] = np.result_type(_dtype(column), dtypes.get(name, _dtype(column)))
                if rows * dtypes[name].itemsize > _MAX_PADDED_BYTES + 4 * floats.tell():
                    raise InputError(
                        f"An npz file pads all text to the longest, and {column.name!r} has a cell of "
                        f"{dtypes[name].itemsize // 4:,} characters. Shorten it, or write Parquet."
                    )
        with zipfile.ZipFile(path, "w") as archive:
            for name, dtype in dtypes.items():
                with _member(archive, name, dtype, (rows,)) as member:
                    for piece in pieces:
                        column = pd.read_feather(piece, columns=[name])[name]
                        column = column.astype("str").fillna("") if dtype.kind == "U" else column
                        step = 1 + _TEXT_BYTES // dtype.itemsize
                        for start in range(0, len(column), step):
                            member.write(column.iloc[start : start + step].to_numpy(dtype).tobytes())
            with _member(archive, "embeddings", np.dtype("<f4"), (rows, width)) as member:
                floats.seek(0)
                shutil.copyfileobj(floats, member, 1 << 22)


def _dtype(column: pd.Series) -> np.dtype:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.dtype
    return np.dtype(f"<U{int(np.nanmax([1, column.astype('str').str.len().max()]))}")


def _member(archive: zipfile.ZipFile, name: str, dtype: np.dtype, shape: tuple[int, ...]) -> IO[bytes]:
    member = archive.open(f"{name}.npy", "w", force_zip64=True)
    np.lib.format.write_array_header_1_0(member, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    return member
