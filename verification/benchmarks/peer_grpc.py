"""Serves fashion_mlp's Predict with grpcio, with a process for each core on one port. Usage: peer_grpc.py PORT"""

import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor


def message_classes():
    """Declares the two messages, with the map of tensors as the list of entries that it is on the wire."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="peer.proto", syntax="proto3", dependency=["tensorflow/core/framework/tensor.proto"])
    entry = file.message_type.add(name="Entry")
    entry.field.add(name="key", number=1, type="TYPE_STRING")
    entry.field.add(name="value", number=2, type_name=".tensorflow.TensorProto")
    for name, number in (("Request", 2), ("Response", 1)):
        file.message_type.add(name=name).field.add(name="tensors", number=number, type_name=".Entry", label="LABEL_REPEATED")
    pool = descriptor_pool.Default()
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in ("Request", "Response")]


def serve(port: str) -> None:
    import grpc
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    model = tf.saved_model.load("testdata/models/fashion_mlp/1")
    request_class, response_class = message_classes()

    def predict(request, _):
        scores = model.signatures["serving_default"](pixels=tf.constant(tf.make_ndarray(request.tensors[0].value)))["output_0"]
        return response_class(tensors=[{"key": "output_0", "value": tf.make_tensor_proto(scores.numpy())}])

    handler = grpc.unary_unary_rpc_method_handler(predict, request_class.FromString, response_class.SerializeToString)
    server = grpc.server(ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler("tensorflow.serving.PredictionService", {"Predict": handler})])
    server.add_insecure_port("127.0.0.1:" + port)
    server.start()
    server.wait_for_termination()


if __name__ == "__main__":
    for _ in os.sched_getaffinity(0):
        multiprocessing.Process(target=serve, args=sys.argv[1:]).start()
