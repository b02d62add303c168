package io.tensorflux.internal.graph;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.tensorflow.Graph;
import org.tensorflow.Operation;
import org.tensorflow.OperationBuilder;
import org.tensorflow.Output;
import org.tensorflow.TensorFlow;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.KernelDef;
import org.tensorflow.proto.OpDef;

/** Answers from TF Java's public API, so that these tests need no back end of ours. */
public final class TfJavaOpRegistry implements OpRegistry {

	static final Map<String, OpDef> OPS = TensorFlow.registeredOpList()
		.getOpList()
		.stream()
		.collect(Collectors.toMap(OpDef::getName, definition -> definition));

	@Override
	public OpDef find(String type) {
		return OPS.get(type);
	}

	/** TF Java lists no kernels, so every op has one for the CPU, except cuDNN's. */
	@Override
	public List<KernelDef> kernels(String type) {
		return List.of(KernelDef.newBuilder().setDeviceType(type.startsWith("Cudnn") ? "GPU" : "CPU").build());
	}

	@Override
	public ShapeChecker newShapeChecker() {
		Graph graph = new Graph();
		return new ShapeChecker() {

			@Override
			public List<Shape> add(String name, OpDef definition, List<List<Port>> inputs,
					Map<String, AttrValue> attributes) {
				OperationBuilder builder = graph.opBuilder(definition.getName(), name, graph.baseScope());
				for (int i = 0; i < inputs.size(); i++) {
					Output<?>[] tensors = inputs.get(i)
						.stream()
						.map(port -> graph.operation(port.op()).output(port.index()))
						.toArray(Output<?>[]::new);
					OpDef.ArgDef argument = definition.getInputArg(i);
					if (argument.getNumberAttr().isEmpty() && argument.getTypeListAttr().isEmpty()) {
						builder.addInput(tensors[0]);
					}
					else {
						builder.addInputList(tensors);
					}
				}
				attributes.forEach(builder::setAttr);
				Operation added = builder.build();
				return IntStream.range(0, added.numOutputs()).mapToObj(i -> added.output(i).shape()).toList();
			}

			@Override
			public void close() {
				graph.close();
			}

		};
	}

}
