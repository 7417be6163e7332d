"""What the API says, as plain data: a model's questions, and its reply to some answers."""

import json
import math
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from fewer.errors import InputError, listing, unknown
from fewer.learners.bayes.states import describe_states
from fewer.measures.metrics import known_metric, metric_label
from fewer.models.interview import interview, reply_to
from fewer.models.model import Model, as_rows, cell_notes
from fewer.outcomes.decision import Grading
from fewer.tables import Column, Encoded, encode, level_name
from fewer.tables.known import declared_empty
from fewer.validation.estimate import Estimate

_MAX_QUOTED = 80
_SHAPE = 'Send {"answers": {"column": value}}.'


class Service:
    """It keeps nothing between calls."""

    def __init__(self, model: Model) -> None:
        self.model = model
        # A person cannot answer what an encoder makes of their text.
        self._questionnaire = None if model.text else model.questionnaire
        self._columns = {column.name: column for column in model.raw_inputs}
        self._plain = [c for c in model.inputs if not model.is_from_text(c)]  # In its own order.
        self._classes = [level_name(label) for label in model.classes]
        self._positive = None if model.positive is None else self._classes[model.positive]

    def schema(self) -> dict[str, Any]:
        model, questionnaire = self.model, self._questionnaire
        if questionnaire is None:
            columns = [self._described(column) for column in model.raw_inputs]
            first_asked = model.columns
        else:
            columns = [self._question(place) for place in questionnaire.order]
            first_asked = interview(model, {}).next_questions
        return {
            "target": model.target,
            "classes": self._classes,
            "ordered": isinstance(model.decision, Grading),
            "positive": self._positive,
            "follow_up": model.follow_up and asdict(model.follow_up),
            "kind": "form" if questionnaire is None else "questionnaire",
            "adaptive": questionnaire is not None and questionnaire.adaptive,
            "metric": metric_label(model.metric),
            "estimate": _estimate(model.estimate),
            "beats_guessing": _beats_guessing(model),
            "target_range": None,
            "columns": columns,
            "first_asked": first_asked,
        }

    def _described(self, column: Column) -> dict[str, Any]:
        return {
            "name": column.name,
            "label": column.label or column.name,
            "unit": column.unit,
            "kind": "text" if column.name in self.model.text else column.kind,
            "low": column.low,
            "high": column.high,
            "states": [{"label": level, "value": level} for level in column.levels],
            "decimal": column.decimal,
            "day_first": column.day_first,
            "missing": column.missing,
            "extremes": column.extreme_names,
        }

    def _question(self, place: int) -> dict[str, Any]:
        column = self.model.inputs[place]
        states = describe_states(self.model.network, place, column)
        return self._described(column) | {"states": [state._asdict() for state in states]}

    def predict(self, body: bytes) -> dict[str, Any]:
        answers = _answers_in(body)
        row = as_rows(dict.fromkeys(self._columns) | self._known(answers))
        encoded = self._encoded(answers, row)
        if self._questionnaire is None:
            written = sum(bool(answers.get(name)) for name in self.model.text)
            reply = self._to_form(row, len(self._plain) - len(encoded.empty) + written)
        else:
            reply = self._to_questionnaire(encoded)
        flagged = self._positive and level_name(reply["prediction"]) == self._positive
        return reply | {"flagged": flagged, "notes": cell_notes(encoded, empty=False)}

    def _to_form(self, row: pd.DataFrame, n_answers: int) -> dict[str, Any]:
        model = self.model
        prediction = model.apply(row)
        shares = {name: float(own[0]) for name, own in model.by_class(prediction).items()}
        if not np.isfinite([*shares.values()] or prediction.values).all():
            raise InputError("These answers are too far outside the training range.")
        # A network on text has a cut-off per number of the encoder's columns, not one to show.
        decision = None if model.questionnaire else model.decision
        return {
            "prediction": prediction.values.tolist()[0],
            "probabilities": shares or None,
            "risks": [
                {"horizon": time, "risk": float(own[0])}
                for time, own in model.by_horizon(prediction).items()
            ],
            "cutoff": decision and decision.cutoff,
            "answered": n_answers,
        }

    def _to_questionnaire(self, encoded: Encoded) -> dict[str, Any]:
        reply = reply_to(self.model, encoded.values)
        return {
            "prediction": reply.prediction,
            "probabilities": dict(zip(self._classes, reply.probabilities.tolist(), strict=True)),
            "cutoff": reply.stage.decision.cutoff,
            "answered": reply.n_answers,
            "accuracy": {
                "auc": _estimate(reply.stage.auc),
                "sensitivity": reply.stage.sensitivity,
                "specificity": reply.stage.specificity,
            },
            "effects_on": level_name(reply.followed),
            "effects": [{"column": name, "change": by} for name, by in reply.effects.items()],
            "next": reply.next_questions,
            "settled": reply.settled,
        }

    def _known(self, answers: dict[str, Any]) -> dict[str, Any]:
        for name, value in answers.items():
            if name not in self._columns:
                raise unknown("column", name[:_MAX_QUOTED], self._columns)
            if isinstance(value, list | dict):
                raise InputError(f"The answer to {name!r} must be one number or text, or null.")
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(
                    f"The answer to {name!r} is {json.dumps(value)}, not a finite number. "
                    "For no answer, send null or leave it out."
                )
        return answers

    def _encoded(self, answers: dict[str, Any], row: pd.DataFrame) -> Encoded:
        try:
            return _strictly_encoded(answers, row, self._plain)
        except InputError:  # It names only the first mistake, and in the words for a file.
            mistakes = (_mistake(answers, row, column) for column in self._plain)
            raise InputError(" ".join(filter(None, mistakes))) from None


