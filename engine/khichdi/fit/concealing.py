"""An adapted model is saved with its starting model, and must not pass on the rare words that an older release kept."""

from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from khichdi.model.ensemble import Ensemble
from khichdi.model.model import Model

if TYPE_CHECKING:
    from khichdi.model.network_scorer import NetworkScorer


def with_old_words_hashed(model: Model) -> Model:
    """A copy with the same answers, in which no network of an older release spells out a word."""
    scorers = dict(model.ensemble)
    if "networks" in scorers:
        scorers["networks"] = _hashed_networks(scorers["networks"])
    if model.source:
        bridge = replace(scorers["transfer"].source, model=with_old_words_hashed(model.source))
        scorers["transfer"] = replace(scorers["transfer"], source=bridge)
    return replace(model, ensemble=Ensemble(scorers, model.ensemble.cascade))


def _hashed_networks(scorer: "NetworkScorer") -> "NetworkScorer":
    # These import torch, which a linear starting model does without.
    from khichdi.neural.concealing import conceal, spells_rare_words
    from khichdi.tagging.concealing import with_old_tagger_hashed
    from khichdi.tagging.embedder import TaggedEmbedder

    copy = deepcopy(scorer)
    networks = list(chain.from_iterable(copy.groups))
    if spells_rare_words(networks):
        conceal(networks, storable=[])
    if copy.tagger:
        tagger = with_old_tagger_hashed(copy.tagger)
        for network in networks:
            assert isinstance(network.embedder, TaggedEmbedder)
            network.embedder.tagging = replace(network.embedder.tagging, tagger=tagger)
    return copy
