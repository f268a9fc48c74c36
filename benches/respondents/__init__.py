"""`mixed` beside hierarchical Bayes: accuracy, speed, scale and adaptive questions."""
