"""A saved Bayesian network in the formats of other programs."""

from pkgutil import resolve_name

from fewer.errors import unknown
from fewer.files import PathLike, replacing_file
from fewer.models.model import Model

FORMATS = {"xmlbif": "xmlbif:as_xmlbif", "owl": "owl:as_owl"}


def export(model: Model, format: str, path: PathLike) -> None:
    """Write the network, with its raw probabilities, as "xmlbif" or "owl"."""
    if format not in FORMATS:
        raise unknown("--format", format, FORMATS)
    document = resolve_name(f"{__name__}.{FORMATS[format]}")(model)
    with replacing_file(path) as draft:
        draft.write_bytes(document)
