import random
from collections import Counter

import pytest

from khichdi import sound_key
from recipes.ready_models.abuse import training_rows
from recipes.ready_models.abuse.made_up import about_groups
from recipes.ready_models.abuse.respelling import in_known_spellings, in_own_script
from recipes.ready_models.abuse.urdu import in_urdu_script
from recipes.ready_models.abuse.words import word_lists
from recipes.ready_models.rows.comments import NO_KINDS, Comment


@pytest.mark.parametrize(("text", "urdu"), [("यह किताब मेरी है", "یہ کتاب میری ہے"), ("bakwas mat karo", "بکواس مت کرو")])
def test_urdus_script_by_rule_sounds_like_the_real_one(text, urdu):
    assert sound_key(in_urdu_script(text)) == sound_key(urdu)


def test_a_romanised_word_takes_the_commonest_spelling_of_its_sound():
    assert in_own_script(["Khana bakwaas xyz"], ["खाना खाना काना बकवास"]) == ["खाना बकवास xyz"]


def test_only_an_unknown_spelling_is_mended():
    assert in_known_spellings(["काना बकवाश khana"], ["खाना खाना काना बकवास"]) == ["काना बकवास khana"]


def test_no_word_is_listed_as_both_abusive_and_harmless():
    lists = word_lists().values()
    abusive = {phrase for words in lists for phrase in words.obscene + words.insults + words.menacing}
    assert not abusive & {"", *(phrase for words in lists for phrase in words.ordinary + words.harmless)}


def test_a_group_is_named_in_as_many_harmless_sentences_as_hateful_ones():
    for language, words in word_lists().items():
        counts = Counter(row.is_abusive for row in about_groups(words, language, random.Random(0)))
        assert counts[True] == counts[False] > 0


def test_only_train_rows_are_learned_and_each_class_of_a_set_weighs_the_same(monkeypatch):
    def comments(name, language):
        return [Comment(f"{name} {n}", n < 2, language, NO_KINDS) for n in range(10)]

    monkeypatch.setattr(training_rows, "word_lists", lambda: {"tamil": word_lists()["tamil"]})
    monkeypatch.setattr(training_rows, "_respelled", lambda *_: [])
    monkeypatch.setattr(training_rows, "training_comments", lambda source, _: comments("labelled", source.language))
    monkeypatch.setattr(training_rows, "everyday_comments", lambda part, _: {"a": comments(f"plain-{part}", "urdu")})
    monkeypatch.setattr(training_rows, "written_comments", lambda part: comments(f"written-{part}", "tamil"))
    rows, originals = training_rows.training_rows(None, 0, ["train"])
    assert {text.split()[0] for text in originals} == {"labelled", "plain-train"}
    assert not [row for row in rows if "-test" in row.text or "-dev" in row.text]
    weights = [row.weight if row.is_abusive else -row.weight for row in rows if row.language == "kannada"]
    assert sum(weights) == pytest.approx(0, abs=1e-6)
