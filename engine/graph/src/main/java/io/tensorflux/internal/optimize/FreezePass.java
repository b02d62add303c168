package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.support.Shapes;

/**
 * Turns a program that changes no state into a {@link WorkingGraph}. Reads of weights
 * become constants, small constant expressions are computed, and ops that only pass a
 * value on are left out. Assertions still run.
 */
final class FreezePass {

	private final WorkingGraph graph;

	private final ShapeInference shapes;

	/** The tensor that replaces each output of an op that is left out. */
	private final Map<String, String> standIns = new HashMap<>();

	/** What to wait for in place of each op that is left out. */
	private final Map<String, Set<String>> waits = new HashMap<>();

	/** The weight behind each variable's handle. */
	private final Map<String, StoredWeight> variables = new HashMap<>();

	private final Map<String, String> frozen = new HashMap<>();

	private final DecidingArithmetic deciding;

	private FreezePass(Program program, ShapeInference shapes, WeightCopies weights) {
		this.graph = new WorkingGraph(program, weights);
		this.shapes = shapes;
		this.deciding = new DecidingArithmetic(program.main().inRunningOrder(), OpCatalog::outputTypes);
	}

	/** Freezes a program whose last inputs stand for the resources. */
	static WorkingGraph apply(Program program, List<? extends CapturedState> resources, WeightCopies weights) {
		try (ShapeInference shapes = new ShapeInference()) {
			return new FreezePass(program, shapes, weights).freeze(program.main(), resources);
		}
	}

	private WorkingGraph freeze(GraphBody body, List<? extends CapturedState> resources) {
		Map<String, NodeDef> nodes = GraphBody.byName(body.nodes());
		int argumentCount = body.inputs().size() - resources.size();
		for (int i = 0; i < body.inputs().size(); i++) {
			addInput(GraphBody.find(nodes, body.inputs().get(i)),
					(i < argumentCount) ? null : resources.get(i - argumentCount));
		}
		Set<String> inputs = Set.copyOf(body.inputs());
		body.inRunningOrder().stream().filter(node -> !inputs.contains(node.getName())).forEach(node -> {
			add(node);
			checkRecordedShapes(node);
		});
		for (String output : body.outputs()) {
			// Each output gets an op of its own, so that the passes see it as a reader.
			this.graph.outputs.add(this.graph.add("output", "Identity", Attrs.map("T", GraphBody.typeOf(nodes, output)),
					this.graph.shape(resolve(output)), resolve(output)));
		}
		this.graph.targets.addAll(awaited(body.targets()));
		this.graph.prune();
		return this.graph;
	}

	private void addInput(NodeDef placeholder, @Nullable CapturedState resource) {
		DataType type = placeholder.getAttrOrThrow("dtype").getType();
		String tensor = WorkingGraph.output(placeholder);
		this.waits.put(placeholder.getName(), Set.of());
		if (resource instanceof StoredWeight weight && type != DataType.DT_RESOURCE) {
			this.graph.count(Rewrite.FROZEN_VARIABLE);
			this.standIns.put(tensor, constant(placeholder.getName(), frozenValue(placeholder.getName(), weight)));
			return;
		}
		Shape shape = GraphBody.shape(placeholder, 0);
		this.shapes.declare(tensor, type, shape);
		this.graph.put(placeholder, List.of(shape));
		if (resource == null) {
			this.graph.inputs.add(placeholder.getName());
			return;
		}
		this.graph.resources.put(placeholder.getName(), resource);
		if (resource instanceof StoredWeight weight) {
			this.variables.put(tensor, weight);
		}
	}

	private void add(NodeDef original) {
		List<String> inputs = GraphBody.dataInputs(original).stream().map(this::resolve).toList();
		Set<String> controls = awaited(GraphBody.controlInputs(original).stream().map(GraphBody::producer).toList());
		String name = original.getName();
		NodeDef node = original.toBuilder().clearInput().addAllInput(inputs).removeAttr(GraphBody.SHAPES).build();
		if (node.getOp().equals("NoOp")) {
			this.waits.put(name, controls);
			return;
		}
		if (controls.isEmpty() && passesOn(node)) {
			List<String> passed = node.getOp().equals("IdentityN") ? inputs : inputs.subList(0, 1);
			IntStream.range(0, passed.size()).forEach(i -> this.standIns.put(name + ":" + i, passed.get(i)));
			this.waits.put(name, awaited(inputs.stream().map(GraphBody::producer).toList()));
			return;
		}
		if (node.getOp().equals("ResourceGather") && this.variables.containsKey(inputs.get(0))
				&& Attrs.get(node, "batch_dims").getI() == 0) {
			node = GraphBody.node(name, "GatherV2",
					Attrs.map("Tparams", node.getAttrOrThrow("dtype"), "Tindices", node.getAttrOrThrow("Tindices"),
							"Taxis", DataType.DT_INT32),
					List.of(valueOf(inputs.get(0)), inputs.get(1),
							constant(name + "/axis", FrozenValue.of(Tensor.scalar(0)))));
		}
		List<Shape> outputs = this.shapes.infer(node);
		Optional<String> value = asConstant(node, outputs);
		if (value.isPresent()) {
			this.standIns.put(name + ":0", value.get());
			this.waits.put(name, controls);
			this.graph.targets.addAll(controls);
			return;
		}
		this.graph.put(node.toBuilder().addAllInput(controls.stream().map(control -> "^" + control).toList()).build(),
				outputs);
	}

