from functools import partial

import numpy as np
import pytest
import torch
from sklearn.base import clone
from torch import nn
from torch.nn.functional import cross_entropy

import khichdi
from khichdi import Classifier, InputError
from khichdi.data.tasks import NO_LABEL
from khichdi.neural.training.user_loss import UserLoss

pytestmark = pytest.mark.filterwarnings("ignore:.*(shuffled labels|never predict|one class)")


def poly_loss(logits, targets, strength=1.0):
    losses = cross_entropy(logits, targets, reduction="none")
    return losses + strength * (1 - torch.exp(-losses))


def small(loss, **options):
    return Classifier(backbone="attention", loss=loss, epochs=2, settings={"dim": 32}, device="cpu", **options)


@pytest.fixture
def rows(comments):
    texts, moods, topics = map(list, zip(*comments[:60], strict=True))
    return texts, {"mood": moods, "topic": [topic if at % 3 else None for at, topic in enumerate(topics)]}


@pytest.mark.parametrize("loss", [cross_entropy, partial(cross_entropy, reduction="none"), nn.CrossEntropyLoss()])
@pytest.mark.parametrize("weights", [None, [1, 2, 5] * 20], ids=["plain", "weighted"])
def test_torchs_cross_entropy_trains_the_model_that_ours_does(rows, loss, weights):
    texts, labels = rows
    given, ours = (small(kind).fit(texts, labels, sample_weight=weights).predict_proba(texts) for kind in (loss, "ce"))
    for task in labels:
        np.testing.assert_allclose(given[task], ours[task], atol=0.01)


def test_it_gets_a_column_for_each_class_and_no_row_without_a_label(rows):
    seen = set()

    def watching(logits, targets):
        seen.update((logits.shape[1], target) for target in targets.tolist())
        return poly_loss(logits, targets)

    clone(small(watching)).fit(*rows)
    assert seen == {(2, 0), (2, 1), (3, 0), (3, 1), (3, 2)}


def test_a_batch_with_no_label_costs_nothing_and_never_reaches_it():
    loss = UserLoss(None)(torch.ones(2, 3, requires_grad=True), torch.full([2], NO_LABEL))
    assert loss == 0
    assert loss.requires_grad


def test_a_saved_model_predicts_without_it_and_asks_for_it_to_train_again(rows, tmp_path):
    texts, labels = rows
    model = small(poly_loss).fit(texts, labels["mood"])
    model.save(tmp_path)
    loaded = khichdi.load(tmp_path)
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    with pytest.raises(InputError, match="does not hold its loss, the function poly_loss"):
        loaded.fit(texts, labels["mood"])
    again = loaded.set_params(loss=poly_loss).fit(texts, labels["mood"])
    np.testing.assert_array_equal(again.predict_proba(texts), model.predict_proba(texts))


def test_a_checkpoint_is_resumed_only_by_the_same_function(rows, tmp_path, capsys):
    small(partial(poly_loss, strength=1)).fit(*rows, checkpoints=tmp_path)
    small(partial(poly_loss, strength=1)).fit(*rows, checkpoints=tmp_path)
    assert "Going on from a checkpoint" in capsys.readouterr().err
    with pytest.warns(UserWarning, match="Not resuming.*loss's code"):
        small(partial(poly_loss, strength=2)).fit(*rows, checkpoints=tmp_path)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda logits, targets: logits, "one for each row, not the shape"),
        (lambda logits, targets: 0.5, "not a float"),
        (lambda logits, targets: logits.detach().sum(), "has no gradient"),
        (nn.CrossEntropyLoss, "not a class"),
    ],
)
def test_a_mistake_in_it_gets_one_line(rows, loss, message):
    with pytest.raises(InputError, match=message):
        small(loss).fit(*rows)
