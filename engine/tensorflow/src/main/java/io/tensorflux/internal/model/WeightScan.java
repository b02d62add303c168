package io.tensorflux.internal.model;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.DType;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.InliningPass;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.support.ModelFaults;
import io.tensorflux.internal.support.NaNs;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.spi.SavedSignature;

/**
 * One look at the weights of a model that has just been restored. TensorFlow restores
 * whatever a checkpoint holds, even if the graph declares another shape.
 * <p>
 * It must come before the first call. Until then, reading a variable shares its memory,
 * but one that a call has gathered from is copied.
 */
final class WeightScan {

	private static final Set<String> READS = Set.of("Identity", "ReadVariableOp", "ResourceGather", "GatherV2");

	/** They hand a weight on to its layer in another type or shape. */
	private static final Set<String> CONVERSIONS = Set.of("Identity", "Cast", "Transpose", "Reshape", "ExpandDims",
			"Squeeze");

	private static final Set<String> ARITHMETIC = Set.of("Add", "AddV2", "Sub", "Mul", "RealDiv");

	/** The first length of each weight, which for an embedding is its number of rows. */
	private final List<Long> rowCounts = new ArrayList<>();

	private final Set<String> variablesWithNaN = new HashSet<>();

	private boolean hasConstantWithNaN;

	/** Throws if a variable has another shape than its graph says. Hold the runtime. */
	WeightScan(NativeSession session, ServingGraph graph) {
		GraphBody signatures = graph.allSignatures();
		new Program(signatures, graph.library).reachableNodes()
			.filter(node -> node.getOp().equals("Const"))
			.forEach(this::scanConstant);
		List<NodeDef> variables = signatures.nodes()
			.stream()
			.filter(node -> OpTrait.VARIABLE.matches(node) && DType.find(typeOf(node)).isPresent())
			.toList();
		if (!variables.isEmpty()) {
			scanVariables(session, variables);
		}
	}

	/** Throws if an answer of one of the model's signatures depends on a NaN weight. */
	void requireNoNaN(LoadedModel model) {
		if (this.variablesWithNaN.isEmpty() && !this.hasConstantWithNaN) {
			return;
		}
		for (SavedSignature signature : model.callable()) {
			Program program = InliningPass.apply(model.function(signature.name()).program()).map(GraphBody::pruned);
			Set<String> tested = testedForNaN(program.main());
			// A variable that calls write is state, where NaN may stand for "none yet".
			Stream<String> variables = program.main()
				.nodes()
				.stream()
				.filter(node -> this.variablesWithNaN.contains(node.getName()) && !tested.contains(node.getName()))
				.filter(node -> !model.writtenState()
					.contains(new ImportableProgram.State(ImportableProgram.Kind.VARIABLE, node, List.of(), true, true)
						.key()))
				.map(Attrs::sharedName);
			List<GraphBody> bodies = Stream.concat(Stream.of(program.main()), program.library().values().stream())
				.toList();
			boolean expectsNaN = bodies.stream()
				.flatMap(body -> body.nodes().stream())
				.anyMatch(WeightScan::testsForNaN);
			Stream<String> constants = bodies.stream().flatMap(body -> constantWeightsWithNaN(body, expectsNaN));
			Stream.concat(variables, constants).findFirst().ifPresent(weight -> {
				throw NaNs.refusal(weight, signature.name());
			});
		}
	}

	/**
	 * Tells whether a weight that had a row for each entry of a vocabulary is smaller
	 * now.
	 */
	boolean hasShrunkSince(WeightScan earlier, long earlierEntries) {
		return earlier.rowCounts.stream()
			.anyMatch(rows -> rows >= earlierEntries && countFrom(rows) < earlier.countFrom(rows));
	}

	private long countFrom(long leastRows) {
		return this.rowCounts.stream().filter(rows -> rows >= leastRows).count();
	}

	private void scanVariables(NativeSession session, List<NodeDef> variables) {
		String prefix = FunctionDefs.freshName("");
		GraphDef.Builder readers = GraphDef.newBuilder();
		variables.forEach(variable -> readers.addAllNode(readersOf(variable)));
		session.extend(readers.build(), prefix,
				variables.stream().collect(Collectors.toMap(NodeDef::getName, NodeDef::getName)));
		BiFunction<List<NodeDef>, List<String>, Iterator<Tensor>> fetch = (chosen,
				facts) -> EagerHandle.readAndClose(session.runOnce(List.of(), List.of(),
						chosen.stream()
							.flatMap(variable -> facts.stream().map(fact -> prefix + "/" + nameOf(variable, fact)))
							.toList(),
						List.of(), Duration.ZERO))
					.iterator();
		List<String> facts = List.of("shape", "norm");
		try {
			judge(variables, fetch.apply(variables, facts));
		}
		catch (TfException failure) {
			if (!ModelFaults.isModelsOwn(failure)) {
				throw failure;
			}
			// A variable that was never saved spoils only the signatures that read it.
			Iterator<Tensor> restored = fetch.apply(variables, List.of("restored"));
			List<NodeDef> readable = variables.stream().filter(variable -> restored.next().toBoolean()).toList();
			if (!readable.isEmpty()) {
				judge(readable, fetch.apply(readable, facts));
			}
		}
	}

