package io.tensorflux.internal.importing;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.DType;
import io.tensorflux.OperandList;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Effect;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.model.ImportableSignature;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.BodyInput;
import io.tensorflux.internal.trace.CompoundOp;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.spi.FunctionId;

/**
 * Records the ops of a program in a trace or an eager scope. Branches and loops become
 * the recorder's own, so that gradients pass through them.
 * <p>
 * Where the program expects a variable, it may be given a plain value, which is then a
 * constant to it. An op with functions that is no branch or loop is recorded with those
 * functions as they are. It runs, but has no gradient.
 */
public final class Importer {

	private final Ops tf;

	private final Program program;

	private final String prefix;

	private final Map<String, NodeDef> nodes;

	private final Map<String, List<Output<?>>> values = new HashMap<>();

	/**
	 * The recorded ops that have an effect or wait for one. Control inputs from any other
	 * op are dropped.
	 */
	private final Map<String, RecordedOp> effects = new HashMap<>();

	private Importer(Ops tf, Program program, String prefix, GraphBody body) {
		this.tf = tf;
		this.program = program;
		this.prefix = prefix;
		this.nodes = GraphBody.byName(body.nodes());
	}

	/** Records a signature of a model, applied to operands by name. */
	public static OperandList apply(Ops tf, ImportableSignature signature,
			Map<String, ? extends Operand<?>> arguments) {
		if (!arguments.keySet().equals(signature.inputs().stream().map(TensorSpec::name).collect(Collectors.toSet()))) {
			throw SourceLines.mistake("The %s takes %s, but was given %s at {line}.".formatted(signature.id(),
					signature.inputs(), new TreeSet<>(arguments.keySet())), "Pass an operand for each input.");
		}
		return applyInOrder(tf, signature,
				signature.inputs().stream().<Operand<?>>map(input -> arguments.get(input.name())).toList());
	}

	/** Records a program whose calls are inlined, with one operand for each input. */
	public static OperandList applyInOrder(Ops tf, ImportableSignature signature, List<Operand<?>> arguments) {
		FunctionId id = signature.id();
		List<Output<?>> operands = new ArrayList<>();
		OutputList.outputs(arguments)
			.forEach(given -> operands.add(checked(tf, id, signature.inputs().get(operands.size()), given)));
		signature.resources().forEach(resource -> operands.add(Recorder.of(tf).resource(resource)));
		// TF Java takes fewer characters in the name of a scope than TensorFlow does.
		Ops scoped = tf
			.withSubScope(GraphBody.validName(Objects.requireNonNullElse(id.model(), id.function())).replace('/', '_'));
		String prefix = scoped.scope().makeOpName("x").replaceFirst("x$", "");
		return new OutputList(signature.outputs(), Recorder.copies(scoped,
				run(scoped, signature.program(), prefix, signature.program().main(), operands)));
	}

	/**
	 * Returns the argument, checked against the declared shape while tracing or else in
	 * each run.
	 */
	private static Output<?> checked(Ops tf, FunctionId function, TensorSpec input, Output<?> argument) {
		Shape shape = RecordedOp.shapeOf(argument);
		if (DType.find(argument.dataType()).orElse(null) != input.type() || !input.shape().isCompatibleWith(shape)) {
			throw SourceLines.mistake(
					"The %s expects %s, but was given %s at {line}.".formatted(function, input,
							RecordedOp.describe(argument)),
					(shape.numDimensions() + 1 == input.shape().numDimensions())
							? "One row needs a batch axis too: add it with tf.expandDims."
							: "Cast or reshape the operand.");
		}
		return Shapes.covers(input.shape(), shape) ? argument
				: OpRequest.of(tf, "EnsureShape", argument).attr("shape", input.shape()).first();
	}

	/** Records the program's main body, or a function such as the body of a loop. */
	static List<Output<?>> run(Ops tf, Program program, String prefix, GraphBody body, List<Output<?>> arguments) {
		Importer importer = new Importer(tf, program, prefix, body);
		if (body.hasOldControlFlow()) {
			return importer.callWhole(body, arguments);
		}
		IntStream.range(0, arguments.size())
			.forEach(i -> importer.values.put(body.inputs().get(i), List.of(arguments.get(i))));
		body.inRunningOrder()
			.stream()
			.filter(node -> !importer.values.containsKey(node.getName()))
			.forEachOrdered(importer::add);
		return body.outputs().stream().<Output<?>>map(importer::value).toList();
	}

