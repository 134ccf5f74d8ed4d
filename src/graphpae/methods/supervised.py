"""A plain GCN or GIN, trained on labels."""

from torch import Tensor

from graphpae.errors import SettingError
from graphpae.kernels.batch import Batch
from graphpae.methods.base import Method, register
from graphpae.nn.step import Step


@register("supervised")
class Supervised(Method):
    """Only an encoder: fine-tuning puts a head on it and brings the labels."""

    title = "Supervised GCN or GIN"
    reference = "Kipf and Welling, ICLR 2017; Xu et al., ICLR 2019"
    needs_labels = True

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        raise SettingError(
            "The method 'supervised' needs labels, and embedding uses none. "
            "Train it with: graphpae finetune ... --label COLUMN --method supervised"
        )
