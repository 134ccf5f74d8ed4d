"""Sharing a vector's variance among its parts."""

import logging
from collections import Counter, defaultdict

from graphpae.config.settings import Config
from graphpae.errors import SettingError
from graphpae.views.projection import Blocks, Projection

log = logging.getLogger(__name__)
_FEWEST_DIMENSIONS = 64


def fit_blend(blocks: Blocks, weights: dict[str, float], config: Config) -> Projection:
    """Weigh blocks named `part` or `part/detail`. Those without a weight of their own share their part's."""
    part_of = {name: name.partition("/")[0] for name, block in blocks.items() if block.shape[1]}
    sharing = Counter(part for name, part in part_of.items() if name not in weights)
    own, shares = {}, defaultdict[str, float](float)
    for name, part in part_of.items():
        weight = weights[name] if name in weights else weights.get(part, 0) / sharing[part]
        own[name] = weight * getattr(config.blend, part, 1)
        shares[part] += own[name]
    if not (total := sum(own.values())):
        raise SettingError("The 'blend' settings leave every part out. Raise one of them above 0.")
    ranked = sorted(shares.items(), key=lambda item: -item[1])
    log.info(
        "The vectors blend %s.", ", ".join(f"{part} {share / total:.0%}" for part, share in ranked if share)
    )
    rows = next(iter(blocks.values())).shape[0]
    return Projection.fit(
        blocks, own, min(config.readout.dimensions, max(2 * rows, _FEWEST_DIMENSIONS)), mixed=True
    )
