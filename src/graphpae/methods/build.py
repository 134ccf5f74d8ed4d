"""Making a method, with its encoder, from settings."""

from typing import Any

import torch

from graphpae.config.settings import Config
from graphpae.errors import SettingError
from graphpae.methods.base import Method, find_method
from graphpae.nn.attention import AttentionEncoder
from graphpae.nn.encoder import Shape
from graphpae.nn.gated import GatedEncoder
from graphpae.nn.plain import GATEncoder, GCNEncoder, GINEncoder

ENCODERS: dict[str, Any] = {
    "attention": AttentionEncoder,
    "gated": GatedEncoder,
    "gcn": GCNEncoder,
    "gat": GATEncoder,
    "gin": GINEncoder,
}


def build_method(config: Config, shape: Shape) -> Method:
    """The weights depend on the seed alone, and the caller's random state is left as it was."""
    method, settings = find_method(config.method, shape.level)
    if config.encoder.kind not in method.encoders:
        raise SettingError(
            f"The method {config.method['name']!r} cannot use the encoder {config.encoder.kind!r}. "
            f"Set 'encoder.kind' to one of {', '.join(method.encoders)}, or choose another method."
        )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.train.seed)
        return method(ENCODERS[config.encoder.kind](config.encoder, shape), settings)
