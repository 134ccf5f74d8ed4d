"""Time `embed` in one process and under torchrun, with one thread a process.

python benchmarks/processes.py [PROCESSES ...]
"""

import os
import sys
import tempfile
from pathlib import Path

from commands import timed
from generated import planted_tables

from graphpae.datasets import load_dataset

TORCHRUN = "-m torch.distributed.run --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1"
JOBS = {
    "100,000 nodes": ["edges.parquet", "--nodes", "nodes.parquet", "--label", "label"],
    "10,000 molecules, paper/bace": [
        "library.smi",
        "--preset=paper/bace",
        "--epochs=2",
        "--set=train.batch_size=128",
    ],
}

counts, home = [int(text) for text in sys.argv[1:]] or [1, 2], Path.cwd()
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for table, name in zip(planted_tables(100_000), ("edges", "nodes"), strict=True):
        table.to_parquet(f"{name}.parquet")
    Path("library.smi").write_text("\n".join(load_dataset("zinc250k").data[:10_000]))
    for what, job in JOBS.items():
        for count in counts:
            launcher = [*TORCHRUN.split(), "--nproc-per-node", count] if count > 1 else []
            timed(
                f"{what}, in {count}",
                *launcher,
                "-m",
                "graphpae",
                "embed",
                *job,
                "--threads=1",
                "-o",
                "out.npz",
            )
    os.chdir(home)