	/**
	 * The saved graph records shapes that cannot be inferred, such as those after a loop.
	 * Nothing makes them true, so an op checks each one that the passes may rely on.
	 */
	private void checkRecordedShapes(NodeDef original) {
		List<DataType> types = OpCatalog.outputTypes(original);
		for (int i = 0; i < types.size(); i++) {
			String tensor = resolve(original.getName() + ":" + i);
			Shape inferred = this.graph.shape(tensor);
			long[] recorded = GraphBody.shape(original, i).asArray();
			if (recorded == null || DType.find(types.get(i)).isEmpty() || this.graph.constant(tensor).isPresent()) {
				continue;
			}
			if (recorded.length > 1) {
				// A model often takes any number of rows, whatever it has recorded.
				recorded[0] = -1;
			}
			if (inferred.isCompatibleWith(Shape.of(recorded)) && !Shapes.covers(Shape.of(recorded), inferred)) {
				NodeDef check = GraphBody.node(this.graph.freeName(original.getName() + "/shaped"), "EnsureShape",
						Attrs.map("T", types.get(i), "shape", Shape.of(recorded)), List.of(tensor));
				this.graph.put(check, this.shapes.infer(check));
				this.standIns.put(original.getName() + ":" + i, WorkingGraph.output(check));
			}
		}
	}

	private boolean passesOn(NodeDef node) {
		Predicate<Tensor> keepsOrder = order -> order.size() == this.graph.shape(node.getInput(0)).numDimensions()
				&& Arrays.equals(order.cast(DType.INT64).toLongArray(), LongStream.range(0, order.size()).toArray());
		return OpTrait.PASSES_ON.matches(node)
				|| (node.getOp().equals("Cast") && node.getAttrOrThrow("SrcT").equals(node.getAttrOrThrow("DstT")))
				|| (node.getOp().equals("Transpose")
						&& this.graph.literal(node.getInput(1)).filter(keepsOrder).isPresent());
	}

	/** Returns the constant that an op always gives, unless that takes a large copy. */
	private Optional<String> asConstant(NodeDef node, List<Shape> outputs) {
		List<DataType> types = OpCatalog.outputTypes(node);
		if (node.getOp().equals("ReadVariableOp") && this.variables.containsKey(node.getInput(0))) {
			return Optional.of(valueOf(node.getInput(0)));
		}
		if (types.size() != 1 || DType.find(types.get(0)).filter(type -> type != DType.STRING).isEmpty()
				|| outputs.get(0).hasUnknownDimension()) {
			return Optional.empty();
		}
		if (node.getOp().equals("Const")) {
			// A large constant that is stored as one repeated value stays as it is.
			boolean spelledOut = outputs.get(0).size() <= Math.max(FrozenValue.LITERAL_VECTOR_SIZE,
					node.getSerializedSize());
			return spelledOut ? Optional.of(constant(node.getName(), FrozenValue.of(Attrs.valueOf(node))))
					: Optional.empty();
		}
		if (node.getOp().equals("Reshape") && this.graph.literal(node.getInput(1)).isPresent()) {
			return this.graph.constant(node.getInput(0))
				.map(source -> constant(node.getName(), this.graph.weights.reshaped(source, outputs.get(0).asArray())));
		}
		List<Tensor> inputs = this.graph.literals(node);
		if (inputs.isEmpty() || inputs.size() < node.getInputCount()
				|| outputs.get(0).size() > FrozenValue.LITERAL_VECTOR_SIZE
				|| OpCatalog.definition(node.getOp()).getIsStateful()) {
			return Optional.empty();
		}
		this.graph.count(Rewrite.FOLDED_CONSTANT);
		return Optional.of(constant(node.getName(), FrozenValue.of(this.graph.weights.evaluate(node, inputs))));
	}

	private String valueOf(String handle) {
		return this.frozen.computeIfAbsent(handle, key -> {
			this.graph.count(Rewrite.FROZEN_VARIABLE);
			return constant(GraphBody.producer(handle),
					frozenValue(GraphBody.producer(handle), Objects.requireNonNull(this.variables.get(handle))));
		});
	}

	private FrozenValue frozenValue(String placeholder, StoredWeight weight) {
		return (weight.type() == DataType.DT_FLOAT && this.deciding.isFedBy(placeholder)) ? FrozenValue.inPlace(weight)
				: FrozenValue.of(weight);
	}

	private String constant(String name, FrozenValue value) {
		String tensor = this.graph.add(name + "/value", value);
		this.shapes.declare(tensor, value);
		this.waits.put(GraphBody.producer(tensor), Set.of());
		return tensor;
	}

	private String resolve(String tensor) {
		return this.standIns.getOrDefault(GraphBody.canonical(tensor), GraphBody.canonical(tensor));
	}

	private Set<String> awaited(List<String> ops) {
		return ops.stream()
			.flatMap(op -> this.waits.getOrDefault(op, Set.of(op)).stream())
			.collect(Collectors.toCollection(LinkedHashSet::new));
	}

}
