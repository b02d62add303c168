"""For each number on standard input, explains a row that many times and prints the mean microseconds.

It uses the method and the budget of Tensorflux, with NumPy and one call of the model for all mixtures.
Usage: peer_shapley.py VERSION_FOLDER CASE, where CASE is a key of testdata/explanations/shapley.json
"""

import json
import math
import pathlib
import sys
import time

import numpy as np
import tensorflow as tf

BUDGET = 4096
MAX_EXACT = 12

loaded = tf.saved_model.load(sys.argv[1])
model = loaded.signatures["serving_default"]
specs = model.structured_input_signature[1]
case = json.loads(pathlib.Path("testdata/explanations/shapley.json").read_text())[sys.argv[2]]


def explain(row: dict, baseline: dict) -> dict:
    own, base = ({name: np.array(given[name], spec.dtype.as_numpy_dtype, ndmin=1) for name, spec in specs.items()} for given in (row, baseline))
    features = [(name, i) for name in specs for i in np.flatnonzero(own[name] != base[name])]
    count = len(features)

    def run(masks):
        inputs = {}
        for name, spec in specs.items():
            columns = [column for column, feature in enumerate(features) if feature[0] == name]
            taken = np.zeros((len(masks), own[name].size), bool)
            taken[:, [features[column][1] for column in columns]] = masks[:, columns]
            inputs[name] = tf.constant(np.where(taken, own[name], base[name]).reshape(-1, *spec.shape[1:]))
        return model(**inputs)["probability"].numpy().ravel().astype(np.float64)

    if count <= MAX_EXACT:
        masks = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
        sizes = masks.sum(1)
        weights = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0])
        shares = run(masks) @ np.where(masks, weights[sizes - 1, None], -weights[sizes, None])
        errors = np.zeros(count)
    else:
        rounds = BUDGET // (2 * count)
        places = np.random.default_rng(1).random((rounds, count)).argsort(1)
        there = places[:, None, :] <= np.arange(count)[None, :, None]
        values = run(np.concatenate([there, ~there], 1).reshape(-1, count)).reshape(rounds, 2 * count)
        steps = values - np.roll(values, 1, 1)
        gains = np.take_along_axis((steps[:, :count] - steps[:, count:]) / 2, places, 1)
        shares, errors = gains.mean(0), gains.std(0, ddof=1) / math.sqrt(rounds)
    return {name if own[name].size == 1 else f"{name}[{i}]": pair for (name, i), *pair in zip(features, shares, errors)}


for feature, (share, error) in explain(case["row"], case["baseline"]).items():
    assert abs(share - case["attributions"][feature]) <= 1e-6 + 5 * error, feature

for line in sys.stdin:
    start = time.perf_counter()
    for _ in range(int(line)):
        explain(case["row"], case["baseline"])
    print((time.perf_counter() - start) * 1e6 / int(line), flush=True)
