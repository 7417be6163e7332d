"""A network by names, as the exports and the report show it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from fewer.arrays import Floats
from fewer.learners.bayes.network import Network
from fewer.learners.bayes.states import describe_states
from fewer.tables import Column, level_name

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Node(NamedTuple):
    """`parents` are places in the list of nodes. `table` has an axis for each, then the states."""

    name: str
    label: str
    states: list[str]
    parents: list[int]
    table: Floats


def nodes_of(
    network: Network, inputs: Sequence[Column], target: str, classes: Sequence[Any]
) -> list[Node]:
    """The target, then each column."""
    nodes = [Node(target, "", [level_name(label) for label in classes], [], network.prior)]
    for place, column in enumerate(inputs):
        states = [state.label for state in describe_states(network, place, column)]
        parents = [0, *(parent + 1 for parent in network.parents_of(place))]
        nodes.append(Node(column.name, column.label, states, parents, network.table(place)))
    return nodes


def for_xml(text: str) -> str:
    """Control characters, which XML cannot hold even as references, are spelt out."""
    return _NOT_IN_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
