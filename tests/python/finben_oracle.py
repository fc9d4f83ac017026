"""Scores every real FinBen row with gold and with damaged replies: finben_oracle.py FOLDER."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from rouge_score.rouge_scorer import RougeScorer
from seqeval.metrics import f1_score as span_f1
from sklearn import metrics

folder = Path(sys.argv[1])
random.seed(1)


def read(file):
    return [json.loads(line) for line in (folder / file).read_bytes().splitlines()]


def score(name, rows, replies):
    Path("rows.jsonl").write_text("\n".join(json.dumps(row | {"id": index}) for index, row in enumerate(rows)))
    Path("replies.jsonl").write_text(
        "\n".join(json.dumps({"id": index, "reply": reply}) for index, reply in enumerate(replies))
    )
    command = ["finben", "score", name, "--data", "rows.jsonl", "--replies", "replies.jsonl", "--json", "--no-neural"]
    return json.loads(subprocess.check_output([os.environ["TICKMARK"], *command]))["metrics"]


def tagging(tokens, labels):
    return "\n".join(f"{token}:{label}" for token, label in zip(tokens, labels, strict=True))


def tagged(tokens, spans):
    """A row in FinBen's columns, from an upstream dataset's (start, end, kind) spans."""
    labels = ["O"] * len(tokens)
    for start, end, kind in spans:
        labels[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
    return {
        "query": "Tag.",
        "answer": tagging(tokens, labels),
        "text": " ".join(tokens),
        "token": tokens,
        "label": labels,
    }


def causal(row):
    starts = {kind: len(row["Text"][: row["Text"].find(row[kind])].split()) for kind in ("Cause", "Effect")}
    tokens = row["Text"].split()
    return tagged(
        tokens, [(at, min(at + len(row[kind].split()), len(tokens)), kind.upper()) for kind, at in starts.items()]
    )


def numerals(row):
    tags = [(tag.split(":")[-1], value) for tag, values in row["numerals-tags"].items() for value in values]
    return tagged(
        row["tokens"],
        [(at, at + 1, tag) for tag, value in tags for at, token in enumerate(row["tokens"]) if token == value],
    )


def roles(row):
    known = "QUANT TIME MANNER THEME VALUE WHOLE LOCATION AGENT CAUSE SOURCE REF_TIME CONDITION".split()
    return tagged(
        row["tokens"],
        [(*span, kind.upper()) for span, kinds, *_ in row["nodes"] for kind in kinds if kind.upper() in known],
    )


sets = {file.stem: read(file) for file in sorted([*folder.glob("exact/*.jsonl"), *folder.glob("rebuilt/*.jsonl")])}
sets["german"] += sets.pop("german_calm")
for name, convert in (("cd", causal), ("fnxl", numerals), ("fsrl", roles)):
    sets[name] = [convert(row) for row in read(f"original/{name}.jsonl")]
sets["ectsum"] = [
    {"query": "Mark.", "answer": row["labels"], "text": row["doc"], "label": row["labels"].split()}
    for row in read("original/ectsum.jsonl")
]
sets["australian"] = [
    {"query": line[:-1], "answer": "good" if line.endswith("1") else "bad"}
    for line in (folder / "original/australian.dat").read_text().splitlines()
]

for name, rows in sets.items():
    has_classes = len({row["answer"] for row in rows}) > 1
    for metric, value in score(name, rows, [str(row["answer"]) for row in rows]).items():
        if value is not None and (metric != "mcc" or has_classes):
            assert abs(value - (0 if re.search("mse|missing", metric) else 1)) < 1e-12, (name, metric, value)
print(f"{len(sets)} datasets score perfectly")

for name in ("fpb", "mlesg", "ccfraud"):
    gold = [row["answer"] for row in sets[name]]
    replies = [answer if random.random() < 0.6 else random.choice([*sets[name][0]["choices"], "?"]) for answer in gold]
    ours, labels = score(name, sets[name], replies), sorted(set(gold))
    f1 = [metrics.f1_score(gold, replies, labels=labels, average=average) for average in ("weighted", "macro", "micro")]
    mcc = metrics.matthews_corrcoef(gold, [reply if reply in labels else "?" for reply in replies])
    assert_allclose(
        [ours[metric] for metric in ("acc", "f1", "macro_f1", "micro_f1", "mcc")],
        [metrics.accuracy_score(gold, replies), *f1, mcc],
    )

values = [round(random.uniform(-1, 1), 3) for _ in sets["tsa"]]
assert_allclose(
    score("tsa", sets["tsa"], map(str, values))["rmse"],
    metrics.root_mean_squared_error([row["answer"] for row in sets["tsa"]], values),
)

for name in ("finer_ord", "fsrl"):
    gold = [row["label"] for row in sets[name]]
    kinds = sorted({label for row in gold for label in row})
    guessed = [[label if random.random() < 0.9 else random.choice(kinds) for label in row] for row in gold]
    ours = score(
        name, sets[name], [tagging(row["token"], labels) for row, labels in zip(sets[name], guessed, strict=True)]
    )
    assert_allclose(
        [ours["entity_f1"], ours["f1"]],
        [span_f1(gold, guessed), metrics.f1_score(sum(gold, []), sum(guessed, []), average="weighted")],
    )

calls = read("original/ectsum.jsonl")
pairs = [(row["summaries"], row["doc"][:900]) for row in calls]
ours = score("edtsum", [{"query": "Summarise.", "answer": gold} for gold, _ in pairs], [reply for _, reply in pairs])
for metric in ("rouge1", "rouge2", "rougeL"):
    assert_allclose(ours[metric], np.mean([RougeScorer([metric]).score(*pair)[metric].fmeasure for pair in pairs]))
print("metrics match")
