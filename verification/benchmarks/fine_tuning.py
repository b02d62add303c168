"""For each number on standard input, takes that many of FineTuningStep.java's steps and prints their mean microseconds.

Usage: fine_tuning.py VERSION_FOLDER BATCH
"""

import sys
import time

import tensorflow as tf

loaded = tf.saved_model.load(sys.argv[1])
model = loaded.signatures["serving_default"]
((name, spec),) = model.structured_input_signature[1].items()
weights = model.trainable_variables


@tf.function(input_signature=[spec])
def step(x):
    with tf.GradientTape() as tape:
        loss = tf.nn.l2_loss(*model(**{name: x}).values())
    for weight, gradient in zip(weights, tape.gradient(loss, weights)):
        tf.raw_ops.ResourceApplyGradientDescent(var=weight.handle, alpha=1e-4, delta=gradient, use_locking=True)
    return loss


batch = tf.random.uniform([int(sys.argv[2]), *spec.shape[1:]])
for line in sys.stdin:
    start = time.perf_counter()
    for _ in range(int(line)):
        step(batch).numpy()
    print((time.perf_counter() - start) * 1e6 / int(line), flush=True)
