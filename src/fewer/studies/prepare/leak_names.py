"""What a column's name says of its tie to the target. The data must then bear it out."""

import re
from typing import Literal

from fewer.studies.prepare.positive import words_of
from fewer.tables.names import fold

# What pandas, R, Polars and spreadsheets add to a name that is taken, and to both sides of a merge.
_REPEAT = re.compile(r"(.+?)(?:(?:\.|\.\.\.|_|:)\d{1,3}| ?\(\d+\)|[._ ](?:[xy]|right|copy|dup\w*))")
_MERGED = re.compile(r"(.+[._])[xy]")
_ANY_FLAG = re.compile(r"(?i)(?:is|has|had|was)[_.]")  # `is_male` is no sibling of `is_pregnant`.

_EVENT = re.compile(
    r"death|dead|deceased|mortality|surviv|censor|relapse|recur|progression|failure"
    r"|\b(?:events?|died|cens|vital|os|[pdre]fs|dss|fustat|fstat)\b"
)
_MAYBE_EVENT = ("status", "outcome")
_TIME = {"time", "days", "weeks", "months", "years", "yrs", "duration"}
_UNIT = {"day", "week", "month", "year", "yr", "date", "length", "t"}  # Alone, these are no span.
_FOLLOW_UP = {"follow", "followup", "followed", "fu", "fup", "lenfol", "tte", "survival", "surv"}
_FOLLOW_UP |= {"censor", "censoring", "censored", "os", "pfs", "dfs", "rfs", "efs", "dss"}
_ENDPOINT = {"event", "death", "relapse", "recurrence", "progression", "failure", "d", "r", "s"}
_FILLER = {"to", "until", "of", "in", "or", "up", "last", "overall", "total"}
_KNOWN = _TIME | _UNIT | _FOLLOW_UP | _ENDPOINT | _FILLER
_HAPPENED = {"event", "death", "dead", "died", "deceased", "mortality", "vital", "relapse", "recur"}
_HAPPENED |= {"recurrence", "recurred", "relapsed", "progression", "progressed", "metastasis"}
_HAPPENED |= {"os", "pfs", "dfs", "rfs", "efs", "dss", "censor", "censored", "cens"}
_FREE_OF = re.compile(r"\b(?:disease|event|relapse|recurrence|progression|metastasis) free\b")
_APPOINTMENT = re.compile(r"\bto follow")


def repeats_name(name: str, target: str) -> bool:
    """Whether one name is the other with a suffix such as `.1`."""
    pairs = (fold(name), fold(target)), (fold(target), fold(name))
    return any((match := _REPEAT.fullmatch(own)) and match[1] == other for own, other in pairs)


def are_merged(name: str, target: str) -> bool:
    """Whether the names are like `y_x` and `y_y`, as are those of a position's two axes."""
    own, other = _MERGED.fullmatch(name), _MERGED.fullmatch(target)
    return bool(own and other and own[1] == other[1])


def dummy_stems(target: str) -> list[str]:
    """What the other dummies of `stage_II_b` may start with: `stage_` or `stage_II_`."""
    stems = (target[: match.end()] for match in re.finditer(r"[_.=:]+(?=.)", target))
    return [stem for stem in stems if not _ANY_FLAG.fullmatch(stem)]


def names_endpoint(name: str) -> bool:
    """Whether a name says that an event happened, and no more: `died`, but not `father_died`."""
    words = set(words_of(re.sub(r"(?i)^hosp(?:ital)?", "", name))) - _FILLER - _TIME - _UNIT
    return bool(words & _HAPPENED) and words <= _HAPPENED | {"status", "flag", "hospital", "any"}


def names_follow_up(name: str, target: str) -> Literal["yes", "likely", "maybe", "no"]:
    """Whether a name means the time until the target's event. One foreign word says no.

    So `futime`, `os_months` and `time_to_stroke` beside `stroke` do, and `exercise_time` does not.
    """
    text = " ".join(words_of(re.sub(r"(?i)(?<=[a-z])(?=time$)", " ", name)))
    words = set(_FREE_OF.sub("survival", text).split())
    target_words = " ".join(words_of(target))
    own = set(target_words.split()) - {"event", "flag"}
    if not words <= _KNOWN | own or _APPOINTMENT.search(text):
        return "no"
    if words & _FOLLOW_UP and words & (_TIME | _UNIT):
        return "yes"
    if words & _TIME and ((own and own <= words) or {"to", "event"} <= words):
        return "yes"
    # A bare `time` or `survival` says so only beside a target that is named like an event.
    if not words <= _KNOWN or not words & (_TIME | _FOLLOW_UP):
        return "no"
    if _EVENT.search(target_words):
        return "likely"
    return "maybe" if target_words in _MAYBE_EVENT else "no"
