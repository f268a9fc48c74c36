"""How well simulated truths are recovered."""

import numpy as np
import pandas as pd

import precede
from benches.tables import markdown
from simulations import respondents as simulated

MEANS = np.array([1.5, -1.0, 0.5, 0.0, 0.0])


def recovery(surveys: int = 40) -> str:
    """Respondents choose among 4 options, and their coefficients are independent normals."""
    table = {}
    for count, tasks, sd in [(1000, 4, 0.5), (1000, 4, 1), (1000, 4, 2), (300, 12, 1), (50, 12, 1)]:
        found = []
        for seed in range(surveys):
            tastes = np.random.default_rng([seed, 1]).normal(MEANS, sd, (count, len(MEANS)))
            model = precede.create("mixed").fit(simulated.choices(tastes, tasks, seed=seed))
            effects = model.explain().sort_values("attribute")
            inside = (effects["lower"] <= MEANS) & (effects["upper"] >= MEANS)
            variance = (effects["spread"] ** 2).mean() / sd**2
            means = effects["effect"] @ MEANS / (MEANS @ MEANS)
            found.append([variance, means, inside.mean(), inside.iloc[0]])
        table[f"{count:,}; {tasks}; {sd}"] = np.mean(found, axis=0)
    columns = ["variance found", "means found", "95% intervals that hold", "that of the largest"]
    return markdown(pd.DataFrame(table, columns).T, "respondents; choices each; spread", digits=2)
