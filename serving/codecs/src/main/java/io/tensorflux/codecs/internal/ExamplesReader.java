package io.tensorflux.codecs.internal;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

import com.google.protobuf.ByteString;
import org.tensorflow.proto.Example;
import org.tensorflow.proto.Feature;
import org.tensorflow.proto.Features;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.internal.support.ErrorText;

/** Reads classify and regress requests as {@code tf.Example}s. */
record ExamplesReader(JsonBytes body) {

	static final String USAGE = "Send {\"examples\": [{\"feature\": value, ...}, ...]}.";

	/** What an example costs on the heap beside its bytes. */
	private static final int OVERHEAD = 64;

	PredictJson.Request request(JsonParser json) {
		String signature = ModelVersion.DEFAULT_SIGNATURE;
		byte[] context = {};
		List<byte[]> examples = new ArrayList<>();
		for (String key = json.nextName(); key != null; key = json.skipChildren().nextName()) {
			json.nextToken();
			if (key.equals(PredictReader.SIGNATURE)) {
				signature = PredictReader.signatureName(this.body, json);
			}
			else if (key.equals("context")) {
				context = example(json, "the context");
			}
			else if (key.equals("examples") && json.currentToken() == JsonToken.START_ARRAY) {
				while (json.nextToken() != JsonToken.END_ARRAY) {
					examples.add(example(json, "example " + examples.size()));
				}
			}
		}
		if (examples.isEmpty()) {
			throw new InvalidInputException("The request has no array of at least one example under examples.", USAGE);
		}
		this.body.allocating().accept(2L * context.length * examples.size());
		byte[][] rows = new byte[examples.size()][];
		for (int i = 0; i < rows.length; i++) {
			rows[i] = ByteBuffer.allocate(context.length + examples.get(i).length)
				.put(context)
				.put(examples.get(i))
				.array();
		}
		return new PredictJson.Request(signature, Tensors.of(PredictJson.EXAMPLES_INPUT, Tensor.ofByteStrings(rows)),
				true);
	}

	private byte[] example(JsonParser json, String where) {
		if (json.currentToken() != JsonToken.START_OBJECT) {
			throw new InvalidInputException("In the request, " + where + " is not an object of features.", USAGE);
		}
		Features.Builder features = Features.newBuilder();
		JsonBody.properties(json, name -> features.putFeature(name,
				feature(json, "The feature '" + ErrorText.shorten(name) + "' of " + where)));
		byte[] bytes = Example.newBuilder().setFeatures(features).build().toByteArray();
		this.body.allocating().accept(OVERHEAD + 3L * bytes.length);
		return bytes;
	}

	private Feature feature(JsonParser json, String where) {
		Feature.Builder feature = Feature.newBuilder();
		this.body.allocating().accept(OVERHEAD);
		if (json.currentToken() != JsonToken.START_ARRAY) {
			add(json, feature, where);
		}
		else {
			while (json.nextToken() != JsonToken.END_ARRAY) {
				add(json, feature, where);
			}
		}
		return feature.build();
	}

	/** Adds one value, whose spelling decides whether it is a float or an integer. */
	private void add(JsonParser json, Feature.Builder feature, String where) {
		Feature.KindCase kind = feature.getKindCase();
		Function<String, InvalidInputException> mistake = problem -> new InvalidInputException(
				where + " " + problem + ".", "");
		this.body.allocating().accept(json.currentToken().isNumeric() ? 2 * Long.BYTES : OVERHEAD);
		switch (json.currentToken()) {
			case VALUE_NUMBER_FLOAT, VALUE_NULL ->
				feature.getFloatListBuilder().addValue(number(json, DType.FLOAT32, where).toFloat());
			case VALUE_NUMBER_INT -> feature.getInt64ListBuilder().addValue(number(json, DType.INT64, where).toLong());
			case VALUE_TRUE, VALUE_FALSE -> feature.getInt64ListBuilder().addValue(json.getBooleanValue() ? 1 : 0);
			case VALUE_STRING -> feature.getBytesListBuilder().addValue(ByteString.copyFrom(this.body.bytes(json)));
			case START_OBJECT -> feature.getBytesListBuilder()
				.addValue(ByteString.copyFrom(TensorReader.base64(this.body, json, mistake)));
			default -> throw mistake.apply("is not a number, a boolean, a string or a flat list of those");
		}
		if (kind != Feature.KindCase.KIND_NOT_SET && kind != feature.getKindCase()) {
			throw mistake.apply("mixes kinds of values; write every float with a point, as in 2.0");
		}
	}

	private Tensor number(JsonParser json, DType type, String where) {
		try {
			ElementBuffer element = ElementBuffer.of(type, this.body.missing);
			element.add(json.currentToken().isNumeric() ? TensorReader.number(json, type) : null);
			return element.toTensor();
		}
		catch (InvalidInputException unfit) {
			throw new InvalidInputException(where + " does not fit. " + unfit.problem(), unfit.fix());
		}
	}

}
