"""Prints the Partial Credit that Inspect finds in a folder's one log."""

import json
import sys

from inspect_ai.log import list_eval_logs, read_eval_log

[listed] = list_eval_logs(sys.argv[1])
log = read_eval_log(listed)
assert any(message.role == "tool" for message in log.samples[0].messages)
samples = [sample.scores["partial_credit"].value if sample.scores else None for sample in log.samples]
print(json.dumps({"mean": log.results.scores[0].metrics["mean"].value, "samples": samples}))
