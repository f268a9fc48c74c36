"""The mixed model: the linear model's effects, but each respondent has their own."""
