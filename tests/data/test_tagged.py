import pytest

from khichdi import InputError
from khichdi.data.tagged import Columns, read_tagged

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


def test_columns_can_be_named(tmp_path):
    (tmp_path / "a.txt").write_text("to HI PART\ngo EN VERB\n")
    assert read_tagged(tmp_path / "a.txt", given=Columns(tag="2")).tags == [["HI", "EN"]]
    assert "tags from the last" in read_tagged(tmp_path / "a.txt").words.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", CONLL.replace("is\tEN", "is"), "line 8: 'is' is not 2 cells"),
        ("a.txt", CONLL.replace("to\tHI", "to\tHI\tEN"), "line 2"),
        ("a.csv", "id,word,tag\n0,to,HI\n0,me,\n", "line 3: 'me' has no tag"),
        ("a.csv", "words,tags\nto me,HI EN\nmain is here,EN EN\n", "line 3: 3 words and 2 tags"),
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
