package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.Example;
import org.tensorflow.proto.Feature;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;

/**
 * The features of a fixed shape that a graph parses from {@code tf.Example} records. A
 * record without them may be refused.
 */
record DenseFeatures(List<TensorSpec> specs) {

	static DenseFeatures of(WorkingGraph graph) {
		return new DenseFeatures(graph.inRunningOrder()
			.stream()
			.filter(op -> op.getOp().startsWith("ParseExample"))
			.flatMap(parser -> of(graph, parser))
			.toList());
	}

	/** Returns a record that has the given values for each feature. */
	byte[] example(Function<TensorSpec, Tensor> valuesOf) {
		Example.Builder example = Example.newBuilder();
		this.specs.forEach(spec -> example.getFeaturesBuilder().putFeature(spec.name(), feature(valuesOf.apply(spec))));
		return example.build().toByteArray();
	}

	/**
	 * The second version of the op has one input for all dense keys, and the first has
	 * one for each.
	 */
	private static Stream<TensorSpec> of(WorkingGraph graph, NodeDef parser) {
		List<DataType> types = Attrs.get(parser, "Tdense").getList().getTypeList();
		boolean hasLists = parser.getOp().endsWith("V2");
		List<String> keys = GraphBody.dataInputs(parser)
			.stream()
			.skip(hasLists ? 3 : 2 + Attrs.get(parser, "Nsparse").getI())
			.limit(hasLists ? 1 : types.size())
			.map(graph::node)
			.filter(key -> key.containsAttr("value"))
			.flatMap(key -> Arrays.stream(Attrs.valueOf(key).toStringArray()))
			.toList();
		AttrValue.ListValue shapes = Attrs.get(parser, "dense_shapes").getList();
		return IntStream.range(0, (keys.size() == types.size()) ? keys.size() : 0)
			.mapToObj(i -> new TensorSpec(keys.get(i), DType.find(types.get(i)).orElseThrow(),
					Shape.of(shapes.getShape(i)
						.getDimList()
						.stream()
						.mapToLong(length -> Math.abs(length.getSize()))
						.toArray())));
	}

	private static Feature feature(Tensor values) {
		Feature.Builder feature = Feature.newBuilder();
		switch (values.type()) {
			case STRING -> Stream.of(values.toByteStrings())
				.map(ByteString::copyFrom)
				.forEach(feature.getBytesListBuilder()::addValue);
			case INT64 -> Arrays.stream(values.toLongArray()).forEach(feature.getInt64ListBuilder()::addValue);
			default -> Arrays.stream(values.toDoubleArray())
				.forEach(value -> feature.getFloatListBuilder().addValue((float) value));
		}
		return feature.build();
	}

}
