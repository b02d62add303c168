"""Exports the models of the zoo that a folder lacks, and records what Python TensorFlow makes of each awkward input.

Usage: record.py FOLDER PART PARTS
It takes every PARTS-th model, from the one numbered PART, so that several processes can share the work.
"""

import os
import pathlib
import pickle
import shutil
import sys
import zlib

# TensorFlow turns oneDNN on for some processors. Its kernels drop NaNs, return uninitialised memory for an empty result
# and can end the process, so they are no reference.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import keras
import numpy as np
import tensorflow as tf

import awkward
from awkward import Tensors
from models import MODELS, Model
from outcomes import Case, Outcome, Recording, largest_of_row


def as_if_trained(model: keras.Model, random: np.random.Generator) -> None:
    """Keras starts biases at 0 and scales at 1, which would hide a rewrite that drops them."""
    for weight in model.weights:
        if weight.name in ("bias", "beta", "moving_mean", "alpha", "embeddings"):
            weight.assign(random.uniform(-0.6, 0.6, weight.shape))
        elif weight.name in ("gamma", "scale"):
            weight.assign(random.uniform(0.5, 1.5, weight.shape) * random.choice([1, 1, -1], weight.shape))
        elif weight.name == "moving_variance":
            weight.assign(random.uniform(0.2, 3, weight.shape))


def export(model: Model, version: pathlib.Path, random: np.random.Generator) -> None:
    keras.utils.set_random_seed(int(random.integers(1 << 30)))
    specs = model.inputs.items()
    inputs = [keras.Input(batch_shape=spec.shape, dtype=spec.dtype, name=name) for name, spec in specs]
    network = keras.Model(inputs, model.body(*inputs))
    as_if_trained(network, random)
    shutil.rmtree(version, ignore_errors=True)
    network.export(str(version), verbose=False, input_signature=[[tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in specs]])


def outcome(signature, inputs: Tensors) -> Outcome:
    specs = signature.structured_input_signature[1]
    try:
        outputs = signature(**{name: tf.constant(value, specs[name].dtype, value.shape) for name, value in inputs.items()})
    except tf.errors.OpError as error:
        return error.message.strip().split("\n\n")[-1]
    return {name: np.asarray(value.numpy(), value.dtype.as_numpy_dtype) for name, value in outputs.items()}


def unsteadiness(signature, inputs: Tensors, answer: Outcome, random: np.random.Generator) -> Tensors:
    def nudged(value: np.ndarray) -> np.ndarray:
        if value.dtype.kind != "f":
            return value
        return np.asarray(value * (1 + 2 * np.finfo(value.dtype).eps * random.standard_normal(value.shape)), value.dtype)

    if isinstance(answer, str):
        return {}
    moved = {name: np.zeros(value.shape) for name, value in answer.items() if value.dtype.kind == "f"}
    for _ in range(2):
        other = outcome(signature, {name: nudged(value) for name, value in inputs.items()})
        for name in [] if isinstance(other, str) else moved:
            with np.errstate(invalid="ignore"):
                moved[name] = np.maximum(moved[name], largest_of_row(np.asarray(other[name].astype(np.float64) - answer[name])))
    return moved


def record(name: str, model: Model, folder: pathlib.Path) -> Recording:
    random, version = np.random.default_rng(zlib.crc32(name.encode())), folder / "models" / name / "1"
    export(model, version, random)
    loaded = tf.saved_model.load(str(version))
    signature, cases = loaded.signatures["serving_default"], []
    for kind, inputs in awkward.calls(model.inputs, random):
        answer = outcome(signature, inputs)
        cases.append(Case(kind, inputs, answer, unsteadiness(signature, inputs, answer, random)))
    if sum(not isinstance(case.python, str) for case in cases) < len(cases) / 2:
        sys.exit(f"{name} refuses most inputs in Python, so it would test little: {cases[0].python}")
    return Recording(cases, model.independent_rows)


def main(folder: pathlib.Path, part: int, parts: int) -> None:
    tf.get_logger().setLevel("ERROR")
    (folder / "recordings").mkdir(parents=True, exist_ok=True)
    for name, model in list(MODELS.items())[part::parts]:
        file = folder / "recordings" / f"{name}.pickle"
        if not file.exists():
            file.write_bytes(pickle.dumps(record(name, model, folder)))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
