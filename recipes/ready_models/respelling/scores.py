"""Word accuracy, for the speller and for a simple method to compare it with."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher

from khichdi.tagging.respelling.respeller import Respeller
from khichdi.tagging.respelling.speller import Speller
from khichdi.text.sounds import sound_keys
from recipes.ready_models.respelling.sources import Pair, Sentence, words_of

Spell = Callable[[Sequence[str]], list[str]]
_FREQUENCY_WEIGHT = 0.03
# Places 0x01 to 0x4D of a script's block, as people most often romanise them.
_PLAIN_SOUNDS = """n n h e a a i i u u ri l e e e ai o o o au ka kha ga gha na cha chha ja jha na ta tha da dha na
    ta tha da dha na na pa pha ba bha ma ya ra ra la la zha va sha sha sa ha - - - -
    <a <i <i <u <u <ri <ri <e <e <e <ai <o <o <o <au <"""


def accuracy(spell: Spell, pairs: Sequence[Pair]) -> float:
    """The share of wholly right words. A spelling counts as often as people gave it."""
    answers = spell([pair.latin for pair in pairs])
    right = sum(pair.count for pair, answer in zip(pairs, answers, strict=True) if answer == pair.native)
    return right / sum(pair.count for pair in pairs)


def by_speller(speller: Speller, language: str) -> Spell:
    def spell(words: Sequence[str]) -> list[str]:
        spelled = zip(words, speller.spell(words, language), strict=True)
        return [speller.usual(word, language) or native for word, native in spelled]

    return spell


def by_sound_key(frequencies: Mapping[str, float]) -> Spell:
    """The baseline: of the listed words with the same sound key, the likeliest by spelling and frequency."""
    candidates = defaultdict(list)
    for native, key in zip(frequencies, sound_keys(list(frequencies)), strict=True):
        candidates[key].append(native)
    sounds = dict(enumerate(_PLAIN_SOUNDS.split(), start=1))

    def merit(latin: str, native: str) -> float:
        plain = "".join(sounds.get(ord(character) % 128, "") for character in native).replace("-", "").replace("a<", "")
        return SequenceMatcher(None, latin, plain).ratio() + _FREQUENCY_WEIGHT * math.log(frequencies[native])

    def likeliest(latin: str, key: str) -> str:
        return max(candidates[key], key=lambda native: merit(latin, native), default=latin)

    return lambda words: list(map(likeliest, words, sound_keys(words)))


def chat_shares(respeller: Respeller, sentences: Sequence[Sentence]) -> tuple[float, float]:
    """Of the words of whole sentences, with no language given: the share respelled, and the share of those right.

    Only sentences with as many words in both scripts count.
    """
    words = respelled = right = 0
    for sentence, answer in zip(sentences, respeller.respell([latin for latin, _ in sentences]), strict=True):
        answers, natives = words_of(answer), words_of(sentence.native)
        if len(answers) == len(natives):
            words += len(natives)
            respelled += sum(not word.isascii() for word in answers)
            right += sum(word == native and not word.isascii() for word, native in zip(answers, natives, strict=True))
    return respelled / words, right / respelled


def changed_share(respeller: Respeller, texts: Sequence[str]) -> float:
    """Of the words of texts in Latin letters."""
    words = [word for text in respeller.respell(texts) for word in words_of(text)]
    return sum(not word.isascii() for word in words) / len(words)


def words_a_second(respeller: Respeller, texts: Sequence[str]) -> float:
    """In CPU time, once all is loaded."""
    respeller.respell(texts[::50])
    start = time.process_time()
    respeller.respell(texts)
    return sum(len(text.split()) for text in texts) / (time.process_time() - start)
