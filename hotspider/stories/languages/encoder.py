"""Turns titles into vectors of their meaning: the forward pass of a BERT or XLM-RoBERTa model, in NumPy."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

Vectors = NDArray[np.float32]

_MAX_TOKENS = 48
_TOKENS_AT_ONCE = 512  # few enough to stay in the processor's cache
_TOKEN_TABLE = "embeddings.word_embeddings.weight"
_OTHER_SCRIPT = re.compile("[\u0250-\u1fff\u3040-\u30ff\uac00-\ud7af]")
_LONGEST_HEADER = 10**7
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class _Tensor(NamedTuple):
    offset: int
    type: np.dtype[np.generic]
    shape: list[int]

    def read(self, file: BinaryIO, number: int, shape: list[int]) -> Vectors:
        """The part with this number, among parts of this shape."""
        size = math.prod(shape) * self.type.itemsize
        file.seek(self.offset + number * size)
        part = np.frombuffer(file.read(size), self.type).reshape(shape)
        if self.type == np.uint16:  # a BF16 number is the upper half of a 32-bit float
            return (part.astype(np.uint32) << 16).view(np.float32)
        return part.astype(np.float32, copy=False)


class Encoder:
    def __init__(self, folder: Path) -> None:
        """`folder` has the files of a sentence-transformers model."""
        self._config = config = json.loads((folder / "config.json").read_bytes())
        if config["model_type"] not in ("bert", "xlm-roberta") or config["hidden_act"] != "gelu":
            raise ValueError(f"it is a {config['model_type']} model, and not BERT or XLM-RoBERTa with GELU")
        self._first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        pooling = json.loads((folder / "1_Pooling" / "config.json").read_bytes())
        self._pools_first = pooling["pooling_mode_cls_token"]
        self._tokenizer, self._token_rows = _tokenizer(folder / "tokenizer.json")
        self._file = folder / "model.safetensors"
        tensors = _table_of_contents(self._file)
        self._tokens = tensors.pop(_TOKEN_TABLE)  # most of the file, so only the rows in use are read
        with self._file.open("rb") as file:
            self._weights = {name: tensor.read(file, 0, tensor.shape) for name, tensor in tensors.items()}

    def encode(self, titles: Sequence[str]) -> Vectors:
        """A row of length 1 for each title."""
        vectors = np.empty((len(titles), self._config["hidden_size"]), np.float32)
        by_length = defaultdict(list)  # titles of one length need no padding and no mask
        for row, title in enumerate(titles):
            tokens = self._token_rows[self._tokenizer.encode(title).ids]
            by_length[len(tokens)].append((row, tokens))
        for length, alike in by_length.items():
            waiting = iter(alike)
            while batch := dict(islice(waiting, _TOKENS_AT_ONCE // length)):
                vectors[list(batch)] = self._forward(np.array(list(batch.values())))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _forward(self, tokens: NDArray[np.intp]) -> Vectors:
        with self._file.open("rb", buffering=0) as file:
            rows = [
                self._tokens.read(file, token, self._tokens.shape[1:]) for token in tokens.ravel().tolist()
            ]
        states = np.reshape(rows, (*tokens.shape, -1))
        states += self._weights["embeddings.position_embeddings.weight"][self._first_position :][
            : len(tokens[0])
        ]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalised(states, "embeddings")
        for number in range(self._config["num_hidden_layers"]):
            states = self._layer(states, f"encoder.layer.{number}")
        pooled: Vectors = states[:, 0] if self._pools_first else states.mean(axis=1)
        return pooled

    def _layer(self, states: Vectors, layer: str) -> Vectors:
        split = (*states.shape[:2], self._config["num_attention_heads"], -1)
        queries, keys, values = (
            self._linear(states, f"{layer}.attention.self.{name}").reshape(split).swapaxes(1, 2)
            for name in ("query", "key", "value")
        )
        attention = queries @ keys.swapaxes(2, 3) * queries.shape[-1] ** -0.5
        attention = np.exp(attention - attention.max(axis=-1, keepdims=True))
        attention /= attention.sum(axis=-1, keepdims=True)
        attended = (attention @ values).swapaxes(1, 2).reshape(states.shape)
        states = states + self._linear(attended, f"{layer}.attention.output.dense")
        states = self._normalised(states, f"{layer}.attention.output")
        inner = _gelu(self._linear(states, f"{layer}.intermediate.dense"))
        return self._normalised(states + self._linear(inner, f"{layer}.output.dense"), f"{layer}.output")

    def _linear(self, inputs: Vectors, name: str) -> Vectors:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self._weights[f"{name}.weight"].T
        outputs += self._weights[f"{name}.bias"]
        return outputs.reshape(*inputs.shape[:-1], -1)

    def _normalised(self, states: Vectors, name: str) -> Vectors:
        states -= states.mean(axis=-1, keepdims=True)
        states /= np.sqrt((states * states).mean(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        states *= self._weights[f"{name}.LayerNorm.weight"]
        states += self._weights[f"{name}.LayerNorm.bias"]
        return states


def _tokenizer(path: Path) -> tuple[CompiledTokenizer, NDArray[np.intp]]:
    """One for Chinese and the Latin script, and the row of the token table that each of its ids stands for.

    The pieces of all the other scripts would take some 200 MB more.
    """
    config = json.loads(path.read_bytes())
    if config["model"]["type"] != "Unigram":
        raise ValueError("its tokenizer is not that of XLM-RoBERTa")
    pieces = config["model"]["vocab"]
    rows = [row for row, (piece, _) in enumerate(pieces) if not _OTHER_SCRIPT.search(piece)]
    config["model"]["vocab"] = [pieces[row] for row in rows]
    config["added_tokens"] = []  # so `<s>` in a title is text. The marks at the ends have the first ids
    text = json.dumps(config)
    del config, pieces
    tokenizer = Tokenizer.from_str(text)
    tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
    return tokenizer.compile(), np.array(rows)


def _gelu(values: Vectors) -> Vectors:
    """The usual approximation by tanh, since NumPy has no erf."""
    gate = values * values
    gate *= 0.0356774
    gate += 0.7978846
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= values
    gate *= 0.5
    return gate


def _table_of_contents(path: Path) -> dict[str, _Tensor]:
    """Of a safetensors file. The format's own library maps all of it, and cannot give BF16 to NumPy."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(min(length, _LONGEST_HEADER)))
    return {
        name: _Tensor(8 + length + one["data_offsets"][0], np.dtype(_TYPES[one["dtype"]]), one["shape"])
        for name, one in header.items()
        if one.get("dtype") in _TYPES
    }
