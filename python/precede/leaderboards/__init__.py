"""One overall order, with how sure it is."""

from precede.leaderboards.items import clustered, leaderboard

__all__ = ["clustered", "leaderboard"]
