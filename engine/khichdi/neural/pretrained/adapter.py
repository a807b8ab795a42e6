"""Any other transformers encoder, between our embedder and our heads. It pays for padding."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from khichdi.neural.packed import PackedBatch
from khichdi.neural.pretrained.hub import import_transformers


@dataclass(frozen=True, kw_only=True)
class AdapterSpec:
    kind: Literal["adapter"] = "adapter"
    dim: int
    config: dict[str, Any]
    summary_is_last: bool  # as in XLNet and decoders; most keep their summary token first
    summary_type: int  # its token type, where that is not 0 as for the text


class TransformersEncoder(nn.Module):
    def __init__(self, spec: AdapterSpec, model: Any = None) -> None:
        """Takes over `model`, or builds one with random weights."""
        super().__init__()
        if model is None:
            transformers = import_transformers()
            config = transformers.AutoConfig.for_model(**spec.config)
            model = transformers.AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
        self.spec = spec
        self.model = model
        model.set_input_embeddings(nn.Embedding(1, 1))  # the embedder holds the table

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        """(tokens, embedding dim) to (tokens, dim).

        Padding goes on the right, so that positions are the same in any batch. XLNet's own is on the
        left, but its positions are relative.
        """
        places = torch.arange(batch.longest, device=states.device)
        real = batch.owners, batch.positions
        inputs = {
            "inputs_embeds": states.new_zeros(len(batch), batch.longest, states.shape[1]).index_put(real, states),
            "attention_mask": (places < batch.lengths[:, None]).long(),
        }
        if self.spec.summary_type:
            is_summary = places == self._summary_places(batch)[:, None]
            inputs["token_type_ids"] = torch.where(is_summary, self.spec.summary_type, 0)
        return self.model(**inputs)[0][real]

    def summaries(self, states: Tensor, batch: PackedBatch) -> Tensor:
        """(sequences, dim)"""
        return self(states, batch)[batch.offsets[:-1] + self._summary_places(batch)]

    def _summary_places(self, batch: PackedBatch) -> Tensor:
        """(sequences,)"""
        return batch.lengths - 1 if self.spec.summary_is_last else torch.zeros_like(batch.lengths)
