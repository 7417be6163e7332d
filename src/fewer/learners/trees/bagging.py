"""The forest's kernel: deep trees on bootstrap samples, a few random columns per node."""

from typing import NamedTuple

import numpy as np

from fewer.arrays import Array, Bools, Floats, Ints
from fewer.binning.ranks import BINS, EMPTY
from fewer.jit import inline, lean_kernel
from fewer.learners.trees import nodes, splits
from fewer.learners.trees.bits import draw_below, draw_next, lowest_bit
from fewer.learners.trees.splits import Cuts, Limits

_SPARSE_ROWS = 160  # Below this, marking the occupied bins is quicker than looking at them all.


class Sample(NamedTuple):
    """What the trees learn from. `targets` is in fixed point or, with `n_classes`, class codes."""

    bins: Array
    is_category: Bools
    widths: Ints
    targets: Ints
    n_classes: int  # 0 for numbers and for two classes, which need only one sum.
    draws: int  # 0 takes every row once.


class Room(NamedTuple):
    """Working memory, so that the kernel allocates nothing."""

    weights: Array
    rows: Array
    spare: Array
    cells: Ints
    pool: Ints
    pending: Ints
    histogram: Ints
    occupied: Ints


class Tally(NamedTuple):
    """Weights by class within one node, whose classes are numbered afresh: deep nodes have few."""

    slots: Array
    classes: Ints
    totals: Floats
    left: Floats
    by_bin: Floats


