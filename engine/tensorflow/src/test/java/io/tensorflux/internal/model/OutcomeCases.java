package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;

import com.google.protobuf.InvalidProtocolBufferException;
import org.tensorflow.proto.TensorProto;
import tools.jackson.databind.JsonNode;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.internal.support.TensorProtos;

/** Reads the models in testdata/outcomes, with calls and what Python made of them. */
public final class OutcomeCases {

	private OutcomeCases() {
	}

	public static Path folder(String name) {
		return EngineTestSupport.DATA.resolve("outcomes/" + name + "/1");
	}

	public static JsonNode cases(String name) {
		return EngineTestSupport.json("outcomes/" + name + "/cases.json");
	}

	public static Tensors inputs(JsonNode call) {
		Map<String, Tensor> inputs = new HashMap<>();
		call.get("inputs").forEachEntry((name, value) -> inputs.put(name, tensor(value)));
		return Tensors.of(inputs);
	}

	public static Outcome python(JsonNode call) {
		return call.get("y").isNull() ? new Outcome(null, StatusCode.INVALID_ARGUMENT)
				: new Outcome(tensor(call.get("y")), null);
	}

	public static Tensor tensor(JsonNode encoded) {
		try {
			return TensorProtos.fromProto(TensorProto.parseFrom(Base64.getDecoder().decode(encoded.asString())));
		}
		catch (InvalidProtocolBufferException damaged) {
			throw new IllegalStateException(damaged);
		}
	}

}
