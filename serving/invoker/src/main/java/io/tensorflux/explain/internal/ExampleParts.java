package io.tensorflux.explain.internal;

import java.io.ByteArrayOutputStream;
import java.util.Map;
import java.util.TreeMap;

import com.google.protobuf.InvalidProtocolBufferException;
import org.tensorflow.proto.Example;
import org.tensorflow.proto.Features;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;

/** Opens a row that is one {@code tf.Example}, so that its features can be mixed. */
final class ExampleParts {

	private ExampleParts() {
	}

	/** Returns each feature as an example of its own, under the feature's name. */
	static Tensors split(Tensors row) {
		Map<String, Tensor> parts = new TreeMap<>();
		try {
			Example.parseFrom(row.single().reshape().toByteStrings()[0])
				.getFeatures()
				.getFeatureMap()
				.forEach((name, feature) -> parts.put(name,
						Tensor.ofByteString(Example.newBuilder()
							.setFeatures(Features.newBuilder().putFeature(name, feature))
							.build()
							.toByteArray())));
		}
		catch (InvalidProtocolBufferException damaged) {
			throw new InvalidInputException("The row or the baseline is not a tf.Example.", "Serialize one for each.");
		}
		return Tensors.of(parts);
	}

	/** Returns a row like the given one. Protocol buffers merge when they are joined. */
	static Tensors join(Tensors parts, Tensors like) {
		ByteArrayOutputStream example = new ByteArrayOutputStream();
		parts.values().forEach(part -> example.writeBytes(part.toByteStrings()[0]));
		return like.map(input -> Tensor.ofByteString(example.toByteArray()).reshape(input.shape().asArray()));
	}

}
