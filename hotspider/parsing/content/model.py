"""The learnt part of the extractor: boosted trees that give each block its chance of being content."""

import io
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from hotspider.parsing.content.features import Array, PageShape, describe
from hotspider.parsing.content.stated import Stated

FILE = "model.npz"

_BLOCKS_AT_ONCE = 1000


@dataclass(frozen=True)
class Forest:
    """Each tree asks one question on each level, so all the trees can judge all the blocks in a few steps."""

    features: Array
    borders: Array
    """A question is whether a feature is over a border."""
    questions: Array
    """By level and tree."""
    leaves: Array
    """By tree, and then by the answers read as a binary number."""

    def chances(self, described: Array) -> Array:
        trees, width = self.leaves.shape
        first_leaves, scores = np.arange(trees)[:, None] * width, []
        for start in range(0, described.shape[1], _BLOCKS_AT_ONCE):
            some = described[:, start : start + _BLOCKS_AT_ONCE]
            answers = (some[self.features] > self.borders[:, None]).view(np.uint8)
            leaf = answers[self.questions[-1]]
            for level in self.questions[-2::-1]:
                leaf += leaf
                leaf += answers[level]
            scores.append(self.leaves.take(leaf + first_leaves).sum(0))
        return np.asarray(1 / (1 + np.exp(-np.concatenate(scores))))


@cache
def shipped_forest() -> Forest:
    return Forest(**np.load(io.BytesIO(files(__package__).joinpath(FILE).read_bytes())))


def content_chances(shape: PageShape, stated: Stated, title: str) -> Array:
    return shipped_forest().chances(describe(shape, stated, title))


def likely_content(chances: Array, sizes: Array) -> Array:
    """Which blocks to keep for the best F1 that the chances promise: where they are all low, more."""
    order = np.argsort(-chances)
    found = (chances * sizes)[order].cumsum()
    promised = 2 * found / (found[-1] + sizes[order].cumsum())
    return np.asarray(chances >= min(promised.max() / 2, chances.max()))
