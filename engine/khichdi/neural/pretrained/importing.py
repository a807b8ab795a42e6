"""A Hugging Face or CharacterBERT checkpoint as an embedder and an encoder of ours."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from torch import Tensor

from khichdi.errors import InputError
from khichdi.neural.characters import CharacterEmbedder
from khichdi.neural.embedders import Embedder
from khichdi.neural.packed import PackedBatch
from khichdi.neural.pretrained import families
from khichdi.neural.pretrained.adapter import AdapterSpec, TransformersEncoder
from khichdi.neural.pretrained.bert import BertEncoder
from khichdi.neural.pretrained.hub import check_all_used, import_transformers, read_pretrained, reading
from khichdi.neural.pretrained.pieces import PieceEmbedder, Pieces

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


class Pretrained(NamedTuple):
    embedder: Embedder
    encoder: BertEncoder | TransformersEncoder
    positions: int  # the most tokens that it reads at once; 0 for no limit

    def window(self, most: int) -> int:
        """The tokens of a text that fit between its start and end marks."""
        return min(self.positions or most, most) - sum(len(end.bag_sizes) for end in self.embedder.frame)


def load_pretrained(name: str) -> Pretrained:
    """Only a hub name reaches the network."""
    name = located(name)
    character_bert = _character_bert(Path(name)) if Path(name).is_dir() else None
    return character_bert or imported(name, *read_pretrained(name))


def located(name: str) -> str:
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(f"the folder {name} holds no Hugging Face checkpoint: it has no config.json")
        return str(folder)
    if folder.is_file():
        raise InputError(f"{name} is a file: give a model's folder, or a hub name")
    if not _HUB_NAME.fullmatch(name):
        raise InputError(f"there is no folder {name!r}, and it is no hub name, which looks like owner/model")
    return name


def imported(name: str, model: Any, tokenizer: Any) -> Pretrained:
    with reading(name), torch.no_grad():
        config = model.config.to_dict()
        table = model.get_input_embeddings()
        # Calling the table, as some scale their rows.
        embedder = PieceEmbedder(pieces=Pieces(tokenizer), table=table(torch.arange(table.num_embeddings)))
        if families.is_native(config):
            encoder = families.import_encoder(config, model.state_dict())
            return Pretrained(embedder, encoder, encoder.spec.positions)
        return _wrapped(name, model, embedder)


def _wrapped(name: str, model: Any, embedder: PieceEmbedder) -> Pretrained:
    pieces = embedder.pieces
    probe = PackedBatch.of([embedder.framed(embedder.encode([["a", "b"]])[0])])
    expected = model(probe.pieces[None])[0][0]
    config = json.loads(model.config.to_json_string(use_diff=False))
    config.pop("_name_or_path", None)
    # In a decoder, the first token sees nothing of the text.
    is_last = not pieces.before or torch.allclose(model(probe.pieces[None, :1])[0][0, 0], expected[0], atol=1e-5)
    spec = AdapterSpec(dim=expected.shape[1], config=config, summary_is_last=is_last, summary_type=pieces.summary_type)
    encoder = TransformersEncoder(spec, model)
    if not spec.summary_type and not torch.allclose(encoder(embedder(probe), probe), expected, atol=1e-3):
        raise InputError(f"{name} ({config['model_type']}) needs more than its pieces' vectors: choose another")
    # Some count positions from past their padding piece.
    return Pretrained(embedder, encoder, positions=max(config.get("max_position_embeddings", 0) - 2, 0))


def _character_bert(folder: Path) -> Pretrained | None:
    """Its published configuration is a plain BERT's, so only the weights' names tell."""
    with reading(str(folder)):
        found = _weights_in(folder)
        prefix = next((name for name in found if name.endswith(families.CHARACTER_CNN_MARK)), None)
        if prefix is None:
            return None
        prefix = prefix.removesuffix(families.CHARACTER_CNN_MARK)
        weights = {name.removeprefix(prefix): weight.float() for name, weight in found.items()}
        given = json.loads((folder / "config.json").read_bytes())
        transformers = import_transformers()
        config = transformers.BertConfig().to_dict() | given | {"model_type": "bert"}
        with torch.device("meta"):
            plain = transformers.BertModel(transformers.BertConfig.from_dict(config))
        encoder_names = {name for name in weights if not name.startswith("embeddings.word_embeddings.")}
        check_all_used(str(folder), encoder_names - set(plain.state_dict()), plain)
        encoder = families.import_encoder(config, weights)
        state = families.character_cnn_state(weights)
        filters = [len(state[name]) for name in sorted(state) if re.fullmatch(r"convolutions\.\d\.bias", name)]
        embedder = CharacterEmbedder(dim=encoder.spec.dim, filters=filters)
        embedder.load_state_dict(state)
    return Pretrained(embedder, encoder, encoder.spec.positions)


def _weights_in(folder: Path) -> dict[str, Tensor]:
    safe = folder / "model.safetensors"
    pickled = folder / "pytorch_model.bin"
    if safe.is_file():
        return safetensors.torch.load_file(safe)
    return torch.load(pickled, map_location="cpu", weights_only=True) if pickled.is_file() else {}
