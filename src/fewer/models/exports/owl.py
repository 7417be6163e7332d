"""An OWL ontology of who uses a prediction and where, filled with one model's network.

Names from the table are labels, never parts of an identifier.
"""

from functools import partial
from hashlib import sha256
from uuid import UUID

import numpy as np
from rdflib import OWL, RDF, RDFS, XSD, Graph, Literal, Namespace, URIRef

from fewer.errors import counted
from fewer.models.exports.nodes import Node, for_xml, nodes_of
from fewer.models.exports.ontology import CONCEPTS, RELATIONS
from fewer.models.exports.verdicts import rules_of, scale_note
from fewer.models.model import Model

_VALUES = {
    "probability": ("Prediction", XSD.double),
    "cutoff": ("Application", XSD.double),
    "answers": ("Rule", XSD.integer),
    "flagsFrom": ("Rule", XSD.double),
    "classWeights": ("Rule", XSD.string),
    "questionNumber": ("Column", XSD.integer),
    "unit": ("Column", XSD.string),
    "over": ("State", XSD.double),
    "upTo": ("State", XSD.double),
}


def as_owl(model: Model) -> bytes:
    nodes = nodes_of(model.network, model.inputs, model.target, model.classes)
    digest = sha256(ascii([node.name for node in nodes]).encode() + model.network.tables.tobytes())
    ontology = URIRef(UUID(bytes=digest.digest()[:16], version=5).urn)
    graph, own = Graph(store="SimpleMemory"), Namespace(f"{ontology}#")
    graph.bind("model", own)
    graph.add((ontology, RDF.type, OWL.Ontology))
    graph.add((ontology, RDFS.label, Literal(for_xml(f"Predicting {model.target}"))))
    _add_context(graph, own)
    _add_network(graph, own, model, nodes)
    _add_rules(graph, own, model)
    return graph.serialize(format="xml", encoding="utf-8")


def _add_context(graph: Graph, own: Namespace) -> None:
    for concept, broader in CONCEPTS.items():
        graph.add((own[concept], RDF.type, OWL.Class))
        graph.add((own[concept], RDFS.subClassOf, own[broader] if broader else OWL.Thing))
    for relation, (source, goal) in RELATIONS.items():
        graph.add((own[relation], RDF.type, OWL.ObjectProperty))
        graph.add((own[relation], RDFS.domain, own[source]))
        graph.add((own[relation], RDFS.range, own[goal]))
    for name, (source, kind) in _VALUES.items():
        graph.add((own[name], RDF.type, OWL.DatatypeProperty))
        graph.add((own[name], RDFS.domain, own[source]))
        graph.add((own[name], RDFS.range, kind))


def _individual(graph: Graph, own: Namespace, name: str, concept: str, label: str) -> URIRef:
    graph.add((own[name], RDF.type, OWL.NamedIndividual))
    graph.add((own[name], RDF.type, own[concept]))
    graph.add((own[name], RDFS.label, Literal(for_xml(label))))
    return own[name]


def _add_network(graph: Graph, own: Namespace, model: Model, nodes: list[Node]) -> None:
    individual = partial(_individual, graph, own)
    application = individual("questionnaire", "Application", f"Questionnaire for {model.target}")
    names = ["outcome", *(f"column{number}" for number in range(1, len(nodes)))]
    for name, node in zip(names, nodes, strict=True):
        variable = individual(name, "Column" if node.parents else "Outcome", node.name)
        graph.add((application, own.asks if node.parents else own.predicts, variable))
        if node.label:
            graph.add((variable, RDFS.comment, Literal(for_xml(node.label))))
        for parent in node.parents:
            graph.add((variable, own.dependsOn, own[names[parent]]))
        for number, state in enumerate(node.states, 1):
            graph.add((variable, own.hasState, individual(f"{name}_state{number}", "State", state)))
    for name, column, edges in zip(names[1:], model.inputs, model.network.edges, strict=True):
        if column.unit:
            graph.add((own[name], own.unit, Literal(for_xml(column.unit))))
        cuts = edges[np.isfinite(edges)].tolist() if column.kind == "number" else []
        for number, cut in enumerate(cuts, 1):
            graph.add((own[f"{name}_state{number}"], own.upTo, Literal(cut)))
            graph.add((own[f"{name}_state{number + 1}"], own.over, Literal(cut)))
    for number, place in enumerate(model.questionnaire.order if model.questionnaire else (), 1):
        graph.add((own[names[place + 1]], own.questionNumber, Literal(number)))


def _add_rules(graph: Graph, own: Namespace, model: Model) -> None:
    rules = rules_of(model)
    graph.add((own.questionnaire, RDFS.comment, Literal(for_xml(scale_note(model)))))
    if rules[-1].cutoff is not None:
        graph.add((own.questionnaire, own.cutoff, Literal(rules[-1].cutoff)))
    for answers, rule in enumerate(rules):
        name = _individual(
            graph, own, f"rule{answers}", "Rule", f"With {counted(answers, 'answer')}"
        )
        graph.add((own.questionnaire, own.decidesBy, name))
        graph.add((name, own.answers, Literal(answers)))
        if model.positive is None:
            graph.add((name, own.classWeights, Literal(rule.text)))
        else:
            graph.add((name, own.flags, own[f"outcome_state{model.positive + 1}"]))
            graph.add((name, own.flagsFrom, Literal(rule.cutoff)))
