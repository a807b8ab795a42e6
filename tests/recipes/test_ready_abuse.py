import random

import pytest

from khichdi import sound_key
from recipes.ready_models.abuse import training
from recipes.ready_models.abuse.made_up import Row, with_groups_named
from recipes.ready_models.abuse.respelling import in_own_script
from recipes.ready_models.abuse.sets import OPEN, Comment
from recipes.ready_models.abuse.urdu import in_urdu_script
from recipes.ready_models.abuse.words import word_lists


@pytest.mark.parametrize(("text", "urdu"), [("यह किताब मेरी है", "یہ کتاب میری ہے"), ("bakwas mat karo", "بکواس مت کرو")])
def test_urdus_script_by_rule_sounds_like_the_real_one(text, urdu):
    assert sound_key(in_urdu_script(text)) == sound_key(urdu)


def test_a_romanised_word_takes_the_commonest_spelling_of_its_sound():
    assert in_own_script(["Khana bakwaas xyz"], ["खाना खाना काना बकवास"]) == ["खाना बकवास xyz"]


def test_no_word_is_listed_as_both_abusive_and_harmless():
    lists = word_lists().values()
    abusive = {each for words in lists for each in words.obscene + words.insults}
    assert not abusive & {"", *(each for words in lists for each in words.ordinary + words.harmless)}


def test_names_of_groups_go_only_into_harmless_rows():
    rows = [Row("bad", True, 1, "english"), Row("good", False, 1, "english")]
    abusive, harmless = with_groups_named(rows, {}, random.Random(0))
    assert abusive == rows[0]
    assert {"good", "muslim"} < set(harmless.text.split())


def test_only_train_rows_of_open_sets_are_learned_and_each_class_weighs_the_same(monkeypatch):
    def comments_of(source, part, _):
        assert source in OPEN
        return [Comment(f"{part} {n}", n < 2) for n in range(10)] + [Comment("in every part", True)]

    monkeypatch.setattr(training, "comments_of", comments_of)
    monkeypatch.setattr(training.made_up, "from_word_lists", lambda *_: [])
    rows = [row for row in training.training_rows(None, 0, is_neutral=False) if row.language == "tamil"]
    assert {row.text.split()[0] for row in rows} == {"train"}
    assert sum(row.weight * (1 if row.is_abusive else -1) for row in rows) == pytest.approx(0, abs=1e-6)
