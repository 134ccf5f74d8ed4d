"""Named public data sets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphpae.datasets.dataset import Dataset, Split
    from graphpae.datasets.load import load_dataset

__all__ = ["Dataset", "Split", "load_dataset"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that listing the catalogue loads neither pandas nor SciPy.
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{'load' if name == 'load_dataset' else 'dataset'}"), name)
