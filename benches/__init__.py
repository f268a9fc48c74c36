"""Speed beside the peers, accuracy on real data, and the papers' tables."""

from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"
