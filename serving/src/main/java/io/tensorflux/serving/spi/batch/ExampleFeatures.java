package io.tensorflux.serving.spi.batch;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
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

	/**
	 * Returns nothing if the function parses no examples. Lengths are left to the parser.
	 */
	public static List<TensorSpec> of(GraphFunction function) {
		try {
			return function.graph()
				.operations()
				.stream()
				.filter(op -> op.type().startsWith("ParseExample"))
				.flatMap(ExampleFeatures::features)
				.distinct()
				.toList();
		}
		catch (UnsupportedOperationException opaque) {
			return List.of();
		}
	}

	/**
	 * Tells whether the function's only input is serialized examples, which it parses.
	 */
	public static boolean takesWholeExamples(GraphFunction function, InputSpecs inputs) {
		return inputs.only().filter(input -> input.type() == DType.STRING).isPresent() && !of(function).isEmpty();
	}

	/**
	 * Both versions of the op take their keys after two other inputs: sparse, dense, then
	 * ragged.
	 */
	private static Stream<TensorSpec> features(GraphNode parser) {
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
		return (keys.size() != types.size()) ? Stream.empty() : IntStream.range(0, keys.size())
			.mapToObj(i -> new TensorSpec(keys.get(i), DType.find(types.get(i)).orElseThrow(), Shape.unknown()));
	}

}
