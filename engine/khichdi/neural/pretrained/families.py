"""How each family's configuration and weight names map onto `BertEncoder`."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from khichdi.neural.layers import Activation
from khichdi.neural.pretrained.bert import BertEncoder, BertSpec

# A family's column in the two tables below, which have the names of BERT, DistilBERT and ALBERT.
_COLUMNS = {"bert": 0, "roberta": 0, "xlm-roberta": 0, "distilbert": 1, "albert": 2}
_LAYER_PLACES = "encoder.layer.{}", "transformer.layer.{}", "encoder.albert_layer_groups.{}.albert_layers.0"
_LAYER_MODULES = [  # ours first. Query, key and value become one matrix.
    ("mixing.attention.project", ("attention.self.query", "attention.q_lin", "attention.query")),
    ("mixing.attention.project", ("attention.self.key", "attention.k_lin", "attention.key")),
    ("mixing.attention.project", ("attention.self.value", "attention.v_lin", "attention.value")),
    ("mixing.attention.output", ("attention.output.dense", "attention.out_lin", "attention.dense")),
    ("mixing.norm", ("attention.output.LayerNorm", "sa_layer_norm", "attention.LayerNorm")),
    ("feed_forward.widen", ("intermediate.dense", "ffn.lin1", "ffn")),
    ("feed_forward.narrow", ("output.dense", "ffn.lin2", "ffn_output")),
    ("feed_forward.norm", ("output.LayerNorm", "output_layer_norm", "full_layer_layer_norm")),
]
_OUTSIDE_LAYERS = {"norm": "embeddings.LayerNorm", "project": "encoder.embedding_hidden_mapping_in"}
_DISTILBERT_SETTINGS = {
    "dim": "hidden_size",
    "n_heads": "num_attention_heads",
    "n_layers": "num_hidden_layers",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
    "dropout": "hidden_dropout_prob",
    "attention_dropout": "attention_probs_dropout_prob",
}
_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    **dict.fromkeys(["gelu_new", "gelu_fast", "gelu_pytorch_tanh"], "gelu-tanh"),
}
_CHARACTER_CNN = {
    "_char_embedding_weights": "symbols.weight",
    "char_conv_": "convolutions.",
    "_highways._layers": "highways",
    "_projection": "project",
}
CHARACTER_CNN_MARK = "embeddings.word_embeddings._char_embedding_weights"


def is_native(config: Mapping[str, Any]) -> bool:
    """Whether `BertEncoder` can be this model. Each family has rare variants that it cannot."""
    return (
        config["model_type"] in _COLUMNS
        and config.get("hidden_act", config.get("activation")) in _ACTIVATIONS
        and config.get("position_embedding_type", "absolute") == "absolute"
        and config.get("inner_group_num", 1) == 1
        and not config.get("is_decoder")
    )


def import_encoder(config: Mapping[str, Any], weights: Mapping[str, Tensor]) -> BertEncoder:
    family = config["model_type"]
    positions = weights["embeddings.position_embeddings.weight"]
    if "roberta" in family:  # which counts positions from past its padding piece
        positions = positions[config["pad_token_id"] + 1 :]
    # A lone text is all of the first token type, so that vector goes into every position's.
    types = weights.get("embeddings.token_type_embeddings.weight")
    if types is not None:
        positions = positions + types[0]
    with torch.device("meta"):
        encoder = BertEncoder(_spec(config, positions))

    column = _COLUMNS[family]
    sources = {module: [name] for module, name in _OUTSIDE_LAYERS.items() if f"{name}.weight" in weights}
    for layer in range(len(encoder.layers)):
        place = _LAYER_PLACES[column].format(layer)
        for module, published_names in _LAYER_MODULES:
            sources.setdefault(f"layers.{layer}.{module}", []).append(f"{place}.{published_names[column]}")
    state = {
        f"{module}.{kind}": torch.cat([weights[f"{name}.{kind}"] for name in names])
        for module, names in sources.items()
        for kind in ("weight", "bias")
    }
    encoder.load_state_dict(state | {"positions.weight": positions.clone()}, assign=True)
    return encoder


def character_cnn_state(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """CharacterBERT's embedder, under our names."""
    state = {}
    for name, weight in weights.items():
        for published_start, start in _CHARACTER_CNN.items():
            prefix = f"embeddings.word_embeddings.{published_start}"
            if name.startswith(prefix):
                state[start + name.removeprefix(prefix)] = weight
    return state


def _spec(config: Mapping[str, Any], positions: Tensor) -> BertSpec:
    if config["model_type"] == "distilbert":
        config = {_DISTILBERT_SETTINGS.get(name, name): value for name, value in config.items()}
    depth = config["num_hidden_layers"]
    distinct = config.get("num_hidden_groups", depth)
    return BertSpec(
        dim=config["hidden_size"],
        heads=config["num_attention_heads"],
        hidden=config["intermediate_size"],
        layer_order=[at * distinct // depth for at in range(depth)],
        embedding_dim=positions.shape[1],
        projects=config["model_type"] == "albert",
        positions=len(positions),
        activation=_ACTIVATIONS[config["hidden_act"]],
        epsilon=config.get("layer_norm_eps", 1e-12),
        dropout=config["hidden_dropout_prob"],
        attention_dropout=config["attention_probs_dropout_prob"],
    )
