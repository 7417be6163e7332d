"""An OWL ontology of who uses a prediction and where, filled with one model's network.

Names from the table are labels, never parts of an identifier.
"""

from hashlib import sha256
from uuid import UUID

import numpy as np
from rdflib import OWL, RDF, RDFS, XSD, Graph, Literal, Namespace, URIRef

from fewer.models.exports.nodes import Node, for_xml, nodes_of
from fewer.models.model import Model

# Each concept, and the broader one that it is a kind of.
_CONCEPTS = {
    "Person": None,
    "Patient": "Person",
    "Clinician": "Person",
    "Doctor": "Clinician",
    "Nurse": "Clinician",
    "Place": None,
    "Home": "Place",
    "Clinic": "Place",
    "Hospital": "Place",
    "Application": None,
    "Observation": None,
    "Examination": None,
    "Prediction": None,
    "Variable": None,
    "Column": "Variable",
    "Outcome": "Variable",
    "State": None,
}
# Each relation, from what and to what.
_RELATIONS = {
    "isAt": ("Person", "Place"),
    "uses": ("Person", "Application"),
    "caresFor": ("Clinician", "Patient"),
    "performs": ("Doctor", "Examination"),
    "confirms": ("Examination", "Prediction"),
    "installedAt": ("Application", "Place"),
    "monitors": ("Application", "Patient"),
    "notifies": ("Application", "Person"),
    "asks": ("Application", "Column"),
    "predicts": ("Application", "Outcome"),
    "makes": ("Application", "Prediction"),
    "hasObservation": ("Patient", "Observation"),
    "observedState": ("Observation", "State"),
    "basedOn": ("Prediction", "Observation"),
    "concerns": ("Prediction", "Patient"),
    "predictedState": ("Prediction", "State"),
    "hasState": ("Variable", "State"),
    "dependsOn": ("Variable", "Variable"),
}
_VALUES = {
    "probability": ("Prediction", XSD.double),
    "cutoff": ("Application", XSD.double),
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
    return graph.serialize(format="xml", encoding="utf-8")


def _add_context(graph: Graph, own: Namespace) -> None:
    for concept, broader in _CONCEPTS.items():
        graph.add((own[concept], RDF.type, OWL.Class))
        graph.add((own[concept], RDFS.subClassOf, own[broader] if broader else OWL.Thing))
    for relation, (source, goal) in _RELATIONS.items():
        graph.add((own[relation], RDF.type, OWL.ObjectProperty))
        graph.add((own[relation], RDFS.domain, own[source]))
        graph.add((own[relation], RDFS.range, own[goal]))
    for name, (source, kind) in _VALUES.items():
        graph.add((own[name], RDF.type, OWL.DatatypeProperty))
        graph.add((own[name], RDFS.domain, own[source]))
        graph.add((own[name], RDFS.range, kind))


def _add_network(graph: Graph, own: Namespace, model: Model, nodes: list[Node]) -> None:
    def individual(name: str, concept: str, label: str) -> URIRef:
        graph.add((own[name], RDF.type, OWL.NamedIndividual))
        graph.add((own[name], RDF.type, own[concept]))
        graph.add((own[name], RDFS.label, Literal(for_xml(label))))
        return own[name]

    application = individual("questionnaire", "Application", f"Questionnaire for {model.target}")
    if model.decision is not None and model.decision.cutoff is not None:
        graph.add((application, own.cutoff, Literal(model.decision.cutoff)))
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
