import threading
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import fewer
from fewer.questionnaire.server import Server


@pytest.fixture(scope="session")
def clinic():
    """Fourteen questions that all tell something, one with a name that is markup."""
    rng = np.random.default_rng(0)
    ill = rng.random(1200) < 0.25
    table = pd.DataFrame(
        {
            f"sign {i}": np.where(rng.random(1200) < 0.3 + 0.02 * i * ill, "yes", "no")
            for i in range(11)
        }
    )
    table["temp"] = 37 + 2.5 * ill + rng.normal(size=1200)
    table["<script>alert(1)</script>"] = np.where(
        rng.random(1200) < 0.2 + 0.5 * ill, "<img src=x>", "no"
    )
    table["__proto__"] = np.where(rng.random(1200) < 0.2 + 0.4 * ill, "yes", "no")
    table.attrs.update(labels={"temp": "Body temperature"}, units={"temp": "°C"})
    return table.assign(ill=ill.astype(int))


@pytest.fixture(scope="session")
def network_model(clinic):
    return fewer.study(clinic, "ill", selectors="all", learners="tan", progress=False).model


@contextmanager
def _serving(model):
    server = Server(model, port=0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join(10)


@pytest.fixture(scope="session")
def url(network_model):
    with _serving(network_model) as address:
        yield address


@pytest.fixture(scope="session")
def form(make_patients):
    """A model of a number, and the address of its form."""
    table = make_patients()[["age", "dose", "ward", "stay"]]
    model = fewer.study(table, "stay", selectors="all", learners="linear", progress=False).model
    with _serving(model) as address:
        yield model, address
