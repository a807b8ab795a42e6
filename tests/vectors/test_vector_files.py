import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from khichdi import InputError, WordVectors

VECTORS = WordVectors(["बुरा", "বোকা", "007", "😂"], np.arange(12).reshape(4, 3) / 8 - 0.5)
each_form = pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])


@each_form
def test_gensim_reads_our_files_and_we_read_its(tmp_path, name):
    gensim = pytest.importorskip("gensim.models")
    path, binary = tmp_path / name, name.endswith(".bin")
    VECTORS.save(path)
    theirs = gensim.KeyedVectors.load_word2vec_format(path, binary=binary)
    assert WordVectors(theirs.index_to_key, theirs.vectors) == VECTORS
    theirs.save_word2vec_format(str(path), binary=binary)
    assert WordVectors.load(path) == VECTORS


@each_form
def test_stored_files_still_open(fixtures, name):
    assert WordVectors.load(fixtures / name) == VECTORS


@each_form
@given(words=st.lists(st.text(max_size=4), min_size=1, max_size=4, unique=True), data=st.data())
def test_a_file_gives_back_exactly_what_was_saved_or_is_refused(tmp_path, name, words, data):
    matrix = data.draw(arrays(np.float32, (len(words), 3), elements=st.floats(width=32, allow_nan=False)))
    vectors = WordVectors(words, matrix)
    if any(not word or set(word) & set(" \t\n\r\v\f") for word in words):
        with pytest.raises(InputError, match="cannot hold the key"):
            vectors.save(tmp_path / name)
    else:
        vectors.save(tmp_path / name)
        assert WordVectors.load(tmp_path / name) == vectors


@each_form
def test_a_cut_off_file_is_refused(tmp_path, name):
    VECTORS.save(tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-18])
    with pytest.raises(InputError, match="damaged"):
        WordVectors.load(tmp_path / name)
