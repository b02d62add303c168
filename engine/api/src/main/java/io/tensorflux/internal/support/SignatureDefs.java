package io.tensorflux.internal.support;

import java.util.Map;
import java.util.Objects;
import java.util.stream.Collector;
import java.util.stream.Collectors;

import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

import io.tensorflux.FunctionSignature;
import io.tensorflux.TensorSpec;

/** Describes a function that has no stored signature as TF Serving's clients expect. */
public final class SignatureDefs {

	private SignatureDefs() {
	}

	public static SignatureDef of(FunctionSignature signature) {
		Collector<TensorSpec, ?, Map<String, TensorInfo>> byName = Collectors.toMap(TensorSpec::name,
				spec -> TensorInfo.newBuilder()
					.setName(spec.name() + ":0")
					.setDtype(Objects.requireNonNull(spec.type()).dataType())
					.setTensorShape(Shapes.toProto(spec.shape()))
					.build());
		return SignatureDef.newBuilder()
			.setMethodName("tensorflow/serving/predict")
			.putAllInputs(signature.inputs().stream().collect(byName))
			.putAllOutputs(signature.outputs().stream().collect(byName))
			.build();
	}

}
