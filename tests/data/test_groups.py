import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi.data.groups import names_a_group
from khichdi.data.merging import training_rows
from khichdi.data.sources import sources_of
from khichdi.fit.data import TrainingData, folds_of
from khichdi.settings import Layout, Settings

ROWS = np.arange(240)


@pytest.fixture
def read(tmp_path):
    def read(*files):
        paths = [tmp_path / f"{at}.csv" for at in range(len(files))]
        for at, (path, columns) in enumerate(zip(paths, files, strict=True)):
            texts = [chr(0x4E00 + 1000 * at + row) for row in range(len(columns["label"]))]
            pd.DataFrame({"text": texts} | columns).to_csv(path, index=False)
        return training_rows(sources_of(paths, "train", Layout()), find_groups=True)

    return read


def is_whole(column, rows):
    return len(set(zip(column, folds_of(rows, Settings()), strict=True))) == len(set(column))


def test_which_names_are_groups():
    groups = "thread_id,Thread,conversationId,Video ID,post_url,author,user.id,from_id,sender,a.authorChannelId.value"
    others = "id,comment_id,annotator,user_followers,in_reply_to_user_id,author_gender,user.lang,post_date,context"
    groups += ",reddit_thread,post_author,message_sender,twitter_user_id,Facebook Post ID"
    assert all(map(names_a_group, groups.split(",")))
    assert not any(map(names_a_group, others.split(",")))


def test_a_thread_stays_whole_across_files(read):
    threads = ROWS % 40
    rows = read(*[{"thread_id": threads, "label": threads % 2}] * 2)
    assert is_whole([*threads, *threads], rows)
    assert any("'thread_id'" in note and "--no-group" in note for note in rows.notes)


def test_threads_and_authors_both_stay_whole_where_they_can(read):
    threads, authors = ROWS // 4, (ROWS + 2) % 8 // 4 + ROWS // 8 * 2
    rows = read({"thread": threads, "author": authors, "label": ROWS % 2})
    assert is_whole(threads, rows)
    assert is_whole(authors, rows)


@pytest.mark.parametrize("telling", ["thread", "author"])
def test_otherwise_the_one_that_gives_the_labels_away_does(read, telling):
    columns = {"thread": ROWS // 12, "author": ROWS % 12}
    rows = read(columns | {"label": columns[telling] % 2})
    assert rows.grouped_by == [telling]
    assert is_whole(columns[telling], rows)


@pytest.mark.parametrize("threads", [ROWS * 0, ROWS, ROWS // 80, ROWS % 6, ["[deleted]"] * 240])
def test_groups_that_cannot_be_held_out_are_not_used(read, threads):
    assert not read({"thread_id": threads, "label": ROWS % 6}).groups


def test_a_class_within_one_thread_is_still_trained_on_in_every_fold(read):
    threads = ROWS // 12
    rows = read({"thread_id": threads, "label": np.where(threads == 0, 2, threads % 2)})
    folds = folds_of(rows, Settings())
    assert len(set(folds[:12])) > 1
    assert is_whole(threads[12:], rows.subset(ROWS[12:]))


def test_copies_that_several_users_labelled_stay_together(read):
    texts = [chr(0x4E00 + row // 3) for row in ROWS]
    assert is_whole(texts, read({"text": texts, "user_id": ROWS % 7, "label": ROWS // 3 % 2}))


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(0, 1)), max_size=40))
def test_groups_never_leave_nothing_to_hold_out(read, cells):
    threads, authors, labels = zip(*cells, *[(0, 0, 0), (0, 0, 1)] * 5, strict=True)
    rows = read({"thread": threads, "author": authors, "label": labels})
    assert folds_of(rows, Settings()).max() == 4
    assert TrainingData(rows).checked(Settings(backbone="compact")).dev.texts


def test_found_groups_give_way_in_a_part_that_has_only_one(read):
    rows = read({"thread_id": ROWS // 40, "label": ROWS % 2})
    assert folds_of(rows.subset(ROWS[:40]), Settings()).max() == 4