	/**
	 * The sum of squares is NaN only if a value is, since infinities cannot cancel in it.
	 * It takes one pass and no memory.
	 */
	private static List<NodeDef> readersOf(NodeDef variable) {
		boolean resource = !OpTrait.REFERENCE_VARIABLE.matches(variable);
		DataType type = typeOf(variable);
		List<String> handle = List.of(variable.getName());
		List<String> value = List.of(nameOf(variable, "value"));
		return List.of(variable.toBuilder().removeAttr("_class").clearInput().build(),
				GraphBody.node(value.get(0), resource ? "ReadVariableOp" : "Identity",
						Attrs.map(resource ? "dtype" : "T", type), handle),
				GraphBody.node(nameOf(variable, "restored"), resource ? "VarIsInitializedOp" : "IsVariableInitialized",
						resource ? Map.of() : Attrs.map("dtype", type), handle),
				// Unlike Shape, this is not replaced by the shape that the graph
				// declares.
				resource ? GraphBody.node(nameOf(variable, "shape"), "VariableShape",
						Attrs.map("out_type", DataType.DT_INT64), handle)
						: GraphBody.node(nameOf(variable, "shape"), "Shape",
								Attrs.map("T", type, "out_type", DataType.DT_INT64), value),
				DType.find(type).orElseThrow().isFloating()
						? GraphBody.node(nameOf(variable, "norm"), "L2Loss", Attrs.map("T", type), value)
						: GraphBody.node(nameOf(variable, "norm"), "Const", Attrs.constant(Tensor.scalar(0f)),
								List.of("^" + value.get(0))));
	}

	private void judge(List<NodeDef> variables, Iterator<Tensor> facts) {
		for (NodeDef variable : variables) {
			Shape stored = Shape.of(facts.next().toLongArray());
			Shape declared = Shapes.fromProto(Attrs.get(variable, "shape").getShape());
			// TensorFlow itself checks the shape of a reference variable.
			if (!OpTrait.REFERENCE_VARIABLE.matches(variable) && !Shapes.covers(declared, stored)) {
				throw new TfException(StatusCode.FAILED_PRECONDITION,
						"Its variable '%s' has the shape %s in the folder variables, but %s in the graph."
							.formatted(Attrs.sharedName(variable), Shapes.text(stored), Shapes.text(declared)),
						"Take saved_model.pb and the variables from one export.");
			}
			if (Double.isNaN(facts.next().toDouble())) {
				this.variablesWithNaN.add(variable.getName());
			}
			if (stored.numDimensions() > 0) {
				this.rowCounts.add(stored.get(0));
			}
		}
	}

	private void scanConstant(NodeDef constant) {
		TensorProto value = Attrs.get(constant, "value").getTensor();
		if (value.getTensorShape().getDimCount() > 0
				&& DType.find(value.getDtype()).filter(DType::isFloating).isPresent()) {
			this.rowCounts.add(value.getTensorShape().getDim(0).getSize());
			this.hasConstantWithNaN = this.hasConstantWithNaN || holdsNaN(value);
		}
	}

	/** Returns the variables that a graph tests for NaN, which is then a mark in them. */
	private static Set<String> testedForNaN(GraphBody body) {
		Map<String, NodeDef> nodes = GraphBody.byName(body.nodes());
		Set<String> tested = new HashSet<>();
		for (NodeDef test : body.nodes()) {
			if (testsForNaN(test)) {
				NodeDef origin = GraphBody.find(nodes, test.getInput(0));
				while (READS.contains(origin.getOp())) {
					origin = GraphBody.find(nodes, origin.getInput(0));
				}
				tested.add(origin.getName());
			}
		}
		return tested;
	}

	private static boolean testsForNaN(NodeDef node) {
		return switch (node.getOp()) {
			case "IsNan", "IsFinite" -> true;
			case "Equal", "NotEqual" -> node.getInput(0).equals(node.getInput(1));
			default -> false;
		};
	}

	/**
	 * A constant NaN often marks what is missing. So it counts as a weight if a layer
	 * multiplies by it or adds it as its bias. In a graph that never tests for NaN, so do
	 * an embedding and a vector of scales or offsets.
	 */
	private static Stream<String> constantWeightsWithNaN(GraphBody body, boolean expectsNaN) {
		Map<String, NodeDef> nodes = GraphBody.byName(body.nodes());
		return body.nodes()
			.stream()
			.flatMap(user -> GraphBody.dataInputs(user)
				.stream()
				.map(input -> origin(nodes, input))
				.filter(node -> node.getOp().equals("Const"))
				.filter(constant -> {
					TensorProto value = Attrs.get(constant, "value").getTensor();
					return isWeightOf(user, value.getTensorShape().getDimCount(), expectsNaN) && holdsNaN(value);
				}))
			.map(NodeDef::getName);
	}

	private static boolean isWeightOf(NodeDef user, int rank, boolean expectsNaN) {
		return OpTrait.PRODUCT.matches(user) || OpTrait.BATCH_NORM.matches(user) || user.getOp().equals("BiasAdd")
				|| (!expectsNaN && (user.getOp().startsWith("Gather") ? rank > 1
						: rank > 0 && ARITHMETIC.contains(user.getOp())));
	}

	private static NodeDef origin(Map<String, NodeDef> nodes, String tensor) {
		NodeDef node = GraphBody.find(nodes, tensor);
		while (CONVERSIONS.contains(node.getOp())) {
			node = GraphBody.find(nodes, node.getInput(0));
		}
		return node;
	}

	/** Reads the values where they lie, in either of the forms that a graph has. */
	private static boolean holdsNaN(TensorProto value) {
		DType type = DType.find(value.getDtype()).orElse(DType.BOOL);
		return NaNs.in(value.getTensorContent().asReadOnlyByteBuffer(), type)
				|| value.getFloatValList().contains(Float.NaN) || value.getDoubleValList().contains(Double.NaN)
				|| value.getHalfValList().stream().anyMatch(bits -> NaNs.isHalf(bits, type));
	}

	private static DataType typeOf(NodeDef variable) {
		return Attrs.get(variable, "dtype").getType();
	}

	private static String nameOf(NodeDef variable, String fact) {
		return variable.getName() + "/tensorflux_" + fact;
	}

}
