import pickle

import numpy as np
import pytest
from sklearn.base import clone
from torch import nn

import khichdi
from khichdi import Classifier, InputError
from khichdi.settings import REGISTERED_ENCODERS

pytestmark = pytest.mark.filterwarnings("ignore:.*(shuffled labels|never predict|one class)")


class Attending(nn.Module):
    def __init__(self, dim):
        super().__init__()
        self.attention = nn.MultiheadAttention(dim, 2, batch_first=True)

    def forward(self, states, mask):
        return states + self.attention(states, states, states, key_padding_mask=~mask)[0]


class Doubled(Attending):
    def forward(self, states, mask):
        return 2 * super().forward(states, mask)


class Unmasked(Attending):
    def forward(self, states, mask):
        return self.attention(states, states, states)[0]


class Pooled(Attending):
    def forward(self, states, mask):
        return states.mean(1)


@pytest.fixture(autouse=True)
def mine():
    khichdi.register_encoder("mine", Attending)
    yield
    REGISTERED_ENCODERS.clear()


@pytest.fixture
def rows(comments):
    texts, moods, topics = map(list, zip(*comments[:120], strict=True))
    return ["", *texts[1:]], {"mood": moods, "topic": topics}


def small(epochs=1, **options):
    return Classifier(backbone="mine", epochs=epochs, settings={"dim": 32}, device="cpu", **options)


@pytest.mark.parametrize("sharing", ["hard", "soft"])
def test_it_is_trained_saved_and_loaded(rows, tmp_path, sharing):
    texts, labels = rows
    model = clone(small(epochs=8, rate=0.02, sharing=sharing)).fit(texts, labels)
    assert model.score(texts, labels) > 0.9
    model.save(tmp_path)
    texts = [*texts, "mast kal " * 200]
    loaded = khichdi.load(tmp_path)
    np.testing.assert_array_equal(loaded.predict_proba(texts)["mood"], model.predict_proba(texts)["mood"])
    np.testing.assert_allclose(loaded.predict_proba(texts[:1])["mood"], model.predict_proba(texts)["mood"][:1], 1e-4)


def test_loading_needs_the_class_that_was_trained(rows, tmp_path):
    small().fit(*rows).save(tmp_path)
    khichdi.register_encoder("mine", lambda dim: nn.Linear(dim, dim))
    with pytest.raises(InputError, match="has other weights"):
        khichdi.load(tmp_path)
    REGISTERED_ENCODERS.clear()
    with pytest.raises(InputError, match=r"encoder 'mine' is not registered.*register_encoder"):
        khichdi.load(tmp_path)


def test_a_checkpoint_is_resumed_only_by_the_same_code(rows, tmp_path, capsys):
    small().fit(*rows, checkpoints=tmp_path)
    small().fit(*rows, checkpoints=tmp_path)
    assert "Going on from a checkpoint" in capsys.readouterr().err
    khichdi.register_encoder("mine", Doubled)
    with pytest.warns(UserWarning, match="Not resuming.*encoder's code"):
        small().fit(*rows, checkpoints=tmp_path)


def test_a_worker_process_gets_the_class_with_the_classifier():
    sent = pickle.dumps(small())
    REGISTERED_ENCODERS.clear()
    assert pickle.loads(sent).get_params() == small().get_params()
    assert REGISTERED_ENCODERS["mine"] is Attending


def test_mistakes_in_it_are_named(rows):
    khichdi.register_encoder("mine", Unmasked)
    with pytest.warns(UserWarning, match="reads the padding"):
        small().fit(*rows)
    khichdi.register_encoder("mine", Pooled)
    with pytest.raises(InputError, match=r"must give a tensor \(texts, tokens, dim\)"):
        small().fit(*rows)


@pytest.mark.parametrize(
    ("name", "encoder", "message"),
    [("lstm", Attending, "another name"), ("mine", Attending(2), "not an object"), (Attending, "mine", "takes a name")],
)
def test_a_wrong_registration_gets_one_line(name, encoder, message):
    with pytest.raises(InputError, match=message):
        khichdi.register_encoder(name, encoder)
