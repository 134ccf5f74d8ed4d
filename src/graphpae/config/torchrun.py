"""Telling, without importing torch, whether torchrun started other processes beside this one."""

import os


def under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ and os.environ["WORLD_SIZE"] != "1"
