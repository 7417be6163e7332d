"""`fewer export`."""

from pathlib import Path
from typing import Literal

from fewer.cli.output import tell


def run(model: Path, /, *, format: Literal["xmlbif", "owl"], out: Path) -> None:
    """Write a Bayesian network for other programs.

    Parameters
    ----------
    model
        A study's model.fewer, from --protocol bayes or --learners naive, k2 or tan.
    format
        xmlbif has the network and its probability tables. owl is an ontology of its columns,
        states and dependencies, and of who uses it.
    out
        The file to write.
    """
    from fewer.files import check_not_input
    from fewer.models.exports import export
    from fewer.models.sizes import MODEL_FILE, load

    check_not_input([out], [model, model / MODEL_FILE])
    export(load(model), format, out)
    tell([f"The network as {format}: {out}"])
