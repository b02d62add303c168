package io.tensorflux.internal.onnx;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

import com.google.protobuf.ByteString;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.onnx.proto.OnnxAttribute;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxModel;
import io.tensorflux.internal.onnx.proto.OnnxNode;
import io.tensorflux.internal.onnx.proto.OnnxOpset;
import io.tensorflux.internal.onnx.proto.OnnxValueInfo;
import io.tensorflux.internal.optimize.FrozenValue;
import io.tensorflux.spi.Precision;

/** Collects the ops and constants of an ONNX graph, and writes its files. */
final class OnnxWriter {

	/** The types that may occur in a translated graph, with ONNX's number for each. */
	static final Map<DataType, Integer> TYPES = Map.of(DataType.DT_FLOAT, 1, DataType.DT_UINT8, 2, DataType.DT_INT32, 6,
			DataType.DT_INT64, 7, DataType.DT_BOOL, 9);

	/** An op whose type starts with this is one of ONNX Runtime's own. */
	static final String CONTRIBUTED = "com.microsoft.";

	/**
	 * These are low enough for the older releases that an application may have chosen.
	 */
	private static final int OPSET = 20;

	private static final int FORMAT_VERSION = 9;

	/**
	 * Larger constants go into a file of their own. ONNX reads shapes only from the graph
	 * itself.
	 */
	private static final int MAX_INLINE_BYTES = 1024;

	private static final int ALIGNMENT = 64;

	private static final String WEIGHTS = "weights";

	final Precision precision;

	private final OnnxGraph.Builder graph = OnnxGraph.newBuilder().setName("tensorflux");

	private final Map<String, FrozenValue> constants = new LinkedHashMap<>();

	/**
	 * The ONNX name of each of TensorFlow's tensors, and of each constant that a rule has
	 * asked for.
	 */
	private final Map<Object, String> names = new HashMap<>();

	private final Map<String, Integer> uses = new HashMap<>();

	private boolean hasNarrowProduct;

	OnnxWriter(Precision precision) {
		this.precision = precision;
	}

	String input(String tensor, DataType type, Shape shape) {
		String name = define(tensor, freeName(GraphBody.producer(tensor)));
		OnnxValueInfo.Builder input = describe(name, type);
		if (!shape.isUnknown()) {
			OnnxValueInfo.Dims.Builder dims = input.getTypeBuilder().getTensorTypeBuilder().getShapeBuilder();
			for (long length : shape.asArray()) {
				OnnxValueInfo.Dim.Builder dim = OnnxValueInfo.Dim.newBuilder();
				dims.addDim((length >= 0) ? dim.setDimValue(length) : dim.setDimParam(name + "/" + dims.getDimCount()));
			}
		}
		this.graph.addInput(input);
		return name;
	}

	/** Makes a tensor of TensorFlow's an output, and returns that output's name. */
	String output(String tensor, DataType type) {
		String name = add(GraphBody.producer(tensor), "Identity", 1, nameOf(tensor)).get(0);
		keep(name, type);
		return name;
	}

	/** Has a value computed even if nothing reads it. No call needs to fetch it. */
	void keep(String value, DataType type) {
		this.graph.addOutput(describe(value, type));
	}

	String define(String tensor, String value) {
		this.names.put(tensor, value);
		return value;
	}

	/**
	 * A tensor that has no value yet keeps its name. That happens only when one op is
	 * tried alone.
	 */
	String nameOf(String tensor) {
		return this.names.getOrDefault(tensor, tensor);
	}

	/** Adds a constant, unless there is one for that key already. */
	String constant(Object key, FrozenValue value) {
		return this.names.computeIfAbsent(key, absent -> {
			String name = freeName("constant");
			this.constants.put(name, value);
			return name;
		});
	}

	/**
	 * See {@link OpTranslation#op}. Profiles show the scope, so it is the name of the
	 * user's op.
	 */
	List<String> add(String scope, String type, int outputs, Object... arguments) {
		boolean isContributed = type.startsWith(CONTRIBUTED);
		String plainType = isContributed ? type.substring(CONTRIBUTED.length()) : type;
		OnnxNode.Builder node = OnnxNode.newBuilder()
			.setOpType(plainType)
			.setDomain(isContributed ? "com.microsoft" : "");
		for (Object argument : arguments) {
			if (argument instanceof Map<?, ?> attributes) {
				attributes.forEach((name, value) -> node.addAttribute(attribute(value).setName((String) name)));
			}
			else if (argument instanceof String name) {
				node.addInput(name);
			}
			else {
				Tensor value = asTensor(argument);
				node.addInput(constant(value, FrozenValue.of(value)));
			}
		}
		IntStream.range(0, outputs).forEach(i -> node.addOutput(freeName(scope + "/" + plainType)));
		this.graph.addNode(node.setName(node.getOutput(0)));
		return List.copyOf(node.getOutputList());
	}

