"""A frozen BERT that turns a few words into one vector."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from torch import Tensor

from khichdi.neural.packed import Encoded, PackedBatch, fill_windows
from khichdi.neural.pretrained import families
from khichdi.neural.pretrained.bert import BertEncoder, BertSpec
from khichdi.neural.pretrained.quantised import quantise, quantise_layers
from khichdi.neural.pretrained.word_pieces import END, START, WordPieces
from khichdi.storage.restoring import Arrays, Stored, nested, restored, under

MOST_PIECES = 94  # of a passage
_PIECES_A_BATCH = 256  # more are no quicker, and take memory
_TABLE = "embeddings.word_embeddings.weight"
_ROWS_AT_ONCE = 20_000


class SentenceEncoder:
    def __init__(self, *, pieces: Sequence[str], table: Tensor, scales: Tensor, bert: BertEncoder) -> None:
        """table: (pieces, dim), in bytes. scales: (pieces,)."""
        self.pieces = WordPieces(pieces)
        self.table = table
        self.scales = scales
        self.bert = bert.eval()

    @classmethod
    def of_checkpoint(cls, folder: Path, *, is_wanted: Callable[[str], bool], depth: int) -> Self:
        """From a BERT's published files, with only the wanted pieces and at most so many layers."""
        published = (folder / "vocab.txt").read_text(encoding="utf-8").split("\n")[:-1]
        rows = [row for row, piece in enumerate(published) if piece in (START, END) or is_wanted(piece)]
        with safe_open(folder / "model.safetensors", "pt") as file:
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        parts = [quantise(weights[_TABLE][some], 127) for some in torch.tensor(rows).split(_ROWS_AT_ONCE)]
        table, scales = map(torch.cat, zip(*parts, strict=True))
        config = json.loads((folder / "config.json").read_bytes())
        config["num_hidden_layers"] = min(config["num_hidden_layers"], depth)
        bert = families.import_encoder(config, weights)
        quantise_layers(bert)
        return cls(pieces=[published[row] for row in rows], table=table, scales=scales, bert=bert)

    def vectors(self, passages: Sequence[Sequence[str]], layers: Sequence[int]) -> NDArray[np.float32]:
        """(passages, layers * dim): the mean state after each of these layers."""
        framed = [self.pieces.framed(words, MOST_PIECES) for words in passages]
        vectors = np.empty((len(framed), len(layers) * self.bert.spec.dim), np.float32)
        for rows in fill_windows(list(map(len, framed)), _PIECES_A_BATCH):
            vectors[rows] = self._pooled(packed(framed[rows]), layers)
        return vectors

    @torch.inference_mode()
    def states(self, batch: PackedBatch) -> list[Tensor]:
        """(tokens, dim) before the first layer, and after each."""
        embedded = self.table[batch.pieces] * self.scales[batch.pieces, None]
        states = [self.bert.norm(embedded + self.bert.positions(batch.positions))]
        for layer in self.bert.layers:
            states.append(layer(states[-1], batch))
        return states

    def _pooled(self, batch: PackedBatch, layers: Sequence[int]) -> NDArray[np.float32]:
        states = self.states(batch)
        starts, lengths = batch.offsets[:-1].numpy(), batch.lengths.numpy()
        sums = [np.add.reduceat(states[layer].numpy(), starts) for layer in layers]
        return np.hstack(sums) / lengths[:, None]

    def stored(self) -> Stored:
        arrays = {
            "pieces": np.frombuffer("\n".join(self.pieces.rows).encode(), np.uint8),
            "table": self.table.numpy(),
            "scales": self.scales.numpy(),
        }
        weights = {name: weight.numpy() for name, weight in self.bert.state_dict().items()}
        return {"bert": asdict(self.bert.spec)}, arrays | nested("bert", weights)

    @classmethod
    def restore(cls, arrays: Arrays, *, bert: dict[str, Any]) -> Self:
        with torch.device("meta"):
            network = BertEncoder(restored(BertSpec, bert))
            quantise_layers(network)
        weights = {name: torch.from_numpy(array) for name, array in under("bert", arrays).items()}
        network.load_state_dict(weights, assign=True)
        return cls(
            pieces=arrays["pieces"].tobytes().decode().split("\n"),
            table=torch.from_numpy(arrays["table"]),
            scales=torch.from_numpy(arrays["scales"]),
            bert=network,
        )


def packed(passages: Sequence[Sequence[int]]) -> PackedBatch:
    return PackedBatch.of([Encoded(np.array(pieces, np.int64), np.ones(len(pieces), np.int64)) for pieces in passages])
