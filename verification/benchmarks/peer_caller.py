"""Calls a model as Callers.java does. Usage: peer_caller.py python|onnx FOLDER INPUT DIMENSION..."""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

side, folder, name, *row = sys.argv[1:]
if side == "onnx":
    import onnxruntime

    session = onnxruntime.InferenceSession(folder + "/model.onnx")

    def call(values):
        return session.run(None, {name: values})

else:
    import tensorflow as tf

    model = tf.saved_model.load(folder)
    function = model.signatures["serving_default"]

    def call(values):
        return [output.numpy() for output in function(**{name: tf.constant(values)}).values()]


def turn(values, seconds):
    micros, begin = [], time.perf_counter()
    while time.perf_counter() - begin < seconds:
        start = time.perf_counter()
        call(values)
        micros.append((time.perf_counter() - start) * 1e6)
    return micros


pool = ThreadPoolExecutor()
for line in sys.stdin:
    batch, callers = map(int, line.split())
    values = np.random.default_rng(1).random((batch, *map(int, row)), np.float32)
    if callers == 1:
        print(statistics.median(turn(values, 0.1)), flush=True)
    else:
        turns = pool.map(turn, [values] * callers, [0.4] * callers)
        print(1 / sum(1 / statistics.mean(micros) for micros in turns), flush=True)
