"""Training in which naming a religion, caste or gender says nothing about a text's class.

Each such word moves from its text to one drawn at random. Merely masking them does less: the model still meets
their n-grams in other words, and learns nothing against them.
"""

import random
from collections import defaultdict
from collections.abc import Sequence

from khichdi.text.identities import mentions_in
from khichdi.text.scripts import main_scripts


def shuffle_identities(texts: Sequence[str], seed: int) -> list[str]:
    """A word stays among the texts of one script. Copies of a text stay alike, so that they still share a fold."""
    distinct, choose = list(dict.fromkeys(texts)), random.Random(seed)
    changed, taken, by_script = {}, [], defaultdict(list)
    for text, script, mentions in zip(distinct, main_scripts(distinct).tolist(), mentions_in(distinct), strict=True):
        by_script[script].append(text)
        taken += [(script, text[start:end]) for _, start, end in mentions]
        edges = [0, *(edge for mention in mentions for edge in mention[1:]), len(text)]
        changed[text] = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    for script, word in taken:
        text = choose.choice(by_script[script])
        changed[text] = with_word(changed[text], word, choose)
    return [changed[text] for text in texts]


def with_word(text: str, word: str, choose: random.Random) -> str:
    """At a random place between its words."""
    words = text.split()
    words.insert(choose.randint(0, len(words)), word)
    return " ".join(words)
