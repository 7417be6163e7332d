"""XMLBIF 0.3, the interchange format for Bayesian networks."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fewer.models.exports.nodes import for_xml, nodes_of
from fewer.models.exports.verdicts import rules_of, scale_note
from fewer.models.model import Model


def as_xmlbif(model: Model) -> bytes:
    nodes = nodes_of(model.network, model.inputs, model.target, model.classes)
    root = Element("BIF", VERSION="0.3")
    network = SubElement(root, "NETWORK")
    _add(network, "NAME", [model.target])
    kind = "class weights" if model.positive is None else "cutoff"
    rules = [f"{kind} {answers} = {rule.text}" for answers, rule in enumerate(rules_of(model))]
    _add(network, "PROPERTY", [f"scale = {scale_note(model)}", *rules])
    for node in nodes:
        variable = SubElement(network, "VARIABLE", TYPE="nature")
        _add(variable, "NAME", [node.name])
        _add(variable, "OUTCOME", node.states)
        _add(variable, "PROPERTY", [f"label = {node.label}"] if node.label else [])
    for node in nodes:
        definition = SubElement(network, "DEFINITION")
        _add(definition, "FOR", [node.name])
        _add(definition, "GIVEN", [nodes[parent].name for parent in node.parents])
        _add(definition, "TABLE", [" ".join(map(repr, node.table.ravel().tolist()))])
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _add(parent: Element, tag: str, texts: list[str]) -> None:
    for text in texts:
        SubElement(parent, tag).text = for_xml(text)
