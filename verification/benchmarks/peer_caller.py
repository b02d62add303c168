"""Calls a model as Callers.java does. Usage: peer_caller.py FOLDER INPUT DIMENSION..."""

import statistics
import sys
import time

import numpy as np
import tensorflow as tf

folder, name, *row = sys.argv[1:]
model = tf.saved_model.load(folder)
function = model.signatures["serving_default"]

for batch in map(int, sys.stdin):
    values = np.random.default_rng(1).random((batch, *map(int, row)), np.float32)
    micros, begin = [], time.perf_counter()
    while time.perf_counter() - begin < 0.05:
        start = time.perf_counter()
        for output in function(**{name: tf.constant(values)}).values():
            output.numpy()
        micros.append((time.perf_counter() - start) * 1e6)
    print(statistics.median(micros), flush=True)
