"""Embedding the SMS messages with no cache, beside a plain batched transformers loop."""

import os
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.timing import DATA, print_table
from fewer.tables import read_table
from fewer.text import Encoder, embed_columns, resolve_encoder
from fewer.text.encoders import folder_of

BATCH = 32


def _plain_loop(texts: list[str], encoder: Encoder) -> np.ndarray:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder_of(encoder))
    model = AutoModel.from_pretrained(folder_of(encoder)).eval()
    vectors = []
    with torch.inference_mode():
        for start in range(0, len(texts), BATCH):
            batch = tokenizer(texts[start : start + BATCH], padding=True, return_tensors="pt")
            vectors.append(model(**batch).last_hidden_state[:, 0].numpy().copy())
    return np.concatenate(vectors)


def main() -> None:
    import fewer.text.network  # noqa: F401  (neither side pays for importing PyTorch)

    os.environ["FEWER_CACHE"] = "off"
    encoder = resolve_encoder()
    messages = read_table(DATA / "sms-spam.tsv", text="column_2")[["column_2"]]
    reference = pd.read_parquet(DATA / "sms-distilbert.parquet").drop(columns="label").to_numpy()
    ways: dict[str, Callable[[], np.ndarray]] = {
        "fewer": lambda: embed_columns(messages, ["column_2"], encoder).to_numpy(),
        f"plain loop, batches of {BATCH}": lambda: _plain_loop(list(messages["column_2"]), encoder),
    }
    times: list[float] = []

    def measure(name: str) -> list[str]:
        start = time.perf_counter()
        vectors = ways[name]()
        times.append(time.perf_counter() - start)
        gap = np.abs(vectors - reference).max()
        return [name, f"{times[-1]:.1f}", f"{times[-1] / times[0]:.1f}x", f"{gap:.1e}"]

    print_table(["way", "seconds", "time ratio", "largest gap to reference"], map(measure, ways))
