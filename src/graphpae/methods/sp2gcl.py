"""Sp2GCL: Bo et al., NeurIPS 2023,
"Graph Contrastive Learning with Stable and Scalable Spectral Encoding".
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from graphpae.config.section import POSITIVE, setting
from graphpae.config.settings import Config as Settings
from graphpae.errors import SettingError
from graphpae.graph.graph import Graph
from graphpae.kernels.batch import Batch
from graphpae.methods.base import Method, MethodConfig, register
from graphpae.nn.corruptions import (
    some_rows,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.layers import Perceptron
from graphpae.nn.losses import (
    cosines,
    info_nce,
)
from graphpae.nn.rows import pool, take
from graphpae.nn.step import Step
from graphpae.spectral.positions import Positions, normalised

_WAVES = 20


@dataclass(frozen=True)
class Sp2GCLConfig(MethodConfig):
    frequency: float = setting(100.0, POSITIVE, "The lowest of the 20 frequencies that encode an eigenvalue.")
    temperature: float = setting(1.0, POSITIVE, "Tau, of the contrast.")
    sample: int = setting(1024, POSITIVE, "The most nodes contrasted in a step, at node level.")


@register("sp2gcl")
class Sp2GCL(Method):
    """Contrast the encoder's view of a node or graph with a view made of the Laplacian's eigenpairs alone.

    Departures: eigenvectors are squared, not passed through a learnt even function, as only squares are
    the same in every basis of a repeated eigenvalue; the frequencies rise evenly, as doubling them
    magnifies the solver's error; a step contrasts a sample of the nodes.
    """

    Config = Sp2GCLConfig
    title, reference = "Contrast of a spatial and a spectral view", "Bo et al., NeurIPS 2023"
    uses_positions = True

    def __init__(self, encoder: Encoder, config: Sp2GCLConfig) -> None:
        super().__init__(encoder, config)
        if encoder.uses_positions and not encoder.dual_path:
            raise SettingError(
                "Sp2GCL keeps the eigenvectors for its own view. Set 'encoder.positions' to 'edges'."
            )
        width, activation = encoder.config.width, encoder.config.activation
        self.spectral = Perceptron(2 * _WAVES, width, width, activation=activation, norm=True)
        self.projector = Perceptron(width, width, width, activation=activation)

    @classmethod
    def read_positions(cls, positions: Positions, graph: Graph, settings: Settings) -> Positions:
        """Give each node the sum over eigenpairs of its squared entry times waves of the eigenvalue."""
        if not settings.positions.trivial:
            raise SettingError("Sp2GCL needs 'positions.trivial' to be true.")
        count, component = connected_components(graph.adjacency, connection="strong")
        members = sparse.csr_array((np.ones(graph.node_count), (component, np.arange(graph.node_count))))
        vectors = positions.vectors.astype(np.float64)
        squares = vectors**2
        lengths = members @ squares
        # An eigenspace that the cut runs through comes with shorter vectors, and maybe only in part.
        whole = lengths > (1 - 1e-4) * lengths[:, :1]
        lengths[~whole] = np.inf
        eigenvalues = 1 - members @ (vectors * (normalised(graph.adjacency) @ vectors)) / lengths
        scale = np.bincount(component, minlength=count) / np.maximum(whole.sum(1), 1)
        squares *= (scale[:, None] / lengths)[component]
        lowest = cls.settings_of(settings).frequency * eigenvalues
        waves = [
            np.einsum("nk,nk->n", squares, wave(multiple * lowest)[component])
            for multiple in range(1, _WAVES + 1)
            for wave in (np.sin, np.cos)
        ]
        return replace(positions, vectors=np.arcsinh(np.stack(waves, axis=1)).astype(np.float32))

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        rows = some_rows(batch, self.config.sample, step.rng) if self.encoder.shape.level == "node" else None
        views = [self.encoder(batch, step, None, rows)[-1], self.spectral(take(batch.positions, rows), step)]
        if rows is None:
            views = [pool(states, batch.graph_sizes, "sum") for states in views]
        spatial, spectral = (self.projector(view, step) for view in views)
        logits = cosines(spatial, spectral, step) / self.config.temperature
        return {"contrast": (info_nce(logits) + info_nce(logits.T)) / 2}

    def embed(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        return {"encoder/last": (self.encoder(batch, step)[-1] + self.spectral(batch.positions, step)) / 2}
