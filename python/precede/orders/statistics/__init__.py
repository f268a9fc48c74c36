"""What orders show without a model: counts, places, agreement, connectivity and resamples."""