	/** Spares the op that was added last an optional output, which nothing will read. */
	void omit(String output) {
		OnnxNode.Builder last = this.graph.getNodeBuilder(this.graph.getNodeCount() - 1);
		last.setOutput(last.getOutputList().indexOf(output), "");
	}

	void countNarrowProduct() {
		this.hasNarrowProduct = true;
	}

	boolean isInPrecision() {
		return this.precision == Precision.FLOAT32 || this.hasNarrowProduct;
	}

	/** Writes the graph and its weights into a folder, and returns the graph's file. */
	Path write(Path folder) throws IOException {
		OnnxModel.Builder model = OnnxModel.newBuilder()
			.setIrVersion(FORMAT_VERSION)
			.setGraph(this.graph)
			.addOpsetImport(OnnxOpset.newBuilder().setDomain("").setVersion(OPSET))
			.addOpsetImport(OnnxOpset.newBuilder().setDomain("com.microsoft").setVersion(1));
		try (FileChannel weights = FileChannel.open(folder.resolve(WEIGHTS), StandardOpenOption.CREATE_NEW,
				StandardOpenOption.WRITE)) {
			for (Map.Entry<String, FrozenValue> constant : this.constants.entrySet()) {
				model.getGraphBuilder().addInitializer(store(constant.getValue(), weights).setName(constant.getKey()));
			}
		}
		return Files.write(folder.resolve("model.onnx"), model.build().toByteArray());
	}

	private static OnnxConstant.Builder store(FrozenValue value, FileChannel weights) throws IOException {
		OnnxConstant.Builder constant = OnnxConstant.newBuilder().setDataType(typeNumber(value.type()));
		Arrays.stream(value.shape().asArray()).forEach(constant::addDims);
		if (value.literal() != null && value.bytes() <= MAX_INLINE_BYTES) {
			return constant.setRawData(ByteString.copyFrom(value.literal().toBuffer()));
		}
		long offset = (weights.position() + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
		weights.position(offset);
		if (value.literal() != null) {
			ByteBuffer bytes = value.literal().toBuffer();
			while (bytes.hasRemaining()) {
				weights.write(bytes);
			}
		}
		else {
			Objects.requireNonNull(value.stored()).writeTo(weights);
		}
		Map.of("location", WEIGHTS, "offset", offset, "length", value.bytes())
			.forEach((key, place) -> constant.addExternalDataBuilder().setKey(key).setValue(place.toString()));
		return constant.setDataLocation(1);
	}

	static int typeNumber(DataType type) {
		return Objects.requireNonNull(TYPES.get(type));
	}

	private String freeName(String wanted) {
		int earlier = this.uses.merge(wanted, 1, Integer::sum) - 1;
		// No name of TensorFlow's has this mark, so a numbered name is never taken.
		return (earlier == 0) ? wanted : wanted + "#" + earlier;
	}

	private static OnnxValueInfo.Builder describe(String name, DataType type) {
		OnnxValueInfo.Builder value = OnnxValueInfo.newBuilder().setName(name);
		value.getTypeBuilder().getTensorTypeBuilder().setElemType(typeNumber(type));
		return value;
	}

	private static Tensor asTensor(Object value) {
		if (value instanceof Float number) {
			return Tensor.scalar(number);
		}
		if (value instanceof Number number) {
			return Tensor.scalar(number.longValue());
		}
		return (value instanceof long[] numbers) ? Tensor.of(numbers) : (Tensor) value;
	}

	private static OnnxAttribute.Builder attribute(Object value) {
		OnnxAttribute.Builder attribute = OnnxAttribute.newBuilder();
		if (value instanceof Float number) {
			return attribute.setType(OnnxAttribute.Kind.FLOAT).setF(number);
		}
		if (value instanceof Number number) {
			return attribute.setType(OnnxAttribute.Kind.INT).setI(number.longValue());
		}
		if (value instanceof String text) {
			return attribute.setType(OnnxAttribute.Kind.STRING).setS(ByteString.copyFromUtf8(text));
		}
		return attribute.setType(OnnxAttribute.Kind.INTS).addAllInts(Arrays.stream((long[]) value).boxed().toList());
	}

}
