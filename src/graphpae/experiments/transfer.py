"""The paper's transfer experiment: pre-train on ZINC, fine-tune on QM9, and compare with no pre-training."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from graphpae.chem.scaffolds import scaffold_split
from graphpae.config.resolve import flatten
from graphpae.datasets.dataset import Dataset, LazySplits, Split
from graphpae.datasets.load import load_dataset
from graphpae.estimators.molecules import MoleculeEmbedder
from graphpae.evaluation.subject import as_subject
from graphpae.experiments.records import Record
from graphpae.finetuning.recipe import Recipe
from graphpae.finetuning.settings import scratch_settings
from graphpae.finetuning.trial import Trial
from graphpae.kernels.machine import using_threads

log = logging.getLogger(__name__)
PUBLISHED = {"mu": 0.703}
# Neither row stops early, so both cost the same.
_FINETUNING = {"pooling": "mean", "loss": "absolute", "head_dropout": 0.0, "patience": 1.0}
_SMALLEST_BATCH = 32


@dataclass(frozen=True)
class Transfer:
    """Keeps each finished run in `folder`, and never repeats one.

    Attributes:
        molecules: Take at most this many of each set, and shrink its batches in proportion. None takes all.
    """

    folder: Path
    epoch_share: float = 1.0
    molecules: int | None = None
    threads: int | None = None
    device: str = "auto"

    def summarise(self, seeds: int) -> Iterator[dict[str, Any]]:
        """Yield a line for each row and target. One pre-training serves all seeds."""
        for row in ("from scratch", "pre-trained"):
            runs = [self._run(row, seed) for seed in range(seeds)]
            for target in runs[0]["test"]:
                scores = [run["test"][target] for run in runs]
                yield {
                    **{"row": row, "dataset": target, "metric": "mae", "mean": np.mean(scores)},
                    **{"std": np.std(scores), "seeds": seeds, "epochs": runs[0]["finetune"]["epochs"]},
                    **{
                        "molecules": runs[0]["molecules"],
                        "seconds": np.mean([run["seconds"] for run in runs]),
                    },
                }
        yield from (
            {"row": "published", "dataset": name, "metric": "mae", "mean": mae}
            for name, mae in PUBLISHED.items()
        )

    def _run(self, row: str, seed: int) -> dict[str, Any]:
        (qm9, embedder), is_new = self._qm9, row == "from scratch"
        config = embedder.resolved_config().as_dict()
        settings = scratch_settings(flatten(config)) | _FINETUNING
        base = config if is_new else self._zinc[1].resolved_config().as_dict()
        asked = {"row": row, "seed": seed, "molecules": len(qm9.data), "settings": base, "finetune": settings}
        record = Record(
            self.folder, "qm9", asked | {"pretrained_on": 0 if is_new else len(self._zinc[0].data)}
        )
        if finished := record.read():
            return finished
        recipe = Recipe.of(embedder if is_new else self._pretrained, settings, is_new, 1, seed)
        started = time.monotonic()
        with using_threads(self.threads):
            rows = Trial.run(recipe, as_subject(qm9), ()).rows
        return record.write(
            {"test": {row.label: row.mean for row in rows}, "seconds": time.monotonic() - started}
        )

    @cached_property
    def _pretrained(self) -> MoleculeEmbedder:
        (zinc, embedder), started = self._zinc, time.monotonic()
        embedder.fit(zinc.data).save(self.folder / "zinc-model")
        log.info(f"Pre-trained on {len(zinc.data):,} molecules in {time.monotonic() - started:.0f} s.")
        return embedder

    @cached_property
    def _zinc(self) -> tuple[Dataset, MoleculeEmbedder]:
        return self._within_budget("zinc250k", "paper/zinc")

    @cached_property
    def _qm9(self) -> tuple[Dataset, MoleculeEmbedder]:
        return self._within_budget("qm9", "paper/qm9")

    def _within_budget(self, name: str, preset: str) -> tuple[Dataset, MoleculeEmbedder]:
        whole = load_dataset(name)
        rows = np.sort(np.random.default_rng(0).permutation(len(whole.data))[: self.molecules])
        smiles, labels = whole.data[rows], None if whole.labels is None else whole.labels.iloc[rows]
        part = replace(
            whole, data=smiles, labels=labels, splits=LazySplits(lambda: [Split(*scaffold_split(smiles))])
        )
        embedder = MoleculeEmbedder(preset, threads=self.threads, device=self.device, verbose=True)
        train = embedder.resolved_config().train
        batch = max(round(train.batch_size * len(rows) / len(whole.data)), _SMALLEST_BATCH)
        return part, embedder.set_params(
            epochs=max(round(train.epochs * self.epoch_share), 1), train__batch_size=batch
        )
