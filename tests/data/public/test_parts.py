from pathlib import Path

import pytest

from khichdi import InputError
from khichdi.data.merging import training_rows
from khichdi.data.public.parts import public_tables
from khichdi.data.sources import sources_of
from khichdi.data.tagged.files import read_tagged
from khichdi.settings import Layout


@pytest.mark.parametrize(
    ("name", "train", "test", "classes"),
    [
        ("hasoc2019_hi", 3732, 1318, [2]),
        ("romim_bn", 3732, 1318, [2]),
        ("dravidian", 50_713, 6341, [7, 8]),
        ("joshi2016", 2715, 582, [3]),
        ("mehate", 1937, 416, [2]),
        ("macd_hi", 20_183, 6728, [2]),
        ("ruhsold", 7209, 2003, [2]),
        ("thar", 6318, 2633, [2]),
        ("uli:en", 5551, 1107, [8]),
        ("bdshs", 8045, 1006, [2]),
        ("bn_harassment", 10_347, 1294, [5]),
        ("banth", 5976, 748, [2]),
        ("mold", 2637, 510, [2]),
        ("edos", 14_000, 4000, [2]),
        ("hatemoji", 4728, 593, [2]),
        ("convabuse", 2330, 292, [2]),
        ("measuring_hate", 20_692, 2000, [2]),
    ],
)
def test_a_name_stands_for_its_fixed_split(real_data, name, train, test, classes):
    rows = [training_rows(sources_of([Path(name)], part, Layout(data=real_data))) for part in ("train", "test")]
    assert [len(each.texts) for each in rows] == [train, test]
    assert [len(task.labels) for task in rows[0].tasks] == classes


def test_a_set_for_scoring_is_never_trained_on(real_data):
    with pytest.raises(InputError, match=r"no train rows.*for scoring only"):
        sources_of([Path("hatecheck_hi")], "train", Layout(data=real_data))


def test_the_parts_of_a_tagged_set(real_data):
    texts = [read_tagged(Path("hinglid"), Layout(data=real_data), part=part) for part in ("train", "test")]
    assert [len(each.sentences) for each in texts] == [6279, 6420]


@pytest.mark.parametrize(
    ("name", "part", "rows"),
    [
        ("commonvoice:punjabi", "train", 14_816),
        ("dakshina:tamil", "train", 5000),
        ("hinglish_top", "train", 2 * 4383),
        ("ntrex", "train", 11 * 1997),
        ("setu_words", "train", 829),
        ("urdu_threat", "test", 3564),
        ("hold_te", "test", 4000),
    ],
)
def test_a_set_with_one_part_has_all_its_rows_there(real_data, name, part, rows):
    assert sum(1 for _, table, _ in public_tables(name, part, real_data) for _ in table.rows) == rows
