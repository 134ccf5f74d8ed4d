import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHPAE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def inputs():
    """The folder of small awkward inputs; its README gives each one's right result."""
    return Path(__file__).parent / "inputs"


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("GRAPHPAE_DATA"):
        pytest.skip("GRAPHPAE_DATA is not set")
    return Path(os.environ["GRAPHPAE_DATA"])
