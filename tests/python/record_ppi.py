"""Prints tests/python/ppi_python.jsonl: what ppi-python 0.2.3 gives on random cases.

Its dependencies are heavy, so tests read this record. To make it again, `pip install ppi-python==0.2.3`.
"""

import json

import numpy as np
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

random = np.random.default_rng(0)
for case in range(60):
    labelled, others = random.integers(6, 30), random.integers(1, 60)
    steps = (1, 4, 8)[case % 3]
    people = random.integers(0, steps + 1, labelled + others) / steps
    noise = random.integers(0, steps + 1, labelled + others) / steps
    jury = np.where(random.random(labelled + others) < random.random() ** 2, noise, people)
    # These take the weight on the jury to its limits, 0 and 1.
    jury = {0: 1 - jury, 1: 0.5 + jury / 4}.get(case % 10, jury)
    arguments = people[:labelled], jury[:labelled], jury[labelled:]
    fields = {
        "people": people[:labelled].tolist(),
        "jury": jury.tolist(),
        "mean": ppi_mean_pointestimate(*arguments).item(),
        "ci95": [end.item() for end in ppi_mean_ci(*arguments, alpha=0.05)],
    }
    print(json.dumps(fields, separators=(",", ":")))
