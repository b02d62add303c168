"""Reads what the engine's tests wrote with Python TensorFlow, and compares the answers. Usage: check_export.py FOLDER"""

import json
import pathlib
import sys

import tensorflow as tf

root = pathlib.Path(sys.argv[1])
model = tf.saved_model.load(str(max((root / "model").iterdir(), key=lambda version: int(version.name))))
java = json.loads((root / "answers.json").read_text("utf-8"))["outputs"]
python = model.signatures["serving_default"](x=tf.constant([[1.0, 10.0]]), rounds=tf.constant(2))
checkpoint = tf.train.load_checkpoint(tf.train.latest_checkpoint(str(root / "checkpoints")))

whole = tf.saved_model.load(str(max((root / "whole").iterdir(), key=lambda version: int(version.name))))
composed = whole.signatures["serving_default"](text=tf.constant(["Very GOOD film", "unknown café"]))
distance = abs(composed["scores"].numpy() - json.loads((root / "whole.json").read_text("utf-8"))).max()

grouped = tf.saved_model.load(str(max((root / "grouped").iterdir(), key=lambda version: int(version.name))))
tuned = json.loads((root / "grouped.json").read_text("utf-8"))
(convolved,) = grouped.signatures["serving_default"](x=tf.constant(tuned["x"])).values()

checks = {
    "grouped convolutions": (bool(abs(convolved.numpy() - tuned["y"]).max() < 1e-4), True),
    "tables, weights and head": (bool(distance < 1e-5), True),
    "asset": (composed["noted"].numpy()[0], b"Very GOOD filmkept"),
    "numbers": (python["y"].numpy().tolist(), java["y"]),
    "text": (python["label"].numpy().decode(), java["label"]),
    "variables": ([v.numpy().tolist() for v in model.variables], [[2, 3]]),
    "update": (model.signatures["bump"](by=tf.ones(2))["output_0"].numpy().tolist(), [3, 4]),
    "checkpoint": (checkpoint.get_tensor("layer 1/scale").tolist(), [2, 3]),
}
failed = {name: pair for name, pair in checks.items() if pair[0] != pair[1]}
for name, (found, expected) in failed.items():
    print(f"FAIL {name}: {found}, expected {expected}")
print(f"{len(checks) - len(failed)} passed, {len(failed)} failed")
sys.exit(1 if failed else 0)
