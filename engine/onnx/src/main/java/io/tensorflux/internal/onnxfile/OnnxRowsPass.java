package io.tensorflux.internal.onnxfile;

import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;

import io.tensorflux.TensorSpec;
import io.tensorflux.internal.onnx.proto.OnnxAttribute;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxModel;
import io.tensorflux.internal.onnx.proto.OnnxNode;
import io.tensorflux.internal.onnx.proto.OnnxOpset;
import io.tensorflux.internal.rows.NotProvenException;
import io.tensorflux.internal.rows.RowsPass;
import io.tensorflux.internal.rows.SizeFormula;
import io.tensorflux.spi.RowProof;

/**
 * Proves that row i of each output of an ONNX graph depends only on row i of each input.
 * As {@link RowsPass} does, it runs the graph on descriptions of tensors, and an op
 * without a rule ends the proof. A batch may fail where its rows alone would not, but
 * must never give another answer.
 */
final class OnnxRowsPass {

	private static final Pattern RANDOM = Pattern
		.compile("Random.*|Bernoulli|Multinomial|Sampling|BiasDropout|Bitmask.*Dropout");

	/** These may drop the part of a value in which rows were mixed. */
	private static final Pattern MAY_UNMIX = Pattern.compile("Shape|Size|CastLike|Slice|Split|Gather.*|Pad|If|Loop");

	/** The graph without its weights. */
	private final OnnxGraph graph;

	private final long opset;

	private final Optional<String> randomOp;

	private final RowProof declaredProof;

	OnnxRowsPass(OnnxModel model, OnnxSignature signature) {
		this.graph = OnnxMessages.replace(signature.graph(), OnnxConstant.class,
				constant -> (OnnxMessages.size(constant) <= OnnxMessages.MAX_SMALL_SIZE) ? constant
						: OnnxConstant.newBuilder()
							.setName(constant.getName())
							.setDataType(constant.getDataType())
							.addAllDims(constant.getDimsList())
							.build());
		this.opset = model.getOpsetImportList()
			.stream()
			.filter(used -> OnnxMessages.isStandard(used.getDomain()))
			.mapToLong(OnnxOpset::getVersion)
			.max()
			.orElse(Long.MAX_VALUE);
		Set<String> falseFlags = falseFlags(this.graph);
		this.randomOp = OnnxMessages.allNodes(this.graph)
			.filter(node -> RANDOM.matcher(node.getOpType()).matches()
					|| (node.getOpType().equals("Dropout") && !falseFlags.contains(OnnxMessages.input(node, 2))))
			.map(OnnxNode::getOpType)
			.findFirst();
		this.declaredProof = prove(signature.declared().inputs());
	}

	/** Returns the type of an op that draws random numbers, if any. */
	Optional<String> randomOp() {
		return this.randomOp;
	}

	RowProof declaredProof() {
		return this.declaredProof;
	}

	/** Judges the graph for inputs of those shapes, whose first axes are the rows. */
	RowProof prove(List<TensorSpec> inputs) {
		Map<String, OnnxValue> values = new HashMap<>();
		for (TensorSpec input : inputs) {
			if (input.shape().isUnknown()) {
				return RowProof.unknown("the rank of the input '" + input.name() + "' is open");
			}
			if (inputs.stream().allMatch(RowsPass::isShared)) {
				return RowProof.mixed("the input " + input + " has no batch axis"
						+ (input.shape().isScalar() ? "" : " of open length"));
			}
			List<SizeFormula> dims = Arrays.stream(input.shape().asArray()).mapToObj(SizeFormula::declared).toList();
			values.put(input.name(),
					OnnxValue.of(
							RowsPass.isShared(input) ? dims
									: Stream.concat(Stream.of(SizeFormula.ROWS), dims.stream().skip(1)).toList(),
							SizeFormula.ONE));
		}
		if (this.randomOp.isPresent()) {
			return RowProof.unknown("its op " + this.randomOp.get() + " draws random numbers");
		}
		if (inputs.isEmpty()) {
			return RowProof.mixed("it has no inputs");
		}
		List<OnnxValue> outputs = run(this.graph, values);
		return strongest(IntStream.range(0, outputs.size())
			.mapToObj(i -> whyNotRows(outputs.get(i), this.graph.getOutput(i).getName()))
			.flatMap(Optional::stream))
			.orElseGet(() -> new RowProof(RowProof.Outcome.PROVEN, RowsPass.reasonOfProof(inputs),
					outputs.stream().map(OnnxRowsPass::shape).toList(), Set.of()));
	}

