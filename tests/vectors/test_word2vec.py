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


@each_form
def test_a_word_cut_in_mid_character_is_named_and_can_be_skipped(tmp_path, name):
    VECTORS.save(path := tmp_path / name)
    path.write_bytes(path.read_bytes().replace("বোকা".encode(), "বোকা".encode()[:-1]))
    with pytest.raises(InputError, match=r"word 2 \('বোক\ufffd'\).*skip_bad=True"):
        WordVectors.load(path)
    assert WordVectors.load(path, skip_bad=True) == WordVectors(["बुरा", "007", "😂"], VECTORS.matrix[[0, 2, 3]])


@each_form
def test_a_file_of_the_other_form_is_refused_even_when_skipping(tmp_path, name):
    VECTORS.save(tmp_path / name)
    with pytest.raises(InputError, match="damaged"):
        WordVectors.load(tmp_path / name, binary=name.endswith(".txt"), skip_bad=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_glove_text_needs_no_header(tmp_path, encoding):
    (path := tmp_path / "glove.txt").write_text("2 1 0\r\n. . . 0.5 -1e-1 \nबुरा 3 4\n", encoding=encoding)
    assert WordVectors.load(path) == WordVectors(["2", ". . .", "बुरा"], np.array([[1, 0], [0.5, -0.1], [3, 4]]))


@pytest.mark.parametrize(
    "text", ["", "word\n", "just some text\n", "a 1 2\nb 1\n", "a 1 2\nb 1 2 3\n", "1 2\nb 1 2 3\n"]
)
def test_text_that_holds_no_whole_vectors_is_refused(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match="not a text word2vec file"):
        WordVectors.load(tmp_path / "a.txt")
