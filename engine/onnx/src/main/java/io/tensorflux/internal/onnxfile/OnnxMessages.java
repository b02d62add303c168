package io.tensorflux.internal.onnxfile;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.internal.onnx.proto.OnnxAttribute;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxNode;
import io.tensorflux.internal.onnx.proto.OnnxValueInfo;

/** Reads and edits the parts of an ONNX file. */
final class OnnxMessages {

	/**
	 * The types by ONNX's numbers for them, which start at one. Tensors hold no others.
	 */
	private static final Map<Integer, DType> TYPES = Map.ofEntries(Map.entry(1, DType.FLOAT32),
			Map.entry(2, DType.UINT8), Map.entry(3, DType.INT8), Map.entry(4, DType.UINT16), Map.entry(5, DType.INT16),
			Map.entry(6, DType.INT32), Map.entry(7, DType.INT64), Map.entry(8, DType.STRING), Map.entry(9, DType.BOOL),
			Map.entry(10, DType.FLOAT16), Map.entry(11, DType.FLOAT64), Map.entry(12, DType.UINT32),
			Map.entry(13, DType.UINT64), Map.entry(16, DType.BFLOAT16));

	/** Larger constants are weights, and never sizes or axes. */
	static final int MAX_SMALL_SIZE = 64;

	private OnnxMessages() {
	}

	static @Nullable DType type(long number) {
		return TYPES.get((int) number);
	}

	static int number(DType type) {
		return TYPES.keySet().stream().filter(number -> TYPES.get(number) == type).findFirst().orElseThrow();
	}

	static @Nullable DType type(OnnxValueInfo value) {
		return type(value.getType().getTensorType().getElemType());
	}

	static Shape shape(OnnxValueInfo value) {
		OnnxValueInfo.TensorType type = value.getType().getTensorType();
		return !type.hasShape() ? Shape.unknown()
				: Shape.of(type.getShape()
					.getDimList()
					.stream()
					.mapToLong(dim -> dim.hasDimValue() ? Math.max(-1, dim.getDimValue()) : -1)
					.toArray());
	}

	/** Returns the op's type, after its domain unless that is the standard one. */
	static String op(OnnxNode node) {
		return isStandard(node.getDomain()) ? node.getOpType() : node.getDomain() + "." + node.getOpType();
	}

	static boolean isStandard(String domain) {
		return domain.isEmpty() || domain.equals("ai.onnx");
	}

	/** Splits a list of op types at its white space. */
	static Set<String> ops(String types) {
		return Set.of(types.strip().split("\\s+"));
	}

	/**
	 * Names an op in a message. Exporters need not name ops, but do name their results.
	 */
	static String describe(OnnxNode node) {
		String name = (node.getName().isEmpty() && node.getOutputCount() > 0) ? node.getOutput(0) : node.getName();
		return "%s (%s)".formatted(node.getOpType(), name);
	}

	/** Returns the name of an input, or an empty one if it is left out. */
	static String input(OnnxNode node, int index) {
		return (index < node.getInputCount()) ? node.getInput(index) : "";
	}

	static Optional<OnnxAttribute> attribute(OnnxNode node, String name) {
		return node.getAttributeList().stream().filter(attribute -> attribute.getName().equals(name)).findFirst();
	}

	static long integer(OnnxNode node, String name, long fallback) {
		return attribute(node, name).map(OnnxAttribute::getI).orElse(fallback);
	}

	static List<Long> integers(OnnxNode node, String name) {
		return attribute(node, name).map(OnnxAttribute::getIntsList).orElse(List.of());
	}

	/** Returns one entry of an attribute that has one for each axis. */
	static long entry(OnnxNode node, String name, int index, long fallback) {
		List<Long> all = integers(node, name);
		return (index < all.size()) ? all.get(index) : fallback;
	}

	static String text(OnnxNode node, String name, String fallback) {
		return attribute(node, name).map(attribute -> attribute.getS().toStringUtf8()).orElse(fallback);
	}

	static OnnxAttribute integerAttribute(String name, long value) {
		return OnnxAttribute.newBuilder().setName(name).setType(OnnxAttribute.Kind.INT).setI(value).build();
	}

	static long size(OnnxConstant constant) {
		return constant.getDimsList().stream().reduce(1L, (a, b) -> a * b);
	}

