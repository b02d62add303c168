package io.tensorflux;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import org.apache.commons.lang3.ArrayUtils;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.Example;
import org.tensorflow.proto.Feature;
import org.tensorflow.proto.Features;
import org.tensorflow.proto.TensorProto;
import org.tensorflow.types.TString;

import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.RecordedOp;

/**
 * Builds and parses {@code tf.Example} records. A feature is a flat list of float32,
 * int64 or strings.
 */
public final class Examples {

	private Examples() {
	}

	/**
	 * Serialises features, flattened. Narrower numbers and booleans are widened; float64
	 * would be rounded, so cast it first.
	 */
	public static byte[] encode(Tensors features) {
		Example.Builder example = Example.newBuilder();
		Features.Builder all = example.getFeaturesBuilder();
		features.toMap().forEach((name, tensor) -> all.putFeature(name, feature(name, tensor)));
		return example.build().toByteArray();
	}

	/** Reads every feature that has a kind, as a vector, sorted by name. */
	public static Tensors decode(byte[] example) {
		try {
			Map<String, Tensor> features = new TreeMap<>();
			Example.parseFrom(example).getFeatures().getFeatureMap().forEach((name, feature) -> {
				TensorProto.Builder values = TensorProto.newBuilder()
					.addAllFloatVal(feature.getFloatList().getValueList())
					.addAllInt64Val(feature.getInt64List().getValueList())
					.addAllStringVal(feature.getBytesList().getValueList());
				values.setDtype(feature.hasFloatList() ? DataType.DT_FLOAT
						: (feature.hasInt64List() ? DataType.DT_INT64 : DataType.DT_STRING));
				values.getTensorShapeBuilder()
					.addDimBuilder()
					.setSize((long) values.getFloatValCount() + values.getInt64ValCount() + values.getStringValCount());
				if (feature.getKindCase() != Feature.KindCase.KIND_NOT_SET) {
					features.put(name, TensorProtos.fromProto(values.build()));
				}
			});
			return Tensors.of(features);
		}
		catch (InvalidProtocolBufferException invalid) {
			throw new InvalidInputException("The bytes are not a tf.Example: " + invalid.getMessage(),
					"Pass one whole record.");
		}
	}

	/**
	 * Parses one record, or a vector of them, inside a function. A feature with a full
	 * shape must be present. One whose first dimension is -1 may have any length, and is
	 * padded with zeros to the longest in the vector.
	 */
	public static Map<String, Operand<?>> parse(Ops tf, Operand<TString> serialized, TensorSpec... features) {
		List<Operand<?>> defaults = Arrays.stream(features).<Operand<?>>map(spec -> {
			DType type = spec.type();
			if ((type != DType.FLOAT32 && type != DType.INT64 && type != DType.STRING) || spec.shape().isUnknown()) {
				throw SourceLines.mistake("The feature " + spec + " at {line} cannot be in a tf.Example.",
						"Use float32, int64 or string, with a shape.");
			}
			// An empty default marks a feature as required; a scalar is the padding.
			return TfOperands.constant(tf,
					spec.shape().hasUnknownDimension() ? Tensor.zeros(type) : Tensor.zeros(type, 0));
		}).toList();
		Operand<?> none = TfOperands.constant(tf, Tensor.zeros(DType.STRING, 0));
		RecordedOp parsed = OpRequest
			.of(tf, "ParseExampleV2", serialized, none, none,
					TfOperands.constant(tf,
							Tensor.of(Arrays.stream(features).map(TensorSpec::name).toArray(String[]::new))),
					none)
			.list(defaults)
			.attrs(Attrs.map("num_sparse", 0, "sparse_types", List.of(), "ragged_value_types", List.of(),
					"ragged_split_types", List.of(), "dense_shapes",
					Arrays.stream(features).map(TensorSpec::shape).toList()))
			.build();
		Map<String, Operand<?>> operands = new LinkedHashMap<>();
		IntStream.range(0, features.length).forEach(i -> operands.put(features[i].name(), parsed.output(i)));
		return operands;
	}

	private static Feature feature(String name, Tensor tensor) {
		Feature.Builder feature = Feature.newBuilder();
		if (tensor.type() == DType.STRING) {
			feature.getBytesListBuilder()
				.addAllValue(Arrays.stream(tensor.toByteStrings()).map(ByteString::copyFrom).toList());
		}
		else if (tensor.type().isInteger() || tensor.type() == DType.BOOL) {
			feature.getInt64ListBuilder()
				.addAllValue(List.of(ArrayUtils.toObject(tensor.cast(DType.INT64).toLongArray())));
		}
		else if (tensor.type().isFloating() && tensor.type() != DType.FLOAT64) {
			feature.getFloatListBuilder().addAllValue(List.of(ArrayUtils.toObject(tensor.toFloatArray())));
		}
		else {
			throw new InvalidInputException(
					"The feature '" + name + "' is " + tensor.type() + ", which a tf.Example cannot hold.",
					"Cast it to float32.");
		}
		return feature.build();
	}

}
