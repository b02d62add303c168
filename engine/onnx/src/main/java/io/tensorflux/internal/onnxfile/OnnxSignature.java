package io.tensorflux.internal.onnxfile;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.StatusCode;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxNode;
import io.tensorflux.internal.onnx.proto.OnnxValueInfo;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.spi.RowProof;

/**
 * The inputs and outputs of an ONNX graph. They are sorted by name as a SavedModel's are,
 * so that either may succeed the other.
 *
 * @param graph the graph with just those inputs and outputs, in that order
 */
record OnnxSignature(OnnxGraph graph, FunctionSignature declared) {

	/** The Java API makes tensors of these types only as their signed counterparts. */
	private static final Map<DType, DType> SIGNED = Map.of(DType.UINT16, DType.INT16, DType.UINT32, DType.INT32,
			DType.UINT64, DType.INT64);

	static OnnxSignature of(OnnxGraph saved) {
		OnnxGraph graph = withoutZipMaps(saved);
		// Older exporters list the weights as inputs too.
		Set<String> weights = new HashSet<>();
		graph.getInitializerList().forEach(weight -> weights.add(weight.getName()));
		graph.getSparseInitializerList().forEach(weight -> weights.add(weight.getValues().getName()));
		List<OnnxValueInfo> inputs = sorted(
				graph.getInputList().stream().filter(input -> !weights.contains(input.getName())));
		List<OnnxValueInfo> outputs = sorted(graph.getOutputList().stream());
		if (outputs.isEmpty()) {
			throw new TfException(StatusCode.INVALID_ARGUMENT, "Its graph has no outputs.", "Export it again.");
		}
		return new OnnxSignature(
				graph.toBuilder().clearInput().addAllInput(inputs).clearOutput().addAllOutput(outputs).build(),
				new FunctionSignature(inputs.stream().map(input -> spec("input", input)).toList(),
						outputs.stream().map(output -> spec("output", output)).toList()));
	}

	/**
	 * Adds what a proof found out about the outputs. Exporters often leave their shapes
	 * out, or keep the batch size of the example that they were given.
	 */
	FunctionSignature refined(RowProof proof) {
		List<TensorSpec> outputs = new ArrayList<>(this.declared.outputs());
		for (int i = 0; i < proof.outputs().size(); i++) {
			TensorSpec output = outputs.get(i);
			Shape found = proof.outputs().get(i);
			boolean isStale = output.shape().numDimensions() != found.numDimensions() || output.shape().get(0) >= 0;
			outputs.set(i, new TensorSpec(output.name(), output.type(),
					isStale ? found : Shapes.merge(output.shape(), found)));
		}
		return new FunctionSignature(this.declared.inputs(), outputs);
	}

	/**
	 * Gives an edited copy of the graph the inputs and outputs that ONNX Runtime is
	 * called with. They have plain names of our own. The shapes that the exporter noted
	 * further on are dropped, since ONNX Runtime would trust them even where they are
	 * stale.
	 */
	static OnnxGraph forRuntime(OnnxGraph graph) {
		OnnxGraph.Builder result = OnnxMessages
			.replace(graph, OnnxGraph.class, any -> any.toBuilder().clearValueInfo().build())
			.toBuilder()
			.clearInput()
			.clearOutput()
			.clearNode();
		for (OnnxValueInfo input : graph.getInputList()) {
			DType type = Objects.requireNonNull(OnnxMessages.type(input));
			OnnxValueInfo.Builder fed = input.toBuilder().setName("tensorflux_input_" + result.getInputCount());
			OnnxNode.Builder node = result.addNodeBuilder()
				.setOpType("Identity")
				.addInput(fed.getName())
				.addOutput(input.getName());
			OnnxValueInfo.TensorType.Builder tensor = fed.getTypeBuilder().getTensorTypeBuilder();
			if (SIGNED.containsKey(type)) {
				tensor.setElemType(OnnxMessages.number(SIGNED.get(type)));
				node.setOpType("Cast").addAttribute(OnnxMessages.integerAttribute("to", OnnxMessages.number(type)));
			}
			if (tensor.hasShape()) {
				tensor.getShapeBuilder()
					.getDimBuilderList()
					.stream()
					.filter(dim -> dim.getDimValue() < 0)
					.forEach(OnnxValueInfo.Dim.Builder::clearDimValue);
			}
			result.addInput(fed);
		}
		result.addAllNode(graph.getNodeList());
		for (OnnxValueInfo output : graph.getOutputList()) {
			OnnxValueInfo.Builder fetched = output.toBuilder().setName("tensorflux_output_" + result.getOutputCount());
			fetched.getTypeBuilder().getTensorTypeBuilder().clearShape();
			result.addOutput(fetched)
				.addNodeBuilder()
				.setOpType("Identity")
				.addInput(output.getName())
				.addOutput(fetched.getName());
		}
		return result.build();
	}

	/**
	 * scikit-learn's converter ends a classifier with an op that turns each row of
	 * probabilities into a map. No tensor holds maps, so the rows are given as they are.
	 */
	private static OnnxGraph withoutZipMaps(OnnxGraph graph) {
		OnnxGraph.Builder result = graph.toBuilder();
		Set<String> maps = new HashSet<>();
		for (OnnxNode.Builder node : result.getNodeBuilderList()) {
			if (node.getOpType().equals("ZipMap")
					|| (node.getOpType().equals("Identity") && node.getInputList().stream().anyMatch(maps::contains))) {
				maps.addAll(node.setOpType("Identity").clearDomain().clearAttribute().getOutputList());
			}
		}
		result.getOutputBuilderList()
			.stream()
			.filter(output -> maps.contains(output.getName()))
			.forEach(output -> output.clearType()
				.getTypeBuilder()
				.getTensorTypeBuilder()
				.setElemType(OnnxMessages.number(DType.FLOAT32)));
		return result.build();
	}

	private static List<OnnxValueInfo> sorted(Stream<OnnxValueInfo> values) {
		return List.copyOf(values
			.collect(Collectors.toMap(OnnxValueInfo::getName, value -> value, (first, again) -> first, TreeMap::new))
			.values());
	}

	private static TensorSpec spec(String role, OnnxValueInfo value) {
		DType type = OnnxMessages.type(value);
		if (type == null) {
			throw new TfException(StatusCode.UNIMPLEMENTED,
					"Its %s '%s' %s.".formatted(role, value.getName(),
							value.getType().hasTensorType()
									? "has ONNX's element type " + value.getType().getTensorType().getElemType()
											+ ", which no tensor holds"
									: "is a sequence, a map or something else that is no tensor"),
					"Export it with plain tensors of numbers, booleans or strings as its inputs and outputs.");
		}
		return new TensorSpec(value.getName(), type, OnnxMessages.shape(value));
	}

}