def _strictly_encoded(answers: dict[str, Any], row: pd.DataFrame, columns: list[Column]) -> Encoded:
    """In a file, an odd cell is taken as empty with a warning. Here it is a mistake to mend."""
    encoded = encode(row, columns)
    for column in columns:
        is_unread = column.name in encoded.unseen or column.name in encoded.empty
        if is_unread and declared_empty([level_name(answers.get(column.name))], column.missing)[0]:
            raise InputError(column.name)
    return encoded


def _mistake(answers: dict[str, Any], row: pd.DataFrame, column: Column) -> str | None:
    with suppress(InputError):
        _strictly_encoded(answers, row, [column])
        return None
    name, text = column.name, level_name(answers[column.name])[:_MAX_QUOTED]
    if column.kind == "category":
        return (
            f"Column {name!r} has no state {text!r}. "
            f"Choose from {listing(column.levels)}, or send null."
        )
    wanted = f"number in {column.unit}" if column.unit else "number"
    wanted = "date such as 2024-12-31" if column.kind == "date" else wanted
    return (
        f"The answer to {name!r} is {text!r}, which is not a {wanted}. "
        "For no answer, send null or leave it out."
    )


def _beats_guessing(model: Model) -> bool | None:
    """None if its metric has no level that guessing is known to reach."""
    metric = known_metric(model.metric)
    if metric is None or metric.chance is None:
        return None
    return bool(model.estimate.low > metric.chance)


def _answers_in(body: bytes) -> dict[str, Any]:
    try:
        document = json.loads(body, parse_int=_whole_number)
        json.dumps(document, ensure_ascii=False).encode()  # Half a surrogate pair is no text.
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not valid JSON: {error}. {_SHAPE}") from error
    if not (isinstance(document, dict) and isinstance(document.get("answers"), dict)):
        raise InputError(f'The body has no object "answers". {_SHAPE}')
    return document["answers"]


def _whole_number(digits: str) -> int | float:
    """One too long for a float becomes infinity, and is refused as that."""
    return int(digits) if len(digits) < 300 else float(digits)


def _estimate(estimate: Estimate) -> dict[str, float] | None:
    return None if math.isnan(estimate.value) else estimate._asdict()
