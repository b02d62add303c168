"""For each batch size on standard input, takes TrainingStep.java's steps and prints their mean microseconds.

Usage: training_step.py STEPS_IN_A_TURN
"""

import sys
import time

import numpy as np
import tensorflow as tf

steps_in_a_turn = int(sys.argv[1])
glorot = tf.keras.initializers.GlorotUniform(1)
weights = [tf.Variable(value) for value in (glorot((784, 256)), tf.zeros(256), glorot((256, 10)), tf.zeros(10))]
moments = [(tf.Variable(tf.zeros_like(w)), tf.Variable(tf.zeros_like(w))) for w in weights]
steps = tf.Variable(0.0)


@tf.function(input_signature=[tf.TensorSpec([None, 784]), tf.TensorSpec([None], tf.int64)])
def step(x, y):
    with tf.GradientTape() as tape:
        hidden = tf.nn.relu(tf.nn.bias_add(x @ weights[0], weights[1]))
        logits = tf.nn.bias_add(hidden @ weights[2], weights[3])
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits))
    count = steps.assign_add(1.0)
    # The fused op, as in Java. Keras's Adam, made of separate ops, is slower.
    for w, (m, v), gradient in zip(weights, moments, tape.gradient(loss, weights)):
        tf.raw_ops.ResourceApplyAdam(
            var=w.handle, m=m.handle, v=v.handle, beta1_power=0.9**count, beta2_power=0.999**count,
            lr=1e-5, beta1=0.9, beta2=0.999, epsilon=1e-7, grad=gradient, use_locking=True,
        )
    return loss


for batch in map(int, sys.stdin):
    images = tf.constant(np.random.default_rng(1).random((batch, 784), np.float32))
    labels = tf.constant(np.arange(batch) % 10)
    start = time.perf_counter()
    for _ in range(steps_in_a_turn):
        step(images, labels).numpy()
    print((time.perf_counter() - start) * 1e6 / steps_in_a_turn, flush=True)
