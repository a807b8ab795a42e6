import json
from collections import Counter
from itertools import chain

import pytest

from khichdi import InputError
from khichdi.data.public import splits
from recipes.lid_augmentation import sets
from recipes.lid_augmentation.__main__ import main
from recipes.lid_augmentation.tags import Shuffled


@pytest.fixture
def recipe(invoke, comments, tagger, tmp_path):
    tagger.save(tmp_path / "tagger")
    lines = (f"{text}\t{'yes' if mood == 'bad' else 'no'}\n" for text, mood, _ in comments)
    (tmp_path / "own.tsv").write_text("".join(lines), encoding="utf-8")
    options = "--set", f"bohra={tmp_path}/own.tsv", "--tagger", tmp_path / "tagger", "--out", tmp_path / "out"
    return lambda line: invoke(main, *options, "--device", "cpu", *line.split())


def test_modes_are_run_compared_and_resumed(recipe, tmp_path):
    code, printed, _ = recipe("--tags none,interleaved,shuffled --tables latex")
    assert code == 0
    assert all(part in printed for part in ("Do tags help?", "code-mixing index", r"\begin{tabular}"))
    assert "Cells to run: 1." in recipe("--tags none,adjacent")[2]
    assert "pretrained backbone" in recipe("--tags literal-adjacent")[0]
    results = json.loads((tmp_path / "out/results.json").read_bytes())
    assert [cell["tags"] for cell in results["cells"]] == ["none", "adjacent", "interleaved", "shuffled"]
    assert all(cell["tasks"]["label"]["macro_f1"] > 0.8 for cell in results["cells"])
    assert list(map(len, results["minus"].values())) == [3, 1]


def test_a_search_stays_in_the_papers_ranges_and_is_not_run_twice(recipe, tmp_path):
    assert recipe("--tags embedding --search --trials 2")[0] == 0
    (cell,) = json.loads((tmp_path / "out/results.json").read_bytes())["cells"]
    assert 1e-6 <= cell["runs"][0]["method"]["rate"] <= 1e-4
    assert "Training, epoch" not in recipe("--tags embedding --search --trials 2")[2]


def test_shuffled_tags_keep_their_counts_and_lose_their_words(tagger):
    sentences = [["yaar", "nahi", "!"], ["please", "watch"]] * 20
    true, dealt = (each.tag_tokens(sentences) for each in (tagger.model_, Shuffled(tagger.model_, [])))
    assert Counter(chain(*true)) == Counter(chain(*dealt))
    assert all(tags[2] is None for tags in dealt[::2])
    assert {tags[0] for tags in dealt[::2]} == {0, 1}


EMOTIONS = "tweet,happiness,sadness,anger,fear,disgust,surprise\n"
ICON = [{"id": at, "text": f"Yaar {at}!", "lang_tagged_text": "yaar\\HI", "sentiment": at % 3 - 1} for at in range(9)]
SENTIMENTS = {"negative": 3, "neutral": 3, "positive": 3}
OWN_COPIES = [
    ("icon", "a.json", json.dumps(ICON), SENTIMENTS),
    ("icon", "a.txt", "".join(f"Yaar {at}!\t{list(SENTIMENTS)[at % 3]}\n" for at in range(9)), SENTIMENTS),
    ("bohra", "a.tsv", 'Yaar\tyes\n"Yaar 1\tn\nYaar 2\ton\n\tno\nYaar 3\tno\n' * 2, {"yes": 2, "no": 6}),
    (
        "emotions",
        "a.csv",
        EMOTIONS + "Yaar,1,0,0,0,0,0\nYaar 😠,0,0,1,0,0,0\nYaar,0,1,1,0,0,0\n" * 4,
        {"happiness": 4, "anger": 4},
    ),
]


@pytest.mark.parametrize(("name", "file", "content", "counts"), OWN_COPIES, ids=range(len(OWN_COPIES)))
def test_a_users_own_copy_is_read_and_cleaned(tmp_path, name, file, content, counts):
    (tmp_path / file).write_text(content, encoding="utf-8")
    comments = list(chain(*sets.read_set(name, str(tmp_path / file), None)))
    assert Counter(label for _, label in comments) == counts
    assert {text.rstrip(" 012345678") for text, _ in comments} == {"yaar"}


def test_a_hasoc_thread_stays_in_one_part(tmp_path):
    rows = (f"{at},{'ha' * (1 + at % 10)}{' reply' * (at // 10)},{['HOF', 'NOT'][at % 2]}\n" for at in range(40))
    (tmp_path / "a.csv").write_text("tweet_id,text,label\n" + "".join(rows))
    parts = sets.read_set("hasoc2022", str(tmp_path / "a.csv"), None)
    assert [(len(part), len({text.split()[0] for text, _ in part})) for part in parts] == [(28, 7), (4, 1), (8, 2)]


def test_a_set_on_request_needs_its_file():
    with pytest.raises(InputError, match="icon=FILE"):
        sets.read_set("icon", "", None)


def test_sentimix_has_its_published_parts(real_data):
    found = splits.sentimix(real_data)
    assert list(map(len, (found.train, found.dev, found.test))) == [13_999, 3000, 3000]
    assert {label for _, label in found.train + found.test} == set(SENTIMENTS)
    assert not any("ðŸ" in text for text, _ in found.test)
