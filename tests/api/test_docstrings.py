"""Each public name has an example, which gives what it shows."""

import doctest
import inspect

import pytest

import fewer

PACKAGES = [fewer, fewer.binning, fewer.clustering, fewer.text, fewer.validation]
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in PACKAGES
    for name in package.__all__
    if not inspect.ismodule(getattr(package, name))
}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.cleandoc(PUBLIC[name].__doc__)
    assert "Examples\n--------\n" in text
    example = doctest.DocTestParser().get_doctest(
        text, {name.rpartition(".")[2]: PUBLIC[name]}, name, None, 0
    )
    assert example.examples
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
