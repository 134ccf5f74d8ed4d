"""Where downloads and eigenvectors are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("GRAPHPAE_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("graphpae")
