"""A Hugging Face token classifier as a tagger."""

from typing import cast

from khichdi.errors import InputError
from khichdi.neural.heads import HeadSpec
from khichdi.neural.network import build_networks
from khichdi.neural.pretrained.hub import read_pretrained, reading
from khichdi.neural.pretrained.importing import imported, located
from khichdi.neural.saving import round_to_half
from khichdi.tagging.network import NetworkTagger, TokenNetwork

_LONGEST_WINDOW = 512


def load_token_classifier(name: str) -> NetworkTagger:
    """A word gets the tag of its first piece."""
    name = located(name)
    model, tokenizer = read_pretrained(name, "AutoModelForTokenClassification")
    kinds = model.config.architectures
    if kinds and not any("TokenClassification" in kind for kind in kinds):
        raise InputError(f"{name} is a {kinds[0]}: give a checkpoint trained to classify tokens")
    parts = imported(name, model.base_model, tokenizer)
    with reading(name):
        tags = [model.config.id2label[number] for number in range(model.config.num_labels)]
        heads = [[HeadSpec(tags, pooling="none")]]
        window = parts.window(_LONGEST_WINDOW)
        (network,) = build_networks(parts.embedder, parts.encoder, heads, window=window, network_class=TokenNetwork)
        (head,) = network.heads
        state = model.classifier.state_dict()
        if head.is_binary:  # one logit, of the second tag against the first
            state = {name: weight[1:] - weight[:1] for name, weight in state.items()}
        head.output.load_state_dict(state)
    round_to_half(network)
    return NetworkTagger(cast(TokenNetwork, network))