def room_for(sample: Sample) -> tuple[Room, Tally, Cuts]:
    n_columns, n_rows = sample.bins.shape
    room = Room(
        *(np.empty(n_rows, np.uint32) for _ in range(3)),
        cells=np.empty(n_rows, np.int64),
        pool=np.empty(n_columns, np.int64),
        pending=np.empty((n_rows + 1, 4), np.int64),
        histogram=np.zeros(BINS, np.int64),
        occupied=np.zeros(BINS // 64, np.int64),
    )
    k = sample.n_classes
    tally = Tally(
        np.empty(n_rows if k else 0, np.uint32),
        np.empty(2 * k, np.int64),
        np.empty(k),
        np.empty(k),
        np.zeros(BINS * k),
    )
    return room, tally, splits.room_for_cuts()


def most_words(sample: Sample) -> int:
    """The size of the largest tree: a leaf per row, and masks or class entries if it has them."""
    per_row = 2 + nodes.MASK_WORDS * bool(sample.is_category.any()) + bool(sample.n_classes)
    return per_row * len(sample.targets)


@inline
def draw_weights(weights: Array, draws: int, state: int) -> int:
    """How often each row is in the bootstrap sample that this seed gives."""
    weights[:] = not draws
    for _ in range(draws):
        row, state = draw_below(len(weights), state)
        weights[np.uint64(row)] += 1
    return state


@inline
def _weigh(rows: Array, sample: Sample, shift: int, room: Room) -> tuple[int, bool]:
    """Set each row's histogram cell; give their sum, and whether the targets differ."""
    total, differences, first = 0, 0, sample.targets[rows[0]]
    for i in range(len(rows)):
        target = sample.targets[rows[i]]
        differences |= target ^ first
        if sample.n_classes:  # The sum then only serves to sort a category's levels.
            target = target == first
        room.cells[i] = cell = ((target << shift) + 1) * room.weights[rows[i]]
        total += cell
    return total, differences != 0


@inline
def _tally_classes(rows: Array, sample: Sample, room: Room, tally: Tally) -> int:
    slot_of = tally.classes[sample.n_classes :]
    slot_of[:] = -1
    present = 0
    for i in range(len(rows)):
        label = sample.targets[rows[i]]
        if slot_of[label] < 0:
            slot_of[label], tally.classes[present], tally.totals[present] = present, label, 0
            present += 1
        tally.slots[i] = slot_of[label]
        tally.totals[tally.slots[i]] += room.weights[rows[i]]
    return present


@inline
def _fill_histogram(column: Array, width: int, rows: Array, room: Room, order: Array) -> int:
    """Add the rows to the histogram, and list its occupied bins."""
    histogram, occupied, cells = room.histogram, room.occupied, room.cells
    if len(rows) > min(_SPARSE_ROWS, width):
        for i in range(len(rows)):
            histogram[column[rows[i]]] += cells[i]
        return splits.list_occupied(histogram, width, order)
    for i in range(len(rows)):
        cell = column[rows[i]]
        histogram[cell] += cells[i]
        occupied[cell >> 6] |= 1 << (cell & 63)
    count = np.uint64(0)
    for quarter in range(BINS // 64):
        bits, occupied[quarter] = occupied[quarter], 0
        while bits:
            order[count] = 64 * quarter + lowest_bit(bits)
            count += np.uint64(1)
            bits &= bits - 1
    return np.int64(count)  # type: ignore[return-value]


@lean_kernel
def _best_gini_key(order: Array, empty: int, present: int, min_leaf: int, tally: Tally) -> int:
    """The best cut along `order` for several classes, with the empty cells on either side."""
    totals, left = tally.totals[:present], tally.left[:present]
    weight = squares = 0.0
    for total in totals:
        weight += total
        squares += total * total
    best = 0
    for empty_left in range(1 + (empty != 0)):
        for slot in range(present):
            left[slot] = tally.by_bin[EMPTY * present + slot] * empty_left
        for place in range(len(order)):
            added = tally.by_bin[order[place] * present :]
            left_weight = left_squares = right_squares = 0.0
            for slot in range(present):
                left[slot] = held = left[slot] + added[slot]
                left_weight += held
                left_squares += held * held
                right_squares += (totals[slot] - held) ** 2
            right_weight = weight - left_weight
            if min(left_weight, right_weight) >= min_leaf:
                gain = left_squares / left_weight + right_squares / right_weight - squares / weight
                best = max(best, splits.key_of(max(gain, 0.0), place + BINS * empty_left))
    return best


@inline
def _write_leaf(
    tree: Ints, node: int, used: int, total: int, shift: int, present: int, tally: Tally
) -> int:
    weight = splits.weight_of(total, shift)
    if not present:
        tree[node] = nodes.with_value(nodes.LEAF, (total >> shift) / weight)
        return used
    tree[node] = nodes.LEAF | (present << nodes.COLUMN_SHIFT) | (used << 32)
    for slot in range(present):
        tree[used + slot] = nodes.with_value(tally.classes[slot], tally.totals[slot] / weight)
    return used + present


@inline
def _best_split(
    rows: Array,
    total: int,
    present: int,
    state: int,
    sample: Sample,
    limits: Limits,
    memory: tuple[Room, Tally, Cuts],
) -> tuple[int, int, int]:
    """The key and word of the best split among random columns, and the next random state."""
    room, tally, cuts = memory
    best = word = 0
    for tried in range(len(room.pool)):
        if best and tried >= limits.max_features:
            break
        column, state = draw_next(room.pool, tried, state)
        cells, is_category = sample.bins[column], sample.is_category[column]
        occupied = _fill_histogram(cells, sample.widths[column], rows, room, cuts.order)
        count, empty = splits.arrange(room.histogram, occupied, is_category, limits.shift, cuts)
        if present:
            for i in range(len(rows)):
                tally.by_bin[cells[rows[i]] * present + tally.slots[i]] += room.weights[rows[i]]
            key = _best_gini_key(cuts.order[:count], empty, present, limits.min_leaf, tally)
            for i in range(len(rows)):
                tally.by_bin[cells[rows[i]] * present + tally.slots[i]] = 0
        else:
            key = splits.best_key(cuts.running, count, empty, total, limits)
        # On equal gains the column drawn first stays, so that none is favoured.
        if key and (not best or key > (best | splits.PLACE_BITS)):
            best = key
            word = splits.split_word(key, column, is_category, count, total, limits.shift, cuts)
        for i in range(occupied):
            room.histogram[cuts.order[i]] = 0
    return best, word, state


@lean_kernel
def grow_tree(
    sample: Sample,
    limits: Limits,
    state: int,
    memory: tuple[Room, Tally, Cuts],
    tree: Ints,
    gains: Floats,
) -> int:
    """Write one tree, add each split's gain to its column, and give the words used."""
    room, tally, cuts = memory
    state = draw_weights(room.weights, sample.draws, state)
    drawn = 0
    for row in range(len(room.weights)):
        room.rows[drawn] = row
        drawn += room.weights[row] != 0
    for column in range(len(room.pool)):
        room.pool[column] = column
    node = start = depth = waiting = 0
    end, used = drawn, 1
    while True:
        rows = room.rows[start:end]
        total, mixed = _weigh(rows, sample, limits.shift, room)
        present = _tally_classes(rows, sample, room, tally) if sample.n_classes else 0
        key = word = 0
        if mixed and depth < limits.max_depth and len(rows) >= limits.min_split:
            key, word, state = _best_split(rows, total, present, state, sample, limits, memory)
        if key:
            column, child = nodes.column_of(word), used
            gains[column] += splits.gain_of(key)
            used = nodes.branch(tree, node, word, cuts.mask, used)
            middle = start + nodes.partition(
                tree, tree[node], sample.bins[column], rows, room.spare
            )
            later = room.pending[waiting]
            later[0], later[1], later[2], later[3] = child + 1, middle, end, depth + 1
            node, end, depth, waiting = child, middle, depth + 1, waiting + 1
            continue
        used = _write_leaf(tree, node, used, total, limits.shift, present, tally)
        if not waiting:
            return used
        waiting -= 1
        later = room.pending[waiting]
        node, start, end, depth = later[0], later[1], later[2], later[3]


@lean_kernel
def grow_trees(
    sample: Sample,
    limits: Limits,
    seeds: Ints,
    memory: tuple[Room, Tally, Cuts],
    words: Ints,
    sizes: Ints,
    gains: Floats,
) -> None:
    """Write a tree per seed, one after another, noting each one's size."""
    used = 0
    for i in range(len(seeds)):
        sizes[i] = grow_tree(sample, limits, seeds[i], memory, words[used:], gains)
        used += sizes[i]
