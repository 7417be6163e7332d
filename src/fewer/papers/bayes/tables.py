"""The COPD paper's tables: each honest score, beside the paper's own way of scoring."""

from functools import partial
from typing import Any

from sklearn.base import clone

from fewer.arrays import Floats
from fewer.data.training import Dataset, Subset, TrainingSet
from fewer.learners.base import Learner
from fewer.learners.bayes.network import Network
from fewer.measures.metrics import METRICS
from fewer.models.exports.nodes import nodes_of
from fewer.questionnaire.measuring import (
    Rehearsals,
    answer_counts,
    gives_network,
    learn_questionnaire,
    own_choices,
)
from fewer.questionnaire.rehearsal import Order, by_gain_ratio
from fewer.selectors.base import Selector
from fewer.selectors.searches.wrapper import HeldOutMerit, Wrapper
from fewer.studies.engine.fitting import with_kept
from fewer.studies.engine.recipe import ALL, Candidate, Recipe
from fewer.studies.engine.run import CHOICE, Run

FOLDS = 10
_AUC = METRICS["auc"]
_FRESH_FOLDS = 1_000  # Added to the seed, so that a search is not scored on its own folds.
_MAX_NODES, _MAX_CELLS_IN_A_TABLE = 60, 400


class PapersWay:
    """Cut and select on all rows, and only then cross-validate. This flatters."""

    def __init__(self, data: Dataset, recipe: Recipe, seed: int) -> None:
        self.recipe, self.train = recipe, TrainingSet(data, seed=seed)
        self._fresh = TrainingSet(data, seed=seed + _FRESH_FOLDS)

    def columns(self, candidate: Candidate, selector: Selector | None = None) -> Subset:
        if candidate.selector == ALL:
            return self.train.all_columns
        selector = selector or self.recipe.selections[candidate.selector].selector
        return _selected(selector, candidate, TrainingSet(self.train.data, seed=self.train.seed))

    def aucs(self, candidate: Candidate, subsets: list[Subset]) -> list[float]:
        # The paper's baseline is the uncut table, which each fold then cuts for itself.
        learner, cut_first = self.recipe.learners[candidate.learner], candidate.selector != ALL
        merit = HeldOutMerit(self._fresh, learner, _AUC, FOLDS, 1, cut_first)
        return [merit.of(subset) for subset in subsets]

    def by_answers(self, candidate: Candidate, columns: Subset) -> dict[int, float]:
        """The AUC of the first columns by gain ratio."""
        asked = [columns[place] for place in by_gain_ratio(self.train, columns)]
        counts = answer_counts(len(asked))
        aucs = self.aucs(candidate, [tuple(asked[:count]) for count in counts])
        return dict(zip(counts, aucs, strict=True))


def analyse(run: Run) -> dict[str, Any]:
    data, recipe, board = run.data, run.recipe, run.final
    if not data.outcome.serves(_AUC):
        return {"methods": [], "cutting": [], "gain_ratio_order": None, "model": None}
    # K2 takes parents from earlier columns, and the paper's order is the file's.
    paper = PapersWay(run.prepared.in_file_order(), recipe, run.settings.seed)
    best_places: dict[tuple[str, str], Candidate] = {}
    for candidate in sorted(board.merits, key=board.merits.__getitem__):
        best_places[candidate.selector, candidate.learner] = candidate
    candidates = [c for c in recipe.candidates if c in best_places.values()]
    subsets = dict(
        zip(candidates, run.on_threads(partial(paper.columns, c) for c in candidates), strict=True)
    )
    methods = {
        c: _method(run, paper, c, subsets[c], board.raw(c)) for c in candidates if subsets[c]
    }
    searches = [c for c in methods if _is_simplest_search(run, c, list(methods))]
    cut_later = run.on_threads(partial(_cutting_later, run, paper, c) for c in searches)
    networks = [c for c in methods if gives_network(run, c)]
    winner = max(networks, key=lambda c: methods[c]["paper"], default=None)
    return {
        "methods": [{**row, "chosen": c == run.picks[-1][CHOICE]} for c, row in methods.items()],
        "cutting": [
            {"before": methods[c], "after": after}
            for c, after in zip(searches, cut_later, strict=True)
        ],
        "gain_ratio_order": winner
        and {**methods[winner], "points": _table_4(run, paper, winner, subsets[winner])},
        "model": _model(run),
    }


def _selected(selector: Selector, candidate: Candidate, train: TrainingSet) -> Subset:
    path = selector.complete_path(train, [candidate.place])
    return with_kept(path, candidate.place, train.data.kept)


