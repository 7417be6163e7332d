"""`fewer serve`."""

from pathlib import Path

from fewer.cli.output import tell, warn
from fewer.progress import shown


def run(model: Path, /, *, port: int = 8000, host: str = "127.0.0.1") -> None:
    """Show a model as a questionnaire in the browser, with a JSON API behind it.

    Parameters
    ----------
    model
        A study's model.fewer. A Bayesian network gets the questionnaire; others a plain form.
    port
        The port to listen on. 0 takes any that is free.
    host
        The address to listen on. By default only this computer can connect.
    """
    from fewer.models.sizes import load
    from fewer.questionnaire.server import Server

    server = Server(load(model), host, port)
    if not server.is_private:
        warn(
            ["Anyone who can reach this address can use the model, and answers travel unencrypted."]
        )
    tell([f"Open {server.url} in a browser. Ctrl+C stops."])
    with shown(False):  # A request is no job.
        server.run()
