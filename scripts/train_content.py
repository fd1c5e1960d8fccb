"""Trains the model that finds a page's main content: `python -m scripts.train_content FOLDER`.

FOLDER has the labelled pages that benchmarks/content.py reads. Only the half that is not held out is used.
It needs `pip install catboost==1.2.10`, which hotspider itself does not. The same pages give the same model.
"""

import argparse
import json
import tempfile
import zlib
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
from catboost import CatBoostClassifier

from benchmarks.content_labels import (
    SETS,
    LabelledPage,
    labelled_pages,
    precision_and_recall,
    summary,
    words_and_characters,
)
from hotspider.parsing.content import model
from hotspider.parsing.content.blocks import take_blocks
from hotspider.parsing.content.features import PageShape, describe
from hotspider.parsing.content.names import BoxNames
from hotspider.parsing.content.selection import main_blocks
from hotspider.parsing.content.stated import Stated
from hotspider.parsing.content.titles import own_title
from hotspider.parsing.html_tree import HtmlTree
from hotspider.parsing.urls import host_of

FOLDS = 4
SET_WEIGHTS = {"wcxb": 1, "zh": 3, "forum": 1}
"""There are few Chinese pages."""
TREES, DEPTH = 200, 5


@dataclass
class Example:
    page: LabelledPage
    title: str
    stated: Stated
    shape: PageShape
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    fold: int


def example_of(page: LabelledPage) -> Example | None:
    document = HtmlTree(page.body.decode(errors="replace"))
    stated, written = Stated(document), document.title
    blocks = take_blocks(document)
    if not (any(blocks.texts) and (wanted := words_and_characters(page.text))):
        return None
    shape, words = (
        PageShape(blocks, BoxNames(blocks)),
        [words_and_characters(text) for text in blocks.texts if text],
    )
    sizes, labels = np.array([len(some) for some in words]), shares_in(words, wanted)
    if sizes @ labels < len(wanted) / 2:  # the label is of text that scripts would have made
        return None
    # Each page counts alike, and a short block for a little more than its words.
    weights = np.minimum((sizes + 2 * (sizes > 0)) / len(wanted), 0.1)
    weights *= SET_WEIGHTS[page.set] / max(1, weights.sum() / 3)
    host = host_of(page.url)
    title, fold = own_title(written, blocks, stated, host), zlib.adler32(host.encode()) % FOLDS
    return Example(page, title, stated, shape, describe(shape, stated, title), labels, weights, fold)


def shares_in(blocks: list[list[str]], wanted: list[str]) -> np.ndarray:
    """How much of each block is in the labelled text. Long runs are matched first, each word once."""
    words = [word for block in blocks for word in block]
    found, used = np.zeros(len(words)), [False] * len(wanted)
    ends = np.cumsum([len(block) for block in blocks])
    for length in (20, 8, 4):
        places = defaultdict(list)
        for at in range(len(wanted) - length + 1):
            places[tuple(wanted[at : at + length])].append(at)
        for start in range(len(words)):
            free = (
                at
                for at in places.get(tuple(words[start : start + length]), ())
                if not any(used[at : at + length])
            )
            if found[start] or (at := next(free, None)) is None or found[start : start + length].any():
                continue
            while (
                start < len(words)
                and at < len(wanted)
                and words[start] == wanted[at]
                and not (used[at] or found[start])
            ):
                found[start], used[at] = 1, True
                start, at = start + 1, at + 1
    left = " ".join(["", *("|" if is_used else word for word, is_used in zip(wanted, used, strict=True)), ""])
    shares = np.array(
        [
            found[end - len(block) : end].mean() if block else 0
            for block, end in zip(blocks, ends, strict=True)
        ]
    )
    for at, block in enumerate(blocks):  # a short block, beside one that is content
        if (
            block
            and not shares[at]
            and shares[max(at - 3, 0) : at + 4].max() > 0.5
            and (text := f" {' '.join(block)} ") in left
        ):
            shares[at], left = 1, left.replace(text, " | ", 1)
    return shares


def fit(examples: list[Example]) -> model.Forest:
    labels, weights = (
        np.concatenate([getattr(one, name) for one in examples]) for name in ("labels", "weights")
    )
    # Blocks of little weight are sampled, which costs no accuracy and saves most of the time.
    least = 0.004
    chosen = np.random.default_rng(0).random(len(weights)) < weights / least
    trained = CatBoostClassifier(
        iterations=TREES, depth=DEPTH, learning_rate=0.08, l2_leaf_reg=30, rsm=0.2, border_count=32,
        loss_function="CrossEntropy", leaf_estimation_iterations=1, random_seed=0, thread_count=1,
        verbose=False, allow_writing_files=False,
    )  # fmt: skip
    features = np.hstack([one.features for one in examples]).T
    trained.fit(features[chosen], labels[chosen], sample_weight=np.maximum(weights[chosen] / least, 1))
    with tempfile.TemporaryDirectory() as folder:
        trained.save_model(f"{folder}/model.json", format="json")
        trees = json.loads(Path(folder, "model.json").read_text())["oblivious_trees"]
    asked = [[(split["float_feature_index"], split["border"]) for split in tree["splits"]] for tree in trees]
    asked = [some + [(0, np.inf)] * (DEPTH - len(some)) for some in asked]
    questions = sorted({question for some in asked for question in some})
    return model.Forest(
        np.array([feature for feature, _ in questions]),
        np.array([border for _, border in questions], np.float32),
        np.array([[questions.index(question) for question in some] for some in asked]).T,
        np.array([np.resize(tree["leaf_values"], 2**DEPTH) for tree in trees], np.float32),
    )


def cross_validate(examples: list[Example]) -> None:
    """Prints how well each page is read by a forest that has not seen its site."""
    forests = [fit([one for one in examples if one.fold != fold]) for fold in range(FOLDS)]
    scores = defaultdict(list)
    for one in examples:
        blocks = one.shape.blocks
        with patch.object(model, "shipped_forest", return_value=forests[one.fold]):
            text = blocks.text(main_blocks(blocks, one.shape.names, one.stated, one.title))
        scores[one.page.set].append(precision_and_recall(one.page, text))
    for name in SETS:
        f1, precision, recall = summary(name, scores[name])
        print(f"{name} ({len(scores[name])}): F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cross-validate", action="store_true", help="judge a change, and save no model")
    arguments = parser.parse_args()
    examples = list(filter(None, map(example_of, labelled_pages(arguments.folder, held_out=False))))
    if arguments.cross_validate:
        cross_validate(examples)
    else:
        np.savez_compressed(Path(model.__file__).with_name(model.FILE), **asdict(fit(examples)))


if __name__ == "__main__":
    main()
