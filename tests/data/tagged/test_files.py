import pandas as pd
import pytest

from khichdi import InputError
from khichdi.data.tagged.files import Columns, read_tagged

SENTENCES = [["main", "to", '"', "NA"], ["meta", "#", "is", "बुरा"]]
TAGS = [["HI", "HI", "O", "HI"], ["EN", "O", "EN", "HI"]]
CONLL = 'main\tHI\nto\tHI\n"\tO\nNA\tHI\n\nmeta\tEN\n#\tO\nis\tEN\nबुरा\tHI\n'
ROWS = '0,main,HI\n0,to,HI\n0,"""",O\n0,NA,HI\n1,meta,EN\n1,#,O\n1,is,EN\n1,बुरा,HI\n'
FILES = {
    "plain.txt": CONLL.encode(),
    "spaces.conll": CONLL.replace("\t", " ").encode(),
    "windows.txt": CONLL.replace("\n", "\r\n").encode("utf-8-sig"),
    "wide.txt": CONLL.encode("utf-16"),
    "gaps.txt": ("\n" + CONLL.replace("\n\n", "\n \t\n\n").strip()).encode(),
    "header.tsv": f"Word\tTag\n{CONLL}".encode(),
    "sentimix.txt": ("meta\t1\tneutral\n" + CONLL.replace("\n\n", "\n\nmeta\t22\n")).encode(),
    "melid.csv": f"id,sentence,label\n{ROWS}".encode(),
    "numbered.csv": f"sent,word,tag\n{ROWS}".encode(),
    "own-names.tsv": f"token\tlangid\n{CONLL}".encode(),
    "pandas.csv": pd.DataFrame({"tokens": SENTENCES, "tags": TAGS}).to_csv().encode(),
    "empty-row.csv": f"id,word,tag\n{ROWS}".replace("0,to", ",,\n0,to").encode(),
    "bare.csv": ROWS.encode(),
    "lists.jsonl": (
        '{"tokens": ["main", "to", "\\"", "NA"], "tags": ["HI", "HI", "O", "HI"]}\n'
        '{"tokens": ["meta", "#", "is", "बुरा"], "tags": ["EN", "O", "EN", "HI"]}\n'
    ).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_sentences(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    text = read_tagged(tmp_path / name)
    assert (text.sentences, text.tags) == (SENTENCES, TAGS)


@pytest.mark.parametrize(
    ("name", "content", "sentences"),
    [
        ("a.txt", "is\t1\nmeta\t1\nhai\t0\n", [["is", "meta", "hai"]]),
        (
            "a.jsonl",
            '{"tokens": ["a"], "tags": ["x"]}\n' * 2 + '{"tokens": ["b", "c"], "tags": ["x", "y"]}',
            [["a"], ["a"], ["b", "c"]],
        ),
    ],
)
def test_odd_words_and_short_sentences_stay_as_they_are(tmp_path, name, content, sentences):
    (tmp_path / name).write_text(content)
    assert read_tagged(tmp_path / name).sentences == sentences


def test_an_id_that_numbers_the_words_is_noted(tmp_path):
    (tmp_path / "a.csv").write_text("id,word,tag\n" + "".join(f"{at},to,HI\n" for at in range(30)))
    assert "one word in each sentence" in read_tagged(tmp_path / "a.csv").words.notes[0]


def test_columns_can_be_named(tmp_path):
    (tmp_path / "a.txt").write_text("to HI PART\ngo EN VERB\n")
    assert read_tagged(tmp_path / "a.txt", given=Columns(tag="2")).tags == [["HI", "EN"]]
    assert "tags from 3" in read_tagged(tmp_path / "a.txt").words.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", CONLL.replace("is\tEN", "is"), "line 8: 'is' is not 2 cells"),
        ("a.txt", CONLL.replace("to\tHI", "to\tHI\tEN"), "line 2"),
        ("a.csv", "id,word,tag\n0,to,HI\n0,me,\n", "line 3: 'me' has no tag"),
        ("a.csv", "words,tags\nto me,HI EN\nmain is here,EN EN\n", "line 3: 3 words and 2 tags"),
        ("a.csv", "text,label\nmain to ja,good\nso bad,bad\n", "whole texts.*--tagger"),
        ("a.txt", "main to ja raha hoon\nthis is so very bad\nok\n", "line 3.*--tagger"),
        ("a.txt", "".join(f"{'HI' if at % 2 else 'EN'}\tword{at}\n" for at in range(9)), "swapped"),
        ("a.tsv", '"to"\t"HI"\n"go"\t"EN"\n', "--format csv"),
        ("a.txt", "\n\n", "is empty"),
    ],
)
def test_a_ragged_line_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read_tagged(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "sentences", "tags"),
    [
        ("hinglid/validation.txt", 6279, {"HI", "EN"}),
        ("melid/lid_eval.csv", 1154, {"MAR", "ENG", "OTH"}),
        ("sentimix2020/Hinglish_dev_3k_split_conll.txt", 3000, {"Hin", "Eng", "O", "EMT"}),
    ],
)
def test_the_published_files_load_as_they_are(real_data, name, sentences, tags):
    text = read_tagged(real_data / name)
    assert (len(text.sentences), set(text.tag_set)) == (sentences, tags)
