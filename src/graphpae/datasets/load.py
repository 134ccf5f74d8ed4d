"""Load a data set by name."""

import zipfile
import zlib
from collections.abc import Callable

from scipy.io.matlab import MatReadError

from graphpae.datasets import molecules, nodes
from graphpae.datasets.catalogue import find_entry
from graphpae.datasets.dataset import Contents, Dataset
from graphpae.datasets.files import data_folder, fetch
from graphpae.errors import InputError


def _read_tu(name: str) -> Contents:
    from graphpae.io.collections import read_tu

    return *read_tu(fetch(f"tu/{name.upper()}.zip")), []


_READERS: dict[str, Callable[[str], Contents]] = {
    "Geom-GCN": nodes.read_geom_gcn,
    "Yandex Research": nodes.read_npz,
    "Planetoid": nodes.read_planetoid,
    "AANE": nodes.read_blogcatalog,
    "LINKX": nodes.read_facebook100,
    "OGB, LINKX": nodes.read_arxiv_year,
    "MUSAE": nodes.read_musae,
    "FEATHER": nodes.read_musae,
    "OGB": molecules.read_ogb,
    "MoleculeNet": molecules.read_moleculenet,
    "ZINC": molecules.read_zinc,
    "TUDataset": _read_tu,
}
_DAMAGE = (ValueError, LookupError, OSError, EOFError, MatReadError, zipfile.BadZipFile, zlib.error)


def load_dataset(name: str) -> Dataset:
    """Read a data set from GRAPHPAE_DATA if that is set, else from the cache, downloading it once."""
    entry = find_entry(name)
    way_out = f"Replace its files in {data_folder()}; a deleted download is fetched again."
    try:
        data, labels, splits = _READERS[entry.source](entry.name)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"A file of {entry.name} is damaged ({error}). {way_out}") from error
    size = len(data if entry.kind == "molecules" else data.ids)
    if size not in (entry.size, entry.download_size):
        raise InputError(f"{entry.name} should have {entry.size:,} {entry.kind}, but has {size:,}. {way_out}")
    task = "regression" if entry.metric in ("rmse", "mae") else "classification"
    return Dataset(entry.name, entry.kind, data, labels, task, entry.metric, splits)
