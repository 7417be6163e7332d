"""Most tests use a tiny encoder with random weights, so that they need no download."""

import shutil
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from fewer import InputError
from fewer.cli import main
from fewer.tables import read_table
from fewer.text import Encoder, embed_columns, resolve_encoder

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

WORDS = ["win", "a", "prize", "see", "you", "soon"]
TEXTS = ["win a prize", "see you", "soon " * 30, "see you", "a"]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWER_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module", params=["distilbert", "bert"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    vocabulary = {token: at for at, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        request.param,
        vocab_size=len(tokens),
        max_position_embeddings=40,
        initializer_range=0.5,
        **sizes,
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


def embed(texts, encoder):
    return embed_columns(pd.DataFrame({"note": texts}), ["note"], encoder).to_numpy()


def test_vectors_match_the_plain_model_on_each_text_alone(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder).eval()
    with torch.no_grad():
        outputs = [model(torch.tensor([tokenizer(text)["input_ids"]])) for text in TEXTS]
    expected = [output.last_hidden_state[0, 0].numpy() for output in outputs]
    np.testing.assert_allclose(embed(TEXTS, resolve_encoder(folder)), expected, atol=1e-4)


def test_frame_keeps_its_rows_and_other_columns(folder):
    frame = pd.DataFrame({"age": [1, 2], "Note": ["see you", None]}, index=[5, 5])
    frame.attrs["notes"] = ["kept"]
    table = embed_columns(frame, ["note"], resolve_encoder(folder))
    assert list(table) == [f"note_v{at}" for at in range(1, 9)] + ["age"]
    assert table.isna().sum(axis=1).tolist() == [0, 8]
    assert table.attrs == frame.attrs
    assert embed([], resolve_encoder(folder)).shape == (0, 8)


def test_long_text_is_cut_with_a_warning(folder):
    with pytest.warns(UserWarning, match="first 40 tokens"):
        vectors = embed(["soon " * 50, "soon " * 90], resolve_encoder(folder))
    np.testing.assert_allclose(vectors[0], vectors[1], atol=1e-5)


def test_cache_spares_the_second_run_and_may_be_damaged(folder, tmp_path, monkeypatch):
    encoder = resolve_encoder(folder)
    first = embed(TEXTS, encoder)
    with monkeypatch.context() as patch:
        patch.setattr("fewer.text.network.vector_batches", None)
        np.testing.assert_array_equal(embed(TEXTS[::-1], Encoder(**asdict(encoder))), first[::-1])
    (file,) = (tmp_path / "cache").iterdir()
    file.write_bytes(b"damaged" * 100)
    np.testing.assert_allclose(embed(TEXTS, encoder), first, atol=1e-5)


def test_changed_incomplete_or_pickled_encoders_are_refused(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    encoder = resolve_encoder(copy)
    for file in copy.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="has changed"):
        embed(TEXTS, encoder)
    with pytest.raises(InputError, match="text encoder"):
        embed(TEXTS, resolve_encoder(copy))
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    with pytest.raises(InputError, match="Pickled weights"):
        resolve_encoder(copy)
    with pytest.raises(InputError, match="neither a folder"):
        resolve_encoder(tmp_path / "absent")


def test_an_encoder_cannot_bring_code(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = '{"AutoConfig": "own.Config", "AutoModel": "own.Model"}'
    (copy / "config.json").write_text(f'{{"model_type": "own", "auto_map": {classes}}}')
    with pytest.raises(InputError, match="Cannot load"):
        embed(TEXTS, resolve_encoder(copy))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_command(folder, tmp_path, name):
    source = tmp_path / "notes.csv"
    pd.DataFrame({"note": TEXTS, "label": list("abcde")}).to_csv(source, index=False)
    command = ["embed", str(source), "--text", "note", "--encoder", str(folder), "--out"]
    assert main([*command, str(tmp_path / name)]) == 0
    table = read_table(tmp_path / name)
    assert list(table) == [f"v{at}" for at in range(1, 9)] + ["label"]
    np.testing.assert_allclose(table.iloc[:, :8], embed(TEXTS, resolve_encoder(folder)), atol=1e-6)
    assert main([*command, str(source)]) == 2


def test_distilbert_reproduces_the_reference(shared, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    try:
        encoder = resolve_encoder()
    except InputError:
        pytest.skip("DistilBERT has not been downloaded")
    messages = read_table(shared / "data" / "sms-spam.tsv", text="column_2")["column_2"][::200]
    reference = pd.read_parquet(shared / "data" / "sms-distilbert.parquet").iloc[::200, :768]
    np.testing.assert_allclose(embed(messages, encoder), reference, atol=1e-3)


def test_a_study_predicts_from_raw_text(folder, tmp_path, capsys):
    random = np.random.default_rng(0)
    labels = ["spam", "ham"] * 40
    words = {"spam": WORDS[:3], "ham": WORDS[3:]}
    notes = [" ".join(random.choice(words[label], 6)) for label in labels]
    pd.DataFrame({"note": notes, "label": labels}).to_csv(tmp_path / "old.csv", index=False)
    (tmp_path / "new.csv").write_text("note\nwin a prize a prize win\nsee you soon see you soon\n")
    study = ["study", str(tmp_path / "old.csv"), "--target", "label", "--text", "note"]
    quick = ["--learners", "linear", "--selectors", "correlation", "--encoder", str(folder)]
    assert main([*study, *quick, "--out", str(tmp_path / "out")]) == 0
    capsys.readouterr()
    assert main(["predict", str(tmp_path / "out" / "model.fewer"), str(tmp_path / "new.csv")]) == 0
    assert [line.split(",")[0] for line in capsys.readouterr().out.split()[1:]] == ["spam", "ham"]
