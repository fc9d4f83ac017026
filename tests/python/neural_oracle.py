"""Prints the reference values for summaries.jsonl. It needs torch, transformers and bert-score, so it is run by hand."""

import json
from pathlib import Path

import bert_score
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

rows = [json.loads(line) for line in Path(__file__).with_name("summaries.jsonl").read_text().splitlines()]
replies, golds = [row["reply"] for row in rows], [row["answer"] for row in rows]
print(
    "bert_score_f1",
    bert_score.score(replies, golds, model_type="google-bert/bert-base-multilingual-cased", num_layers=9)[2]
    .mean()
    .item(),
)

tokenizer = AutoTokenizer.from_pretrained("facebook/bart-large-cnn")
model = AutoModelForSeq2SeqLM.from_pretrained("facebook/bart-large-cnn").eval()
with torch.no_grad():
    losses = [
        model(**tokenizer(reply, text_target=gold, return_tensors="pt")).loss
        for reply, gold in zip(replies, golds, strict=True)
    ]
print("bart_score", -torch.stack(losses).mean().item())
