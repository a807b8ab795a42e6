from pathlib import Path

from recipes.ready_models.rows import labelled, written
from recipes.ready_models.rows.comments import KINDS, NO_KINDS, Comment, texts_of
from recipes.ready_models.rows.everyday import everyday_comments

PARTS = ("train", "dev", "test")


def test_every_written_line_has_known_kinds_and_both_scripts():
    for path in Path(written.__file__).with_name("sentences").glob("*.tsv"):
        for line in filter(None, path.read_text("utf-8").split("\n")):
            kinds, *texts = line.split("\t")
            assert kinds == "none" or set(kinds.split(",")) <= set(KINDS), line
            assert all(texts), line
            assert len(texts) in (1, 2), line


def test_a_fifth_of_the_written_sentences_is_set_aside_and_no_other_part_has_them():
    train, dev, test = (texts_of(written.written_comments(part)) for part in PARTS)
    assert len({*train, *dev, *test}) == len(train) + len(dev) + len(test)
    assert 0.17 < len(test) / (len(train) + len(dev) + len(test)) < 0.23


def test_everyday_text_is_in_one_part_and_so_are_its_translations(real_data):
    parts = [everyday_comments(part, real_data) for part in PARTS]
    for name in parts[0]:
        texts = [text for part in parts for text in texts_of(part[name])]
        assert len(set(texts)) == len(texts)
    assert abs(len(parts[2]["ntrex:hindi"]) - len(parts[2]["ntrex:english"])) < 5


def test_a_text_that_any_set_is_scored_on_is_not_trained_on(monkeypatch):
    def comments_of(source, part, _):
        texts = ["In every part", "only here"] if part == "train" and source in labelled.OPEN else ["in every  part"]
        return [Comment(text, False, source.language, NO_KINDS) for text in texts]

    monkeypatch.setattr(labelled, "comments_of", comments_of)
    assert texts_of(labelled.training_comments(labelled.OPEN[0], Path("made up"))) == ["only here"]
