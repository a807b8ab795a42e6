"""A classifier is saved with its tagger, and must not pass on the rare words that an older release left in it."""

from copy import deepcopy

from khichdi.neural.concealing import conceal, spells_rare_words
from khichdi.tagging.network import NetworkTagger
from khichdi.tagging.tagger import Tags


def with_old_tagger_hashed(tagger: Tags) -> Tags:
    """A copy with the same answers and no word spelled out, or the tagger itself if it has nothing to hide."""
    if not isinstance(tagger, NetworkTagger) or not spells_rare_words([tagger.network]):
        return tagger
    copy = deepcopy(tagger)
    conceal([copy.network], storable=[])
    return copy
