"""Ready-made jobs on the bundled datasets, for the demo and the web app."""

from workers.request import JobRequest

ARABIC = {
    "lexicon": "arabic-roots",
    "features": "arabic-features",
    "classes": "arabic-places",
    "final_geminates": "drop",
}

PAPER = JobRequest(kind="network", name="The network of Alderete, Tupper & Frisch", params=ARABIC, trials=16)
RIVALS = JobRequest(kind="comparison", name="Which model of Arabic roots fits best?", params=ARABIC)
