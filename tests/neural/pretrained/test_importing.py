import json
import os
import shutil
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from khichdi import InputError
from khichdi.neural.packed import Encoded, PackedBatch
from khichdi.neural.pretrained.adapter import TransformersEncoder
from khichdi.neural.pretrained.bert import BertEncoder
from khichdi.neural.pretrained.coverage import coverage_warnings
from khichdi.neural.pretrained.importing import load_pretrained
from khichdi.neural.pretrained.pieces import Pieces
from tests.tiny_checkpoints import CONFIGS, tokenizer_for, write_character_bert

TEXTS = ["mast movie", "", "तू बुरा है idiot khana goal zebra", "ভালো"]
NATIVE = ["bert", "distilbert", "albert", "roberta", "xlm-roberta"]
REAL = [
    "distilbert/distilbert-base-multilingual-cased",
    "google-bert/bert-base-multilingual-cased",
    "google-bert/bert-base-cased",
    "albert/albert-base-v2",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
]


@torch.no_grad()
def assert_equals_transformers(name):
    """Hidden states and summaries, against transformers with its own tokenizer and padding."""
    embedder, encoder, _ = load_pretrained(name)
    batch = PackedBatch.of(list(map(embedder.framed, embedder.encode(text.split() for text in TEXTS))))
    tokenizer, model = transformers.AutoTokenizer.from_pretrained(name), transformers.AutoModel.from_pretrained(name)
    is_xlnet = model.config.model_type == "xlnet"
    inputs = tokenizer(TEXTS, padding=True, return_tensors="pt", return_token_type_ids=is_xlnet)
    expected, states = model(**inputs)[0], embedder(batch)
    assert_close(encoder.eval()(states, batch), expected[inputs["attention_mask"].bool()], atol=1e-4, rtol=0)
    assert_close(encoder.summaries(states, batch), expected[:, -1 if is_xlnet else 0], atol=1e-4, rtol=0)
    return encoder


@pytest.mark.parametrize("family", CONFIGS)
def test_each_family_equals_transformers(tiny_checkpoint, family):
    encoder = assert_equals_transformers(tiny_checkpoint(family))
    assert isinstance(encoder, BertEncoder if family in NATIVE else TransformersEncoder)


@pytest.mark.skipif(not os.environ.get("KHICHDI_HUB"), reason="set KHICHDI_HUB to download 3 GB of checkpoints")
@pytest.mark.parametrize("name", REAL)
def test_real_checkpoints_equal_transformers(name):
    assert isinstance(assert_equals_transformers(name), BertEncoder)


@torch.no_grad()
def test_character_bert_equals_its_published_form(tmp_path):
    published = write_character_bert(tmp_path)
    embedder, encoder, _ = load_pretrained(str(tmp_path))
    for words in (["ok", "ಚೆನ್ನಾಗಿದೆ"], ["x" * 45, "अ" * 30], []):
        batch = PackedBatch.of([embedder.framed(embedder.encode([words])[0])])
        vectors = published.embeddings.word_embeddings([[256], *(list(word.encode()) for word in words), [257]])
        expected = published(inputs_embeds=vectors[None])[0][0]
        assert_close(encoder.eval()(embedder(batch), batch), expected, atol=1e-4, rtol=0)


def test_a_decoder_sums_a_text_up_in_its_last_token(tiny_checkpoint, monkeypatch):
    monkeypatch.setitem(CONFIGS, "llama", CONFIGS["bert"])
    embedder, encoder, _ = load_pretrained(tiny_checkpoint("llama"))
    batch = PackedBatch.of(list(map(embedder.framed, embedder.read(["mast", "idiot"]))))
    assert not torch.allclose(*encoder.summaries(embedder(batch), batch), atol=1e-4)


def test_a_control_token_in_the_text_is_ordinary_text():
    pieces = Pieces(tokenizer_for(["ok"]))
    assert not {0, 1, 2} & set(pieces(["ok </s> <pad> [CLS]"])[0])
    assert pieces(["</s>"]) == pieces(["< / s >"])


@given(st.lists(st.lists(st.integers(0, 9), max_size=3), max_size=30), st.integers(1, 8))
def test_windows_cover_a_text_once_in_order(bags, size):
    text = Encoded.of_bags(bags)
    windows = text.windows(size)
    assert all(len(each.bag_sizes) <= size and each.bag_sizes.sum() == len(each.pieces) for each in windows)
    assert np.concatenate([each.pieces for each in windows]).tolist() == text.pieces.tolist()


