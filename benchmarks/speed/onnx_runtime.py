"""A transformers encoder in ONNX Runtime: its transformer fusions, dynamic int8, and batches of like length."""

import logging
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from benchmarks.harness.peers import import_peer
from khichdi.errors import InputError


class OnnxEncoder:
    def __init__(self, model: Any, split: Callable[[Sequence[str]], list[list[int]]], threads: int) -> None:
        """`split` gives each text's word pieces. Their table stays outside the graph, which may hold only 2 GB."""
        runtime = import_peer("onnxruntime")
        self._split = split
        self._table = model.get_input_embeddings().weight.detach().numpy()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_ALL
        with TemporaryDirectory() as folder:
            self._session = runtime.InferenceSession(_quantised_graph(model, Path(folder)), options)

    def summaries(self, texts: Sequence[str], *, batch_size: int) -> NDArray[np.float32]:
        """(texts, dim): the state of each first token, the shortest text first."""
        by_length = sorted(self._split(texts), key=len)
        starts = range(0, len(texts), batch_size)
        return np.vstack([self._of_batch(by_length[start : start + batch_size]) for start in starts])

    def _of_batch(self, batch: list[list[int]]) -> NDArray[np.float32]:
        lengths = np.array(list(map(len, batch)))
        is_real = np.arange(lengths.max()) < lengths[:, None]
        pieces = np.zeros(is_real.shape, np.int64)
        pieces[is_real] = np.concatenate(batch)
        return self._session.run(None, {"vectors": self._table[pieces], "mask": is_real.astype(np.int64)})[0]


class _Summaries(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return self.model(inputs_embeds=vectors, attention_mask=mask)[0][:, 0]


def _quantised_graph(model: Any, folder: Path) -> Path:
    plain, fused, quantised = (folder / f"{name}.onnx" for name in ("plain", "fused", "quantised"))
    onnx = import_peer("onnx")
    _export(model, plain)
    config = model.config
    graph = import_peer("onnxruntime.transformers.optimizer").optimize_model(
        str(plain), "bert", num_heads=config.num_attention_heads, hidden_size=config.hidden_size, opt_level=0
    )
    if graph.get_fused_operator_statistics()["Attention"] < config.num_hidden_layers:
        raise InputError(f"ONNX Runtime cannot fuse the attention of this {config.model_type}, and is slow without")
    graph.save_model_to_file(str(fused))
    logging.disable(logging.WARNING)  # it advises a step that is of no use after fusing
    try:
        import_peer("onnxruntime.quantization").quantize_dynamic(
            fused, quantised, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT}
        )
    finally:
        logging.disable(logging.NOTSET)
    return quantised


def _export(model: Any, path: Path) -> None:
    """The fusions know attention only as torch's older exporter writes transformers' plainest form of it."""
    usual_attention = model.config._attn_implementation
    model.set_attn_implementation("eager")
    example = torch.zeros(2, 4, model.get_input_embeddings().embedding_dim), torch.ones(2, 4, dtype=torch.int64).tril(2)
    axes = {name: {0: "texts", 1: "tokens"} for name in ("vectors", "mask")}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Summaries(model).eval(), example, path, dynamo=False, input_names=list(axes), dynamic_axes=axes
        )
    model.set_attn_implementation(usual_attention)
