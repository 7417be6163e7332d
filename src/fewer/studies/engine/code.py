"""What tells one copy of this package from another. A version number does not: code moves on."""

import hashlib
from pathlib import Path


def _digest(package: Path) -> str:
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("[!.]*.py")):
        # As text, so that a checkout with Windows' line ends is the same code.
        digest.update(f"{name}\0{(package / name).read_text('utf-8')}\0".encode())
    return digest.hexdigest()


# Taken on import: after an upgrade, a process that was already running still has the old code.
CODE_DIGEST = _digest(Path(__file__).parents[2])
