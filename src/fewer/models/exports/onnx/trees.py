"""Trees as the TreeEnsemble operator. The older tree operators round to 32 bits."""

import numpy as np
from onnx import numpy_helper

from fewer.models.description.trees import Trees
from fewer.models.exports.onnx.builder import ML, Builder

_AT_MOST, _IS_MEMBER = 0, 6
_NO_LEVEL = -2.0


def sums_of_leaves(graph: Builder, trees: Trees, cells: str) -> str:
    """From cells by row and column, sums by row and output."""
    n_leaves, width = trees.leaves.shape
    if width == 1:
        return _ensemble(graph, trees, cells, trees.leaves[:, 0], np.zeros(n_leaves, np.int64))
    # The operator's leaf holds one number. So each tree gives its leaf's place, for a look-up.
    places = _ensemble(graph, trees, cells, np.arange(n_leaves, dtype=float), _tree_of_leaf(trees))
    leaves = graph.add("Gather", trees.leaves.astype(np.float32), graph.as_places(places))
    return graph.add("ReduceSum", graph.as_numbers(leaves), [1], keepdims=0)


def _tree_of_leaf(trees: Trees) -> np.ndarray:
    owners = np.empty(len(trees.leaves), np.int64)
    layer, own = trees.roots, np.arange(len(trees.roots))
    while len(layer):
        is_leaf = layer < 0
        owners[~layer[is_leaf]] = own[is_leaf]
        layer, own = layer[~is_leaf], np.tile(own[~is_leaf], 2)
        layer = np.r_[trees.left[layer], trees.right[layer]]
    return owners


def _ensemble(
    graph: Builder, trees: Trees, cells: str, weights: np.ndarray, targets: np.ndarray
) -> str:
    # A root must be a split, so a lone leaf gets one that leads to it both ways.
    roots, lone = trees.roots.copy(), trees.roots[trees.roots < 0]
    roots[roots < 0] = len(trees.column) + np.arange(len(lone))
    left, right = np.r_[trees.left, lone], np.r_[trees.right, lone]
    column, limit, empty_left = (
        np.pad(own, (0, len(lone))) for own in (trees.column, trees.limit, trees.empty_left)
    )
    modes = np.full(len(column), _AT_MOST, np.uint8)
    modes[list(trees.levels)] = _IS_MEMBER
    members = [
        code for codes in trees.levels.values() for code in (*(codes or [_NO_LEVEL]), np.nan)
    ]
    settings = {"membership_values": numpy_helper.from_array(np.array(members))} if members else {}
    return graph.add(
        "TreeEnsemble",
        cells,
        domain=ML,
        n_targets=int(targets.max()) + 1,
        tree_roots=roots.tolist(),
        nodes_modes=numpy_helper.from_array(modes),
        nodes_featureids=column.tolist(),
        nodes_splits=numpy_helper.from_array(limit),
        nodes_missing_value_tracks_true=empty_left.astype(int).tolist(),
        nodes_truenodeids=np.maximum(left, ~left).tolist(),
        nodes_trueleafs=(left < 0).astype(int).tolist(),
        nodes_falsenodeids=np.maximum(right, ~right).tolist(),
        nodes_falseleafs=(right < 0).astype(int).tolist(),
        leaf_targetids=targets.tolist(),
        leaf_weights=numpy_helper.from_array(weights),
        **settings,
    )
