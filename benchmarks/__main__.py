"""Run the named comparisons, or all of them: `python -m benchmarks [NAME ...]`."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from benchmarks.timing import DATA

available = sorted({file.stem for file in Path(__file__).parent.glob("[a-z]*.py")} - {"timing"})
names = sys.argv[1:] or available
if not set(names) <= set(available):
    sys.exit(f"Choose from: {', '.join(available)}")
for name in names:
    if name.startswith("survival") and not find_spec("sksurv"):
        print(f"\n## {name}\n\nSkipped: it needs scikit-survival.")
        continue
    comparison = import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n\n{comparison.__doc__}", flush=True)
    if hasattr(comparison, "DATA") and not DATA.is_dir():
        print(f"Skipped: it needs the public tables in {DATA}.")
    elif name == "embedding" and not find_spec("transformers"):
        print("Skipped: it needs the text extra.")
    else:
        comparison.main()
