"""`ocplab demo`: the experiment of Alderete, Tupper & Frisch, from submission over HTTP to its results."""

import click

from ocplab.cli.hosting import connected
from ocplab.cli.run import follow

ARABIC = {
    "lexicon": "arabic-roots",
    "features": "arabic-features",
    "classes": "arabic-places",
    "final_geminates": "drop",
}


@click.command()
def demo() -> None:
    """Train the paper's network on Arabic roots."""
    with connected(workers=True) as client:
        follow(client, client.submit("network", ARABIC, trials=16, tags=["demo"]), json=False)


COMMANDS = [demo]
