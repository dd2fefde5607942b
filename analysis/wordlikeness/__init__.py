"""Frisch & Zawaydeh's three wordlikeness experiments, with stimuli generated from a lexicon."""