	private Output<?> value(String tensor) {
		Port port = Port.parse(tensor);
		return Objects.requireNonNull(this.values.get(port.op()), tensor).get(port.index());
	}

	private void add(NodeDef node) {
		List<Output<?>> inputs = GraphBody.dataInputs(node).stream().<Output<?>>map(this::value).toList();
		List<Output<?>> outputs = switch (node.getOp()) {
			case "NoOp" -> awaited(node).isEmpty() ? List.of() : record(node, inputs);
			case "Identity", "PlaceholderWithDefault" -> passOn(node, inputs.get(0));
			case "IdentityN" -> withoutCustomGradient(node, inputs);
			case "VariableShape" -> variableShape(node, inputs.get(0));
			default -> (OpTrait.BRANCH.matches(node) || OpTrait.LOOP.matches(node)) ? controlFlow(node, inputs)
					: readingConstants(node, inputs);
		};
		this.values.put(node.getName(),
				IntStream.range(0, outputs.size())
					.<Output<?>>mapToObj(i -> withRecordedShape(outputs.get(i), GraphBody.shape(node, i), node, i))
					.toList());
	}

	private List<Output<?>> variableShape(NodeDef node, Output<?> variable) {
		Shape shape = BodyInput.contentShape(variable);
		DType type = DType.find(OpCatalog.outputTypes(node).get(0)).orElseThrow();
		return shape.hasUnknownDimension() ? record(node, List.of(variable))
				: List.of(Recorder.constant(this.tf, Tensor.of(shape.asArray()).cast(type)));
	}

	/** Records an op, or its plain form if a constant stands for its variable. */
	private List<Output<?>> readingConstants(NodeDef node, List<Output<?>> inputs) {
		if (inputs.isEmpty() || inputs.get(0).dataType() == DataType.DT_RESOURCE) {
			return record(node, inputs);
		}
		String name = this.prefix + node.getName();
		int batchDims = (int) Attrs.get(node, "batch_dims").getI();
		return switch (node.getOp()) {
			case "ReadVariableOp" -> inputs;
			case "ResourceGather" -> List.of(OpRequest.named(this.tf, "GatherV2", name)
				.inputs(inputs.get(0), inputs.get(1), this.tf.constant(batchDims))
				.attr("batch_dims", batchDims)
				.first());
			case "ResourceGatherNd" ->
				List.of(OpRequest.named(this.tf, "GatherNd", name).inputs(inputs.get(0), inputs.get(1)).first());
			case "VarIsInitializedOp" -> List.of(this.tf.constant(true).asOutput());
			case "DisableCopyOnRead" -> List.of();
			default -> record(node, inputs);
		};
	}

	private List<Output<?>> passOn(NodeDef node, Output<?> input) {
		boolean isVariable = OpCatalog.outputTypes(node).get(0) == DataType.DT_RESOURCE;
		if (isVariable || awaited(node).isEmpty()) {
			return List.of(input);
		}
		return record(node.toBuilder().setOp("Identity").clearAttr().putAttr("T", Attrs.of(input.dataType())).build(),
				List.of(input));
	}

	/**
	 * An {@code IdentityN} marks a custom gradient, whose code stayed in Python. It may
	 * differ from the gradient of the forward ops, so no gradient may pass. The exception
	 * is SiLU, for which the two are known to be equal.
	 */
	private List<Output<?>> withoutCustomGradient(NodeDef node, List<Output<?>> inputs) {
		NodeDef result = producer(node.getInput(0));
		if (result.getOp().equals("Mul") && producer(result.getInput(1)).getOp().equals("Sigmoid") && inputs.size() > 1
				&& value(result.getInput(0)).equals(inputs.get(1))) {
			return inputs;
		}
		return inputs.stream()
			.<Output<?>>map(input -> (input.dataType() == DataType.DT_RESOURCE) ? input
					: OpRequest.named(this.tf, "PreventGradient", this.prefix + node.getName())
						.inputs(input)
						.attr("message", "the model has a custom gradient there, which only Python can run")
						.first())
			.toList();
	}

	private List<Output<?>> controlFlow(NodeDef node, List<Output<?>> inputs) {
		List<Output<?>> outputs = new ImportedControlFlow(this.program, this.prefix, node).record(this.tf, inputs);
		outputs.stream()
			.map(RecordedOp::of)
			.filter(op -> op instanceof CompoundOp && op.effect() == Effect.WRITES && !inputs.contains(op.output(0)))
			.findFirst()
			.ifPresent(op -> this.effects.put(node.getName(), op));
		return outputs;
	}

