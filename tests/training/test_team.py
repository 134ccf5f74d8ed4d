"""Two real processes, on loopback."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not torch.distributed.is_available(), reason="needs torchrun on Linux"
)
MEMBER = Path(__file__).with_name("team_member.py")


def torchrun(*arguments):
    options = "--rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1 --nproc-per-node 2"
    command = [sys.executable, "-m", "torch.distributed.run", *options.split(), *map(str, arguments)]
    settings = {"GLOO_SOCKET_IFNAME": "lo", "GRAPHPAE_CHECKPOINT_SECONDS": "0", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_two_processes_compute_what_one_would():
    assert torchrun(MEMBER).count("agreed") == 2


def test_one_process_writes_a_saved_models_vectors(graphpae, inputs, tmp_path):
    table, model = inputs / "14-invalid-smiles/molecules.csv", tmp_path / "model"
    graphpae("embed", table, "--epochs", 1, "--save-model", model, "-o", tmp_path / "one.csv")
    said = torchrun("-m", "graphpae", "embed", table, "--model", model, "-o", tmp_path / "two.csv")
    assert said.count("Wrote") == 1
    one, two = (pd.read_csv(tmp_path / name, index_col=0) for name in ("one.csv", "two.csv"))
    assert list(one.index) == list(two.index)
    np.testing.assert_allclose(one, two, atol=1e-4)


def test_a_killed_worker_resumes_from_the_checkpoint(examples, tmp_path):
    command = "embed", examples / "edges.csv", "--epochs", 8, "--set", "encoder.width=16", "-o"
    assert "Resuming" not in torchrun("-m", "graphpae", *command, tmp_path / "whole.csv")
    assert "Resuming" in torchrun("--max-restarts", 1, MEMBER, "dying", *command, tmp_path / "resumed.csv")
    assert (tmp_path / "resumed.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