	private List<OnnxValue> run(OnnxGraph body, Map<String, OnnxValue> values) {
		values.put("", OnnxValue.FIXED);
		body.getInitializerList().forEach(weight -> values.put(weight.getName(), OnnxValue.of(weight)));
		for (OnnxNode node : body.getNodeList()) {
			List<OnnxValue> inputs = node.getInputList().stream().map(name -> find(name, values)).toList();
			List<OnnxValue> results = List.of();
			OnnxValue others;
			try {
				Optional<RowProof> obstacle = strongest(
						inputs.stream().map(OnnxValue::obstacle).filter(Objects::nonNull));
				results = obstacle.isPresent() ? List.of() : step(node, inputs, values);
				others = obstacle.map(earlier -> passOn(earlier, node))
					.orElseGet(() -> blame(node, inputs, OnnxStep.notFollowed()));
			}
			catch (NotProvenException failure) {
				others = blame(node, inputs, failure);
			}
			for (int i = 0; i < node.getOutputCount(); i++) {
				if (!node.getOutput(i).isEmpty()) {
					values.put(node.getOutput(i), (i < results.size()) ? results.get(i) : others);
				}
			}
		}
		return body.getOutputList().stream().map(output -> find(output.getName(), values)).toList();
	}

	private List<OnnxValue> step(OnnxNode node, List<OnnxValue> inputs, Map<String, OnnxValue> values) {
		OnnxStep step = new OnnxStep(node, this.opset, inputs);
		if (OnnxMessages.op(node).equals("If")) {
			// PyTorch asks this way whether an axis that it should squeeze has the length
			// one.
			List<Long> condition = step.constants("", 0);
			OnnxStep.require(condition.size() == 1);
			OnnxAttribute branch = OnnxMessages.attribute(node, (condition.get(0) != 0) ? "then_branch" : "else_branch")
				.orElseThrow(OnnxStep::notFollowed);
			return run(branch.getG(), new HashMap<>(values));
		}
		List<OnnxValue> results = OnnxRowRules.INSTANCE.apply(step);
		step.check(results);
		return results;
	}

	/**
	 * Whatever an op makes of fixed values is fixed. A branch or loop may read others.
	 */
	private static OnnxValue blame(OnnxNode node, List<OnnxValue> inputs, NotProvenException failure) {
		if (inputs.stream().allMatch(OnnxValue::isFixed) && OnnxMessages.subgraphs(node).findAny().isEmpty()) {
			return OnnxValue.FIXED;
		}
		String reason = "its op " + OnnxMessages.describe(node) + " " + failure.getMessage();
		return OnnxValue.blocked(failure.mixesRows() ? RowProof.mixed(reason) : RowProof.unknown(reason));
	}

	/**
	 * The user cannot overrule that rows are mixed, so that verdict must stay certain.
	 */
	private static OnnxValue passOn(RowProof obstacle, OnnxNode node) {
		boolean isInDoubt = obstacle.outcome() == RowProof.Outcome.MIXED
				&& MAY_UNMIX.matcher(node.getOpType()).matches();
		return OnnxValue
			.blocked(isInDoubt ? RowProof.unknown(obstacle.reason() + ", which later ops may undo") : obstacle);
	}

	private static OnnxValue find(String name, Map<String, OnnxValue> values) {
		OnnxValue known = values.get(name);
		return (known != null) ? known
				: OnnxValue.blocked(RowProof.unknown("its value '" + name + "' is used before it is made"));
	}

	private static Optional<RowProof> strongest(Stream<RowProof> obstacles) {
		return obstacles.min(Comparator.comparing(RowProof::outcome));
	}

	private static Optional<RowProof> whyNotRows(OnnxValue output, String name) {
		List<SizeFormula> dims = output.dims();
		if (output.obstacle() != null || (dims != null && !dims.isEmpty() && dims.get(0).equals(SizeFormula.ROWS))) {
			return Optional.ofNullable(output.obstacle());
		}
		// With other lengths it may have, if an open one turns out to be one.
		boolean mayFit = dims != null && !dims.isEmpty() && dims.get(0).holdsRows() && !dims.get(0).symbols().isEmpty();
		String reason = "the output '" + name + "' does not have one row for each input row along its first axis";
		return Optional.of(mayFit ? RowProof.unknown(reason) : RowProof.mixed(reason));
	}

	private static Shape shape(OnnxValue output) {
		return Shape.of(Objects.requireNonNull(output.dims())
			.stream()
			.mapToLong(dim -> dim.isConstant() ? Math.max(-1, dim.factor()) : -1)
			.toArray());
	}

	/** Returns the names that may stand for "not training", among them the empty one. */
	private static Set<String> falseFlags(OnnxGraph graph) {
		Map<String, OnnxConstant> constants = new HashMap<>();
		graph.getInitializerList().forEach(weight -> constants.put(weight.getName(), weight));
		graph.getNodeList()
			.stream()
			.filter(node -> node.getOpType().equals("Constant"))
			.forEach(node -> node.getOutputList().forEach(name -> constants.put(name, OnnxMessages.value(node))));
		constants.values().removeIf(constant -> !List.of(0L).equals(OnnxMessages.smallIntegers(constant)));
		return Stream.concat(Stream.of(""), constants.keySet().stream()).collect(Collectors.toSet());
	}

}