def _method(
    run: Run,
    paper: PapersWay,
    candidate: Candidate,
    columns: Subset,
    raws: list[Floats],
) -> dict[str, Any]:
    recipe = run.recipe
    selection = recipe.selections.get(candidate.selector)
    folds = zip((fold.rows for fold in run.final.folds), raws, strict=True)
    return {
        "selector": candidate.selector,
        "learner": candidate.learner,
        "search": type(selection.selector).__name__ if selection else "None",
        "structure": _structure(
            recipe.learners[candidate.learner], recipe.titles[candidate.learner]
        ),
        "honest": run.estimate_of(folds, _AUC)._asdict(),
        "paper": paper.aucs(candidate, [columns])[0],
        "size": len(columns),
    }


def _structure(learner: Learner, title: str) -> str:
    settings = learner.get_params()
    k2 = f"K2, {settings.get('max_parents')} parents"
    return {"naive": "naive", "k2": k2, "tan": "TAN"}.get(str(settings.get("structure")), title)


def _is_simplest_search(run: Run, candidate: Candidate, candidates: list[Candidate]) -> bool:
    """Of each kind of search around a network, the first listed. Filters cut for themselves."""

    def kind(own: Candidate) -> type | None:
        selection = run.recipe.selections.get(own.selector)
        is_search = (
            selection and isinstance(selection.selector, Wrapper) and gives_network(run, own)
        )
        return type(selection.selector) if selection and is_search else None

    return kind(candidate) is not None and candidate == next(
        other for other in candidates if kind(other) == kind(candidate)
    )


def _cutting_later(run: Run, paper: PapersWay, candidate: Candidate) -> dict[str, Any]:
    """The search is given uncut numbers, and the cuts of the model are learned after it."""
    selector, raws = clone(run.recipe.selections[candidate.selector].selector), []
    selector.set_params(cut_first=False)
    for fold in run.final.folds:
        train = run.training_set(fold)
        columns = _selected(selector, candidate, train)
        fitted = run.recipe.learners[candidate.learner].learn(train, columns)
        raws.append(fitted.predict(run.data.cells(columns, fold.rows)))
    return _method(run, paper, candidate, paper.columns(candidate, selector), raws)


def _table_4(
    run: Run, paper: PapersWay, candidate: Candidate, columns: Subset
) -> list[dict[str, Any]]:
    flattering = paper.by_answers(candidate, columns)
    rehearsals = Rehearsals(run, [candidate] * len(run.final.folds))
    return [
        {"answers": count, "honest": rehearsals.auc(raws)._asdict(), "paper": flattering[count]}
        for count, raws in rehearsals.play("gain-ratio", list(flattering)).items()
    ]


def _model(run: Run) -> dict[str, Any] | None:
    """The chosen network, and how it does with few answers in each order of asking."""
    board, candidate, target = run.final, run.picks[-1][CHOICE], run.prepared.target
    train, columns = run.training_set(), board.columns(candidate)
    network = run.recipe.learners[candidate.learner].learn(train, columns)
    questionnaire = learn_questionnaire(run, CHOICE, network)
    if questionnaire is None or not isinstance(network, Network):
        return None
    stages, rehearsals = questionnaire.stages[1:], Rehearsals(run, own_choices(run, CHOICE))
    counts = [stage.answers for stage in stages]
    orders: list[Order] = ["adaptive", "gain-ratio", "random"]
    inputs = [run.data.columns[column] for column in columns]
    nodes = nodes_of(network, inputs, target.name, target.outcome.described()["classes"])
    return {
        "adaptive": questionnaire.adaptive,
        "questions": [inputs[place].name for place in questionnaire.order],
        "stages": [
            {
                "answers": stage.answers,
                "auc": stage.auc._asdict(),
                "cutoff": stage.decision.cutoff,
                "sensitivity": stage.sensitivity,
                "specificity": stage.specificity,
            }
            for stage in stages
        ],
        "orders": {
            order: [
                {"answers": count, "auc": rehearsals.auc(raws).value}
                for count, raws in rehearsals.play(order, counts).items()
            ]
            for order in orders
            if order != "adaptive" or questionnaire.adaptive
        },
        "nodes": [
            {
                **node._asdict(),
                "table": node.table.reshape(-1, len(node.states)).round(6).tolist()
                if node.table.size <= _MAX_CELLS_IN_A_TABLE
                else None,
            }
            for node in nodes
        ]
        if len(inputs) <= _MAX_NODES
        else [],
    }
