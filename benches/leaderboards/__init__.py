"""Leaderboards of matches: forecasts, speed, and what suggested games save."""
