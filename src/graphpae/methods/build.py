"""Making a method, with its encoder, from settings."""

import torch

from graphpae.config.settings import Config
from graphpae.methods.base import Method, find_method
from graphpae.nn.attention import AttentionEncoder
from graphpae.nn.encoder import Shape
from graphpae.nn.gated import GatedEncoder

ENCODERS = {"attention": AttentionEncoder, "gated": GatedEncoder}


def build_method(config: Config, shape: Shape) -> Method:
    """The weights depend on the seed alone, and the caller's random state is left as it was."""
    method, settings = find_method(config.method, shape.level)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.train.seed)
        return method(ENCODERS[config.encoder.kind](config.encoder, shape), settings)
