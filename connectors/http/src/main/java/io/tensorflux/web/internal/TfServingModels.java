package io.tensorflux.web.internal;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collector;
import java.util.stream.Collectors;

import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

import io.tensorflux.FunctionSignature;
import io.tensorflux.ModelVersion;
import io.tensorflux.TensorSpec;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.Shapes;

/** What TF Serving's protocol says about models, over REST or gRPC. */
public final class TfServingModels {

	private final ModelCatalog catalog;

	private final Invoker invoker;

	public TfServingModels(ProtocolContext context) {
		this.catalog = context.catalog();
		this.invoker = context.invoker();
	}

	/** As upstream, it ignores a label and lists every version. */
	public Map<String, ?> status(ModelPath target) {
		List<VersionStatus> known = this.catalog.status(target.name());
		if (known.isEmpty()) {
			throw this.catalog.unknown(target.name());
		}
		long wanted = target.selector().version();
		List<VersionStatus> listed = known.stream().filter(status -> wanted < 0 || status.version() == wanted).toList();
		if (listed.isEmpty()) {
			throw new UnknownNameException("The model '%s' has no version %s.".formatted(target.name(), wanted),
					known.stream().map(VersionStatus::version).toList());
		}
		return Map.of("model_version_status",
				listed.stream()
					.map(status -> JsonBody.object("version", Long.toString(status.version()), "state",
							switch (status.state()) {
								case WAITING -> "START";
								case LOADING, AVAILABLE -> status.state();
								case REFUSED, RETIRED -> "END";
							}, "status",
							JsonBody.object("error_code",
									status.refusal().map(reason -> reason.code().name()).orElse("OK"), "error_message",
									status.refusal().map(Failures::message).orElse(""))))
					.toList());
	}

	/** Returns the signatures as they are stored, or as they would be for a function. */
	public Map<String, SignatureDef> signatures(ModelVersion version) {
		return (version instanceof LoadedVersion loaded) ? loaded.storedSignatures()
				: version.signatureNames()
					.stream()
					.collect(Collectors.toMap(name -> name,
							name -> definition(this.invoker.served(version.function(name)).signature())));
	}

	private static SignatureDef definition(FunctionSignature signature) {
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