	/**
	 * Returns the value of a Constant op. It may lack the elements, unless they are
	 * integers.
	 */
	static OnnxConstant value(OnnxNode constant) {
		OnnxAttribute value = constant.getAttributeList()
			.stream()
			.findFirst()
			.orElse(OnnxAttribute.getDefaultInstance());
		OnnxConstant.Builder tensor = OnnxConstant.newBuilder();
		return (switch (value.getName()) {
			case "value_int" -> tensor.setDataType(number(DType.INT64)).addInt64Data(value.getI());
			case "value_ints" -> tensor.setDataType(number(DType.INT64))
				.addDims(value.getIntsCount())
				.addAllInt64Data(value.getIntsList());
			case "value_float" -> tensor.setDataType(number(DType.FLOAT32));
			case "value_floats" -> tensor.setDataType(number(DType.FLOAT32))
				.addDims(value.getFloatsCount())
				.addAllFloatData(value.getFloatsList());
			case "value_string" -> tensor.setDataType(number(DType.STRING));
			case "value_strings" -> tensor.setDataType(number(DType.STRING)).addDims(value.getStringsCount());
			default -> value.getT().toBuilder();
		}).build();
	}

	/** Returns the elements of a small constant of int32, int64 or booleans. */
	static @Nullable List<Long> smallIntegers(OnnxConstant constant) {
		DType type = type(constant.getDataType());
		long size = size(constant);
		if (size > MAX_SMALL_SIZE || (type != DType.INT64 && type != DType.INT32 && type != DType.BOOL)) {
			return null;
		}
		List<Long> values = new ArrayList<>(constant.getInt64DataList());
		constant.getInt32DataList().forEach(value -> values.add((long) value));
		ByteBuffer raw = constant.getRawData().asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
		while (raw.remaining() >= type.byteSize() && values.size() <= size) {
			values.add((type == DType.INT64) ? raw.getLong() : (type == DType.INT32) ? raw.getInt() : raw.get());
		}
		return (values.size() == size) ? values : null;
	}

	/**
	 * Returns the elements of a short vector of float32, such as the scales of a resize.
	 */
	static @Nullable List<Float> smallFloats(OnnxConstant constant) {
		if (type(constant.getDataType()) != DType.FLOAT32 || constant.getDimsCount() != 1
				|| size(constant) > MAX_SMALL_SIZE) {
			return null;
		}
		List<Float> values = new ArrayList<>(constant.getFloatDataList());
		FloatBuffer raw = constant.getRawData().asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
		IntStream.range(0, Math.min(raw.remaining(), MAX_SMALL_SIZE + 1)).forEach(i -> values.add(raw.get(i)));
		return (values.size() == size(constant)) ? values : null;
	}

	/** Returns the ops of a graph, with those in its branches and loops. */
	static Stream<OnnxNode> allNodes(OnnxGraph graph) {
		return graph.getNodeList()
			.stream()
			.flatMap(node -> Stream.concat(Stream.of(node), subgraphs(node).flatMap(OnnxMessages::allNodes)));
	}

	static Stream<OnnxGraph> subgraphs(OnnxNode node) {
		return node.getAttributeList().stream().filter(OnnxAttribute::hasG).map(OnnxAttribute::getG);
	}

	/** Edits each message of one kind within another, the innermost first. */
	static <M extends Message, P extends Message> M replace(M root, Class<P> kind, UnaryOperator<P> edit) {
		Message.Builder copy = root.toBuilder();
		for (FieldDescriptor field : root.getDescriptorForType().getFields()) {
			if (field.getJavaType() != FieldDescriptor.JavaType.MESSAGE) {
				continue;
			}
			if (field.isRepeated()) {
				for (int i = 0; i < root.getRepeatedFieldCount(field); i++) {
					copy.setRepeatedField(field, i, replace((Message) root.getRepeatedField(field, i), kind, edit));
				}
			}
			else if (root.hasField(field)) {
				copy.setField(field, replace((Message) root.getField(field), kind, edit));
			}
		}
		Message built = copy.build();
		@SuppressWarnings("unchecked")
		M edited = (M) (kind.isInstance(built) ? edit.apply(kind.cast(built)) : built);
		return edited;
	}

}
