import hashlib
import re

import pytest

from khichdi import InputError
from khichdi.data.public.catalogue import catalogue, data_folder, find_data, public_set


def put_set(folder, name):
    for path in public_set(name).paths(folder):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return folder


def test_every_download_is_pinned_to_a_commit_and_a_checksum():
    for each in catalogue().values():
        assert each.credit
        assert each.terms
        for download in each.downloads:
            assert re.fullmatch(r"[^/]+/[^/]+/[0-9a-f]{40}/.+", download.source)
            assert re.fullmatch(r"[0-9a-f]{64}", download.sha256)


def test_the_checksums_are_those_of_the_published_files(real_data):
    for each in catalogue().values():
        assert not each.missing(real_data)
        for download in each.downloads:
            if not download.source.endswith(".zip"):
                content = (real_data / each.name / download.files[0]).read_bytes()
                assert hashlib.sha256(content).hexdigest() == download.sha256


def test_the_flag_comes_before_the_environment_and_that_before_the_cache(tmp_path, monkeypatch):
    assert find_data(None, ["romim_bn"]) is None
    cache = put_set(data_folder(None), "romim_bn")
    assert find_data(None, ["romim_bn"]) == cache
    monkeypatch.setenv("KHICHDI_DATA", str(put_set(tmp_path / "named", "romim_bn")))
    assert find_data(None, ["romim_bn"]) == tmp_path / "named"
    assert find_data(put_set(tmp_path / "given", "romim_bn"), ["romim_bn"]) == tmp_path / "given"


def test_a_folder_that_lacks_a_file_is_an_error_that_names_it(tmp_path):
    with pytest.raises(InputError, match=r"lacks romim_bn.bengali_hate_10000\.csv.*data fetch romim_bn --data"):
        find_data(put_set(tmp_path, "hasoc2019_hi"), ["hasoc2019_hi", "romim_bn"])


@pytest.mark.parametrize(
    ("name", "row", "is_abusive", "kinds"),
    [
        ("bdshs", {"label": "HOF", "type": "callToViolence,slander"}, True, {"threat", "insult"}),
        ("bdshs", {"label": "NOT", "type": "none"}, False, set()),
        ("uli", {"labels": "gendered,explicit"}, True, set()),
        ("uli", {"labels": "gendered"}, None, set()),
        ("dravidian", {"off": "not-Tamil"}, None, set()),
    ],
)
def test_an_entry_says_what_its_labels_mean(name, row, is_abusive, kinds):
    labels = public_set(name).abuse
    assert labels.is_abusive(row) is is_abusive
    assert {kind for kind, has_it in labels.kinds_of(row).items() if has_it} == kinds
