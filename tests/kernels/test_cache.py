import errno

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from graphpae.kernels.cpu.launch import kernel


def doubled(number):
    return 2 * number


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_of_kernels_is_compiled_again_and_mended(tmp_path, files):
    kernel(doubled)(1)
    (path,) = tmp_path.rglob(files)
    path.write_bytes(path.read_bytes()[:50])
    for hits in (0, 1):
        compiled = kernel(doubled)
        assert compiled(4) == 8
        assert sum(compiled.stats.cache_hits.values()) == hits


def test_kernels_run_on_a_full_disk(monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(IndexDataCacheFile, "save", fail)
    assert kernel(doubled)(4) == 8
