"""`fewer examples`."""

from pathlib import Path

from fewer.cli.output import tell


def run(*, out: Path = Path("fewer-examples")) -> None:
    """Write the simulated tables that the manual's examples use.

    Parameters
    ----------
    out
        The folder for the tables.
    """
    from fewer.api import examples

    tables = examples.example_tables()
    texts = {name: examples.as_csv(table) for name, table in tables.items()}
    examples.write_unless_changed(out, {"README.txt": examples.ABOUT, **texts})
    tell([f"{len(tables)} simulated tables: {out}", f"What is true of them: {out / 'README.txt'}"])
