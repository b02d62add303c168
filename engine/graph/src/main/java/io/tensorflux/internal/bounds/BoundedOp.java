package io.tensorflux.internal.bounds;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpCatalog;

/** An op that has a {@link BoundRule}, ready to be checked from any thread. */
public final class BoundedOp {

	/** A string takes a cell of this size, beside what does not fit into it. */
	public static final int STRING_CELL = 24;

	final NodeDef node;

	final BoundRule rule;

	final long limit;

	/** The type of each input, with lists spelled out. */
	final List<DataType> types = new ArrayList<>();

	/** The first input of each argument, and the one after its last. */
	final Map<String, int[]> arguments = new HashMap<>();

	/** The inputs that are references to variables of TensorFlow 1. */
	final BitSet references = new BitSet();

	final DataType resultType;

	private final Map<String, AttrValue> attributes;

	private BoundedOp(NodeDef node, BoundRule rule, long limit) {
		this.node = node;
		this.rule = rule;
		this.limit = limit;
		OpDef definition = OpCatalog.definition(node.getOp());
		this.attributes = OpCatalog.withDefaults(definition, node.getAttrMap());
		for (OpDef.ArgDef argument : definition.getInputArgList()) {
			int first = this.types.size();
			this.types.addAll(OpCatalog.types(argument, this.attributes));
			this.arguments.put(argument.getName(), new int[] { first, this.types.size() });
			this.references.set(first, this.types.size(), argument.getIsRef());
		}
		this.resultType = OpCatalog.outputTypes(definition, this.attributes)
			.stream()
			.findFirst()
			.orElse(DataType.DT_FLOAT);
	}

	public static boolean hasRule(String type) {
		return BoundRule.find(type) != null;
	}

	/** In eager code, no caller but the author chooses the size of a buffer. */
	public static boolean isCheckedEagerly(String type) {
		BoundRule rule = BoundRule.find(type);
		return rule != null && rule.kind() != BoundRule.Kind.BUFFERS;
	}

	/** Takes an op that {@linkplain #hasRule has a rule}, and the limit in bytes. */
	public static BoundedOp of(NodeDef node, long limit) {
		return new BoundedOp(node, Objects.requireNonNull(BoundRule.find(node.getOp())), limit);
	}

	public List<DataType> inputTypes() {
		return this.types;
	}

	/**
	 * Returns an op, without a name or an input, that gives the lengths of an input. That
	 * is the only way to learn about a variable or a tensor list.
	 */
	public NodeDef measureOf(int input) {
		DataType type = this.types.get(input);
		return switch (type) {
			case DT_RESOURCE ->
				GraphBody.node("", "VariableShape", Attrs.map("out_type", DataType.DT_INT64), List.of());
			case DT_VARIANT -> GraphBody.node("", "TensorListLength", Map.of(), List.of());
			default -> GraphBody.node("", "Shape", Attrs.map("T", type, "out_type", DataType.DT_INT64), List.of());
		};
	}

	/** Tells whether an input is a variable or a list that the rule asks about. */
	public boolean needsMeasure(int input) {
		return (this.types.get(input) == DataType.DT_RESOURCE && this.node.getOp().startsWith("ResourceGather"))
				|| (this.types.get(input) == DataType.DT_VARIANT && this.node.getOp().startsWith("TensorList"));
	}

	/** Returns an input of which only the result of its measure is known. */
	public static OpInput measured(OpInput lengths) {
		return new KnownInput(lengths.numbers(), null, null);
	}

	/**
	 * Returns why the op must not run on those inputs, or null if it may. A result that
	 * is no larger than an input passes, so that large weights can be worked on.
	 */
	public @Nullable String refusal(IntFunction<OpInput> inputs) {
		BoundedCall call = new BoundedCall(this, inputs);
		try {
			double bytes = this.rule.bytes().applyAsDouble(call);
			return (bytes <= this.limit || bytes <= call.largestInput()) ? null
					: SizeLimit.exceeded(subject(), bytes, this.limit);
		}
		catch (BoundedCall.UnfitInputException unfit) {
			return SizeLimit.refused(subject(), String.valueOf(unfit.getMessage()), this.limit);
		}
		catch (IndexOutOfBoundsException malformed) {
			return SizeLimit.refused(subject(), "got inputs whose shapes do not fit it", this.limit);
		}
	}

	AttrValue attribute(String name) {
		return this.attributes.getOrDefault(name, AttrValue.getDefaultInstance());
	}

	/** Returns the inputs that say how much a dataset holds. */
	IntStream sizesOfBuffers() {
		return Stream.concat(DatasetBounds.COUNTS.stream(), Stream.of("padded_shapes"))
			.map(this.arguments::get)
			.filter(Objects::nonNull)
			.flatMapToInt(range -> IntStream.range(range[0], range[1]));
	}

	boolean isHandle(int input) {
		return this.types.get(input) == DataType.DT_RESOURCE || this.types.get(input) == DataType.DT_VARIANT;
	}

	public static int bytesOf(DataType type) {
		return switch (type) {
			case DT_STRING -> STRING_CELL;
			case DT_VARIANT, DT_RESOURCE -> 64;
			default -> DType.find(type).map(DType::byteSize).orElse(1);
		};
	}

	private String subject() {
		return this.node.getOp() + " '" + this.node.getName() + "'";
	}

}
