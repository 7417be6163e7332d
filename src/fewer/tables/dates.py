"""Dates as people write them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fewer.arrays import Array

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_CLOCK = (
    r"(?:(?:T|,? |[-:_]| at )\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
    r"(?: ?(?:Z|UTC|MSK|[a-z]{2,4}T))?(?: ?[-+]\d\d?(?::?\d\d)?)?)?"
)
_TIME_AND_ZONE = re.compile(
    r"(?:T|,? |[-:_]| at )(?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?)"
    r" ?(?P<zone>[a-z]*) ?(?:(?P<sign>[-+])(?P<hours>\d\d??):?(?P<minutes>\d\d)?)?$",
    re.IGNORECASE,
)
# Under any other abbreviation, the time is taken as it is written.
_OFFSETS = {
    zone: offset
    for offset, zones in {
        "-10": "HST",
        "-09": "AKST",
        "-08": "PST AKDT",
        "-07": "PDT MST",
        "-06": "MDT CST",
        "-05": "CDT EST",
        "-04": "EDT",
        "+01": "BST WEST CET",
        "+02": "CEST EET",
        "+03": "EEST MSK",
        "+09": "JST KST",
        "+10": "AEST",
        "+11": "AEDT",
        "+12": "NZST",
        "+13": "NZDT",
    }.items()
    for zone in zones.split()
}
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d)({_CLOCK})", re.IGNORECASE)
_OTHER = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:0\d|1[012])"
    rf"|(?:[a-z]{{3,9}},? )?(?:\d\d?(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[- /,]*(?:\d{{4}}|\d\d)"
    rf"|{_MONTH}[- ](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})){_CLOCK}",
    re.IGNORECASE,
)
_SHORT_YEAR = re.compile(rf"(\d\d?[- /]?{_MONTH}[- /]?)(\d\d)", re.IGNORECASE)
_FIRST_SHORT_YEAR_OF_1900S = 50


def looks_like_date(text: str) -> bool:
    if parts := _YEAR_LAST.fullmatch(text):
        # 1.2.10 is a version or a section; a date with dots and a short year is 01.02.10.
        return parts[2] != "." or len(parts[4]) == 4 or len(parts[1] + parts[3]) == 4
    return bool(_OTHER.fullmatch(text))


def day_comes_first(texts: Sequence[str]) -> bool | None:
    """The order of day and month that the dates prove, or None if they prove none."""
    found = [parts for text in texts if (parts := _YEAR_LAST.fullmatch(text))]
    lead = sum((int(parts[1]) > 12) - (int(parts[3]) > 12) for parts in found)
    if lead == 0:
        return True if any(parts[2] == "." for parts in found) else None
    return lead > 0


def order_matters(texts: Sequence[str]) -> bool:
    found = (_YEAR_LAST.fullmatch(text) for text in texts)
    return any(parts and int(parts[1]) != int(parts[3]) for parts in found)


def read_dates(texts: Sequence[str], day_first: bool) -> Array:
    """The moments, in UTC where a zone is given; NaT for what is no date."""
    spelt = pd.Series([_year_first(text, day_first) for text in texts], dtype=object)
    moments = pd.to_datetime(spelt, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    # A year-first text that is no ISO date must not be rescued by swapping day and month.
    swappable = spelt.str.match(r"\d{4}\D(?:1[3-9]|[2-9]\d)", na=True).astype(bool)
    if (rest := moments.isna() & ~swappable).any():
        moments[rest] = pd.to_datetime(spelt[rest], format="mixed", utc=True, errors="coerce")
    return moments.dt.tz_localize(None).to_numpy()


def from_serial(text: str) -> str:
    """A date whose cell lost its format shows Excel's count of days, such as 45120."""
    if not re.fullmatch(r"[1-6]\d{4}(?:\.\d+)?", text):
        return text
    return str(np.datetime64("1899-12-30") + np.timedelta64(round(float(text) * 86_400), "s"))


def from_period(text: str) -> str:
    """The first day of a quarter or a week as pandas writes it: 2024Q2, 2024-01-01/2024-01-07."""
    if quarter := re.fullmatch(r"(\d{4})Q([1-4])", text):
        return f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}-01"
    return week[1] if (week := re.fullmatch(r"(\d{4}-\d\d-\d\d)/[\d-]{10}", text)) else text


def days_since_1970(moments: Array) -> Array:
    return (moments.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def _year_first(text: str, day_first: bool) -> str | None:
    if not looks_like_date(text):
        return None
    clock = ""
    if time := _TIME_AND_ZONE.search(text):
        offset = _OFFSETS.get(time["zone"].upper(), "")
        if time["sign"]:  # dateutil would read GMT+1 as an hour behind
            offset = f"{time['sign']}{time['hours']:0>2}:{time['minutes'] or '00'}"
        text, clock = text[: time.start()], f" {time['time']}{offset}"
    if parts := _YEAR_LAST.fullmatch(text):
        day, month = parts.group(1, 3) if day_first else parts.group(3, 1)
        text = f"{_full_year(parts[4])}-{month:0>2}-{day:0>2}"
    elif parts := _SHORT_YEAR.fullmatch(text):
        text = parts[1] + _full_year(parts[2])
    return text + clock


def _full_year(year: str) -> str:
    if len(year) == 4:
        return year
    return ("19" if int(year) >= _FIRST_SHORT_YEAR_OF_1900S else "20") + year
