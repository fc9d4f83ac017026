"""Works out again, with the reference libraries, the statistics in the working folder's JSON files."""

import csv
import json
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix
from statsmodels.stats.inter_rater import cohens_kappa, fleiss_kappa
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

report, compare, judged, calibrate = (
    json.loads(Path(f"{name}.json").read_text()) for name in ("report", "compare", "judged", "calibrate")
)


def bounded_interval(scores: np.ndarray) -> list[float]:
    """Gaffke's interval, by the beta distribution with the moments of a Dirichlet-weighted mean."""
    ends = []
    for extra, share in ((0, 0.025), (1, 0.975)):
        values = np.append(scores, extra)
        weights = stats.dirichlet(np.ones(len(values)))
        centre = values @ weights.mean()
        size = centre * (1 - centre) / (values @ weights.cov() @ values) - 1
        ends.append(stats.beta.ppf(share, centre * size, (1 - centre) * size))
    return ends


by_question = {}
for model in report["models"]:
    scores = np.array([episode["partial_credit"] for episode in model["episodes"]]).reshape(2, -1)
    means = by_question[model["model"]] = scores.mean(axis=0)
    ours = model["partial_credit"]
    assert_allclose([ours["mean"], ours["sem"]], [scores.mean(), stats.sem(scores.mean(axis=1))], atol=1e-12)
    assert_allclose(ours["ci95"], bounded_interval(means), atol=1e-7)

tests = [stats.ttest_rel(by_question[pair["a"]], by_question[pair["b"]]) for pair in compare["pairs"]]
assert len(tests) == 3
for pair, test, holm in zip(
    compare["pairs"], tests, multipletests([test.pvalue for test in tests], method="holm")[1], strict=True
):
    assert_allclose(
        [pair["p_value"], pair["p_holm"], *pair["ci95"]], [test.pvalue, holm, *test.confidence_interval()], rtol=1e-7
    )
    for position, name in enumerate(("Cat0", "Cat1")):
        differences = (by_question[pair["a"]] - by_question[pair["b"]])[position::2]
        exact = stats.permutation_test((differences,), np.sum, permutation_type="samples")
        assert_allclose(pair["categories"][name]["p_value"], exact.pvalue)

rows = list(csv.DictReader(Path("labelled.csv").read_text().splitlines()))
votes = np.array([[vote == "P" for vote in row["criteria"][1:4]] for row in rows])
labels = [row["label"] == "true" for row in rows]
assert_allclose(
    judged["runs"][0]["jury"]["fleiss_kappa"], fleiss_kappa(np.c_[votes.sum(axis=1), 3 - votes.sum(axis=1)])
)
for ours, theirs in zip([*calibrate["judges"], calibrate["jury"]], [*votes.T, votes.sum(axis=1) > 1], strict=True):
    table = confusion_matrix(labels, theirs)
    assert_allclose(
        [ours["accuracy"], ours["kappa"]],
        [accuracy_score(labels, theirs), cohen_kappa_score(labels, theirs)],
        atol=1e-12,
    )
    assert_allclose(ours["accuracy_ci95"], proportion_confint(table.trace(), table.sum(), method="wilson"))
    assert_allclose(ours["kappa_ci95"], [cohens_kappa(table).kappa_low, cohens_kappa(table).kappa_upp])
    assert [ours["false_passes"], ours["false_fails"]] == [table[0, 1], table[1, 0]]
print("all match")
