"""The quick ways to read, score and write rows give what the general ones give."""

import csv
import io
import multiprocessing
import os
from contextlib import closing
from itertools import count, islice
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi.errors import InputError
from khichdi.runtime.second_process import map_ahead
from khichdi.runtime.threads import most_threads
from khichdi.tables import delimited, writing

PIECES = st.lists(
    st.sampled_from(["a", "क😂", " ", ",", ", ", "\t", '"', '""', '"a,b"', "\r", "\0", "x" * 20]), max_size=5
)
TEXTS = st.lists(PIECES.map("".join), min_size=1, max_size=2).map("\n".join)
CELLS = [TEXTS, st.floats(), TEXTS | st.floats() | st.integers() | st.none() | st.booleans() | st.just(["a"])]
ROWS = st.lists(st.sampled_from(CELLS), min_size=1, max_size=3).flatmap(
    lambda columns: st.lists(st.tuples(*columns), min_size=1, max_size=4)
)


@settings(max_examples=200)
@given(ROWS, st.sampled_from(",\t"))
def test_rows_are_written_as_csv_writes_them(rows, separator):
    csv.writer(wanted := io.StringIO(newline=""), delimiter=separator).writerows(
        map(writing._flat, row) for row in rows
    )
    assert writing._delimited(rows, separator, "\r\n") == wanted.getvalue()


@settings(max_examples=300)
@given(
    st.lists(st.tuples(PIECES.map("".join), st.sampled_from(["\n", "\r\n"])).map("".join), max_size=6),
    st.sampled_from(",\t"),
    st.sampled_from([None, "standard"]),
    st.integers(1, 3),
    st.booleans(),
)
def test_a_line_read_alone_is_read_as_any_other(lines, separator, quotes, width, is_padded):
    def read():
        found = []
        splitter = delimited._Splitter(
            "a", separator, quotes, found.append, separator == ",", width, is_padded=is_padded
        )
        try:
            found.extend(splitter.rows(iter(lines)))
        except InputError as error:
            found.append(error)
        return list(map(repr, found))

    quick = read()
    with patch.object(delimited._Splitter, "_line_reader", lambda _: lambda _: []):
        assert quick == read()


@pytest.mark.parametrize("good", range(7))
@pytest.mark.parametrize("breaks", ["reading", "work"])
def test_all_that_comes_before_a_failure_is_answered_in_order(good, breaks):
    def checked(number):
        if number >= good:
            raise InputError(str(number))
        return number

    answers, numbers = [], count() if breaks == "work" else map(checked, count())
    with pytest.raises(InputError, match=str(good)):
        answers.extend(map_ahead(checked, ((each, each) for each in numbers)))
    assert answers == list(enumerate(range(good)))


def test_little_is_read_ahead_and_closing_leaves_nothing_behind():
    batches = enumerate(count())
    with closing(map_ahead(str, batches)) as results:
        assert list(islice(results, 10)) == list(enumerate("0123456789"))
    assert next(batches)[0] < 15
    assert not multiprocessing.active_children()


def test_a_worker_that_is_killed_is_named():
    with pytest.raises(ChildProcessError, match="was stopped"):
        list(map_ahead(lambda number: number and os._exit(1), enumerate(count())))


@pytest.mark.parametrize(("asked", "wanted"), [("1", 1), ("2,1", 2), ("64", 4), ("0", 4), ("", 4), ("many", 4)])
def test_the_users_thread_limit_holds(monkeypatch, asked, wanted):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(4), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert most_threads() == wanted