	/**
	 * The ops of TF 1's branches and loops work only together, in a function of their
	 * own.
	 */
	private List<Output<?>> callWhole(GraphBody body, List<Output<?>> arguments) {
		Function<String, DataType> type = tensor -> GraphBody.typeOf(this.nodes, tensor);
		NodeDef call = GraphBody.node(
				"call", "StatefulPartitionedCall", Attrs.map("f", Attrs.function("tensorflux_whole"), "Tin",
						body.inputs().stream().map(type).toList(), "Tout", body.outputs().stream().map(type).toList()),
				List.of());
		Map<String, GraphBody> library = new HashMap<>(this.program.library());
		library.put("tensorflux_whole", body);
		List<Output<?>> outputs = record(Program.of(call, library), arguments);
		return IntStream.range(0, outputs.size()).<Output<?>>mapToObj(i -> {
			Port port = Port.parse(body.outputs().get(i));
			return withRecordedShape(outputs.get(i), GraphBody.shape(producer(port.op()), port.index()), call, i);
		}).toList();
	}

	private List<Output<?>> record(NodeDef node, List<Output<?>> inputs) {
		return record(Program.of(node, this.program.library()), inputs);
	}

	/** Records the one op of a program. */
	private List<Output<?>> record(Program single, List<Output<?>> inputs) {
		Program renamed = single.withFreshNames();
		Recorder.of(this.tf).addFunctions(renamed.library());
		NodeDef node = renamed.main().nodes().get(0);
		OpDef definition = OpCatalog.definition(node.getOp());
		Map<String, AttrValue> attributes = OpCatalog.withDefaults(definition, node.getAttrMap());
		// Drop undeclared attributes, which are hints about the op's original graph.
		attributes.keySet()
			.removeIf(key -> !key.equals("_XlaMustCompile")
					&& definition.getAttrList().stream().noneMatch(known -> known.getName().equals(key)));
		OpRequest request = OpRequest.named(this.tf, node.getOp(), this.prefix + node.getName()).attrs(attributes);
		Iterator<Output<?>> next = inputs.iterator();
		for (OpDef.ArgDef argument : definition.getInputArgList()) {
			if (argument.getIsRef()) {
				throw SourceLines
					.mistake(
							"The model applied at {line} has the op %s, which needs a reference variable of TF 1."
								.formatted(node.getOp()),
							"Export it with resource variables, or call it with Tensors.");
			}
			request.list(OpCatalog.types(argument, attributes)
				.stream()
				.<Output<?>>map(type -> (type == DataType.DT_RESOURCE) ? asResource(next.next()) : next.next())
				.toList());
		}
		List<RecordedOp> awaited = awaited(node);
		awaited.forEach(request::addControlInput);
		RecordedOp recorded = request.build();
		if (recorded.effect() == Effect.WRITES || !awaited.isEmpty()) {
			this.effects.put(node.getName(), recorded);
		}
		return recorded.outputs();
	}

	/**
	 * Puts a constant into a variable, for an op that takes nothing else. The two share
	 * their memory.
	 */
	private Output<?> asResource(Output<?> value) {
		if (value.dataType() == DataType.DT_RESOURCE) {
			return value;
		}
		Output<?> variable = OpRequest.of(this.tf, "VarHandleOp")
			.attrs(Attrs.map("shared_name", GraphBody.ANONYMOUS, "dtype", value.dataType(), "shape",
					RecordedOp.shapeOf(value)))
			.first();
		OpRequest.of(this.tf, "AssignVariableOp", variable, value).build();
		return variable;
	}

	private List<RecordedOp> awaited(NodeDef node) {
		return GraphBody.controlInputs(node)
			.stream()
			.map(input -> this.effects.get(input.substring(1)))
			.filter(Objects::nonNull)
			.toList();
	}

	/**
	 * Python's shape inference often knew more than can be inferred from the ops alone.
	 */
	private Output<?> withRecordedShape(Output<?> value, Shape recorded, NodeDef node, int output) {
		DataType declared = OpCatalog.outputTypes(node).get(output);
		if (declared == DataType.DT_RESOURCE || declared == DataType.DT_VARIANT
				|| !recorded.isCompatibleWith(RecordedOp.shapeOf(value))) {
			return value;
		}
		return Recorder.of(this.tf).assume(this.tf, value, Shapes.merge(recorded, RecordedOp.shapeOf(value)));
	}

	private NodeDef producer(String tensor) {
		return GraphBody.find(this.nodes, tensor);
	}

}