@pytest.mark.parametrize(
    ("words", "strip_accents", "warning"),
    [
        (["कुल", "कल", "🔥"], False, ""),
        (["कुल", "कल"], True, "drops vowel signs, so 'कुल' reads as 'कल'"),
        (["ok", "படம்"], False, "50% of the words into unknown"),
    ],
)
def test_what_a_tokenizer_loses_is_reported(words, strip_accents, warning):
    pieces = Pieces(tokenizer_for(["कुल कल"], strip_accents=strip_accents))
    rows = [[*words, "@" + name] for name in "abcde"]
    found = "".join(coverage_warnings(rows, pieces, pieces.unknown))
    assert warning in found
    assert bool(found) == bool(warning)


def test_a_warning_quotes_no_rare_word():
    pieces = Pieces(tokenizer_for(["कुल कल"], strip_accents=True))
    unknown, merged = coverage_warnings([["कुल", "படம்"]], pieces, pieces.unknown)
    assert (unknown + merged).isascii()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def with_pickle(folder):
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Trap(folder / "ran")}, folder / "pytorch_model.bin")


def with_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    configure(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})


def with_relative_positions(folder):
    configure(folder, position_embedding_type="relative_key")
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    weights["encoder.layer.0.attention.self.distance_embedding.weight"] = torch.ones(67, 16)
    safetensors.torch.save_file(weights, folder / "model.safetensors")


def configure(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_bytes()) | changes))


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (with_pickle, "pickle that would run code"),
        (with_code, "code of its own"),
        (shutil.rmtree, "no folder"),
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot load"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "no tokenizer"),
        (lambda folder: configure(folder, num_hidden_layers=3), "lacks 16 of its weights"),
        (lambda folder: configure(folder, num_hidden_layers=1), "16 of the encoder's weights .* would go unused"),
        (with_relative_positions, "would go unused, such as .*distance_embedding"),
        (lambda folder: transformers.T5Config().save_pretrained(folder), "encoder-decoder"),
    ],
)
def test_a_bad_checkpoint_gets_one_line_and_runs_nothing(tiny_checkpoint, tmp_path, harm, cause):
    folder = shutil.copytree(tiny_checkpoint("bert"), tmp_path / "checkpoint")
    harm(folder)
    with pytest.raises(InputError, match=cause) as caught:
        load_pretrained(str(folder))
    assert "\n" not in str(caught.value)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("family", ["bert", "albert", "distilbert", "xlm"])
def test_only_heads_and_poolers_may_go_unused(tiny_checkpoint, tmp_path, family):
    folder = shutil.copytree(tiny_checkpoint(family), tmp_path / "checkpoint")
    model = transformers.AutoModelForPreTraining.from_config(transformers.AutoConfig.from_pretrained(folder))
    weights = {name: weight.clone() for name, weight in model.state_dict().items()}
    weights[f"{model.base_model_prefix}.embeddings.position_ids"] = torch.arange(34)[None]
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    assert load_pretrained(str(folder)).encoder.spec.dim == 32
    weights[f"{model.base_model_prefix}.adapter.weight"] = torch.ones(1)
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    with pytest.raises(InputError, match=r"would go unused, such as .*adapter"):
        load_pretrained(str(folder))


def test_character_bert_leaves_no_layer_unused(tmp_path):
    write_character_bert(tmp_path)
    configure(tmp_path, num_hidden_layers=1)
    with pytest.raises(InputError, match="16 of the encoder's weights"):
        load_pretrained(str(tmp_path))


def test_a_missing_extra_is_named(tiny_checkpoint, monkeypatch):
    folder = tiny_checkpoint("bert")
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match="`hf` extra"):
        load_pretrained(folder)


class EmptyHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()

    do_GET = do_HEAD


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Points the hub's client at a port on loopback."""
    from huggingface_hub import constants

    def point_at(port):
        endpoint = f"http://127.0.0.1:{port}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr("time.sleep", lambda seconds: None)

    return point_at


def test_a_wrong_name_is_named(hub):
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub(server.server_port)
        with pytest.raises(InputError, match="check the spelling"):
            load_pretrained("nobody/nothing")
        server.shutdown()


def test_no_network_is_named(hub):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub(closed.getsockname()[1])
        with pytest.raises(InputError, match="cannot be reached"):
            load_pretrained("nobody/nothing")
