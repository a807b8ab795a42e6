import multiprocessing
import os
from contextlib import closing
from itertools import count, islice

import pytest

from khichdi.errors import InputError
from khichdi.runtime.second_process import map_ahead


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
