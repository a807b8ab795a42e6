"""`khichdi.Tagger`"""

from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, check_random_state

from khichdi.data.arrays import texts_of
from khichdi.data.tagged.sentences import tagged_text_of, word_lists_of
from khichdi.data.tasks import NO_LABEL
from khichdi.model.folders import open_tagger
from khichdi.runtime.devices import share_cores
from khichdi.runtime.packages import naming_missing_packages
from khichdi.settings import DeviceName, Settings
from khichdi.storage.folder import check_can_write
from khichdi.storage.replacing_models import check_same_kind, locked_or_set_aside
from khichdi.tagging.tagger import TaggedWord, WordTagger


class Tagger(BaseEstimator):
    """Gives every word a tag, such as its language, from its spelling and its neighbours.

    A sentence is a list of words, and its tags a list of equal length. Tags are strings or numbers;
    None is a word whose tag is not known.

    A word in a script that training did not have gets the tag of that script's language. If there is
    none, it gets the language's code or "other", which are not among `classes_`.
    """

    model_: WordTagger

    def __init__(
        self,
        random_state: int | np.random.RandomState | None = 0,
        *,
        epochs: int | None = None,
        device: DeviceName = "auto",
        verbose: bool = False,
    ) -> None:
        self.random_state = random_state
        self.epochs = epochs
        self.device = device
        self.verbose = verbose

    @classmethod
    def of(cls, model: WordTagger) -> Self:
        tagger = cls()
        tagger.model_ = model
        return tagger

    @classmethod
    @naming_missing_packages()
    def from_pretrained(cls, name: str | PathLike[str]) -> Self:
        """A Hugging Face token classifier, by hub name or folder; or "ready:languages"."""
        return cls.of(open_tagger(name))

    @naming_missing_packages()
    def fit(self, sentences: Any, tags: Any) -> Self:
        share_cores()
        from khichdi.fit.tagger import fit_tagger

        settings = Settings(epochs=self.epochs, seed=seed_of(self.random_state), device=self.device)
        title = "Training," if self.verbose else None
        self.model_ = fit_tagger(tagged_text_of(sentences, tags), settings, title=title)
        return self

    @property
    def classes_(self) -> NDArray:
        """The tags, in the order of `predict_proba`'s columns."""
        check_is_fitted(self)
        return np.array(self.model_.tags)

    def predict(self, sentences: Any) -> list[list[Any]]:
        check_is_fitted(self)
        return self.model_.tag_words(word_lists_of(sentences))

    def predict_proba(self, sentences: Any) -> list[NDArray[np.float32]]:
        """For each sentence, (words, tags)."""
        check_is_fitted(self)
        sentences = word_lists_of(sentences)
        ends = np.cumsum(list(map(len, sentences)), dtype=int)
        return np.split(self.model_.probabilities(sentences), ends)[:-1]

    def tag(self, texts: Any) -> list[list[TaggedWord]]:
        """For each raw text, its words: each with `word`, `start`, `end`, `tag` and `confidence`."""
        check_is_fitted(self)
        return self.model_.tag_texts(texts_of(texts))

    def main_language(self, texts: Any) -> list[Any]:
        """For each raw text, the tag of its main language, or "other" if it has no word of any.

        That is the language with the most words, but English needs over five times as many as any other.
        """
        check_is_fitted(self)
        return self.model_.main_languages(texts_of(texts))

    def score(self, sentences: Any, tags: Any) -> float:
        """Accuracy over the words that have a tag."""
        check_is_fitted(self)
        text = tagged_text_of(sentences, tags, like=self.model_.tags)
        targets = text.words.targets[:, 0]
        _, probabilities = self.model_.answers(text.sentences, text.tag_set[len(self.model_.tags) :])
        return float(np.mean((probabilities.argmax(1) == targets)[targets != NO_LABEL]))

    def save(self, folder: str | PathLike[str], *, replace: bool = False) -> None:
        """Write a model folder, which `khichdi.load` and the commands open. Only `replace` overwrites a classifier."""
        check_is_fitted(self)
        folder = Path(folder)
        check_can_write(folder)
        with locked_or_set_aside(folder, self.model_.save):
            if not replace:
                check_same_kind(folder, "tagger")
            self.model_.save(folder)


def seed_of(random_state: Any) -> int:
    random = check_random_state(random_state)
    return int(random_state if isinstance(random_state, Integral) else random.randint(2**31))
