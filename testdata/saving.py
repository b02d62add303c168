"""Saves functions and TF 1 graphs as the first version of a model, for the other scripts here."""

import pathlib

import tensorflow as tf

v1 = tf.compat.v1


def floats(*inner):
    return tf.TensorSpec([None, *inner], tf.float32, "x")


def concrete(function, *specs):
    def named(*arguments):
        result = function(*arguments)
        return result if isinstance(result, dict) else {"y": result}

    return tf.function(named, autograph=False).get_concrete_function(*specs)


def save(target: pathlib.Path, signatures: dict, state=None) -> None:
    module = tf.Module()
    module.state = state
    tf.saved_model.save(module, str(target / "1"), signatures)


def save_v1(target: pathlib.Path, *meta_graphs) -> None:
    """Each MetaGraph is its tags, and a function that builds it and returns its signatures."""
    builder = v1.saved_model.Builder(str(target / "1"))
    for index, (tags, build) in enumerate(meta_graphs):
        with tf.Graph().as_default(), v1.Session() as session:
            signatures = {name: signature_v1(*tensors) for name, tensors in build().items()}
            if index == 0:
                builder.add_meta_graph_and_variables(session, tags, signatures)
            else:
                builder.add_meta_graph(tags, signatures)
    builder.save()


def signature_v1(inputs: dict, outputs: dict):
    def describe(tensors):
        return {name: v1.saved_model.build_tensor_info(tensor) for name, tensor in tensors.items()}

    return v1.saved_model.build_signature_def(describe(inputs), describe(outputs), "tensorflow/serving/predict")
