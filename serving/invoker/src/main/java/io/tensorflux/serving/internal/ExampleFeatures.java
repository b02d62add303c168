package io.tensorflux.serving.internal;

import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.spi.InputSpecs;

/** Reads from a graph which features its {@code tf.Example} parser wants. */
public final class ExampleFeatures {

	private ExampleFeatures() {
	}

	/** Returns no features if it parses no examples. Lengths are left to the parser. */
	public static List<TensorSpec> of(GraphFunction function) {
		return declared(function).specs()
			.stream()
			.map(feature -> new TensorSpec(feature.name(), feature.type(), Shape.unknown()))
			.toList();
	}

	/**
	 * Returns the features as if they were inputs, with a batch axis. One is optional if
	 * it has a default or may have any length.
	 */
	public static InputSpecs declared(GraphFunction function) {
		Map<String, TensorSpec> specs = new LinkedHashMap<>();
		Set<String> required = new HashSet<>();
		try {
			function.graph().operations().forEach(op -> addFeatures(op, specs, required));
		}
		catch (UnsupportedOperationException noGraph) {
			return InputSpecs.of(List.of());
		}
		Set<String> optional = new HashSet<>(specs.keySet());
		optional.removeAll(required);
		return new InputSpecs(List.copyOf(specs.values()), optional, Set.of());
	}

	/**
	 * Both versions of the op take their keys after two other inputs: sparse, dense, then
	 * ragged. The defaults of the dense features come last.
	 */
	private static void addFeatures(GraphNode parser, Map<String, TensorSpec> specs, Set<String> required) {
		if (!parser.type().startsWith("ParseExample")) {
			return;
		}
		List<DataType> types = Stream.of("sparse_types", "Tdense", "ragged_value_types")
			.map(parser.attributes()::get)
			.filter(Objects::nonNull)
			.flatMap(list -> list.asList(DataType.class).stream())
			.toList();
		List<String> keys = parser.inputs()
			.stream()
			.skip(2)
			.limit(parser.type().endsWith("V2") ? 3 : types.size())
			.map(input -> input.operation().attributes().get("value"))
			.filter(Objects::nonNull)
			.flatMap(value -> Arrays.stream(value.as(Tensor.class).toStringArray()))
			.toList();
		if (keys.size() != types.size()) {
			return;
		}
		int sparse = Objects.requireNonNull(parser.attributes().get("sparse_types")).size();
		List<Shape> shapes = Objects.requireNonNull(parser.attributes().get("dense_shapes")).asList(Shape.class);
		List<GraphNode.Output> defaults = parser.inputs()
			.subList(parser.inputs().size() - shapes.size(), parser.inputs().size());
		for (int i = 0; i < keys.size(); i++) {
			String key = keys.get(i);
			int dense = i - sparse;
			Shape shape = (dense >= 0 && dense < shapes.size()) ? shapes.get(dense) : Shape.of(-1);
			specs.putIfAbsent(key, new TensorSpec(key, DType.find(types.get(i)).orElseThrow(), shape.prepend(-1)));
			if (!shape.hasUnknownDimension() && isEmpty(defaults.get(dense))) {
				required.add(key);
			}
		}
	}

	/** An empty default is how a graph says that a feature has none. */
	private static boolean isEmpty(GraphNode.Output fallback) {
		GraphNode.Attribute value = fallback.operation().attributes().get("value");
		return value != null && value.as(Tensor.class).size() == 0;
	}

}
