"""The offline form against `predict`, and the time from an answer to its result, in Chromium."""

import shutil
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

import fewer
from benchmarks._engines import awkward_rows
from benchmarks._form import TYPE_ROWS, as_typed, largest_gaps
from benchmarks.timing import DATA, print_table
from fewer.questionnaire.offline import as_html
from fewer.questionnaire.server import Server

_LEARNERS = ("spline", "kernel", "boosting", "forest", "average")
_TABLES = {
    "ames.csv": {
        "target": "SalePrice",
        "only": "Overall Qual,Gr Liv Area,Neighborhood,Year Built,Total Bsmt SF,Lot Frontage",
    },
    "adult.csv.gz": {
        "target": "income",
        "only": "age,education,marital-status,occupation,capital-gain,hours-per-week",
    },
    "icu-support2.csv.gz": {"target": "hospdead", "only": "age,dzgroup,scoma,meanbp,bili,adls,ca"},
    "survival/pbc.csv": {
        "target": "status",
        "only": "age,bili,albumin,protime,sex,chol",
        "follow_up": "time",
        "positive": "2",
        "horizon": "1000,2000",
    },
    "hotel-rates.csv.gz": {
        "target": "avg_price_per_room",
        "only": "arrival_date,lead_time,adults,meal,reserved_room_type",
    },
}


def measure(browser, model, table, count=200):
    """The file's size, its largest gaps, and the median milliseconds offline and served."""
    typed = as_typed(model, awkward_rows(model, table, count))
    server = Server(model, port=0)
    (thread := threading.Thread(target=server.run)).start()
    try:
        with TemporaryDirectory() as folder, browser.new_page() as page:
            size = (file := Path(folder, "form.html")).write_bytes(as_html(model))
            page.goto(file.as_uri())
            offline = page.evaluate(TYPE_ROWS, typed)
            page.goto(server.url)
            served = page.evaluate(TYPE_ROWS, typed[:20])
    finally:
        server.stop()
        thread.join()
    gaps = largest_gaps(model, typed, offline)
    gaps = [
        f"{gaps[own]:.0e}" if own in gaps else "" for own in ("predictions", "reasons", "ranges")
    ]
    times = (np.median([own["milliseconds"] for own in way]) for way in (offline, served))
    return f"{size / 1000:,.0f}", *gaps, *(f"{time:.0f}" for time in times)


def _rows(browser):
    for name, options in _TABLES.items():
        table = fewer.read_table(DATA / name)
        for learner in _LEARNERS:
            fixed = {"selectors": "all", "keep": options["only"], "folds": 2, "progress": False}
            model = fewer.study(DATA / name, learners=learner, **fixed, **options).model
            yield name, learner, *measure(browser, model, table)


def main():
    gaps = ["gap: predictions", "reasons", "ranges"]
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        print_table(["table", "learner", "kB", *gaps, "offline ms", "served ms"], _rows(browser))
