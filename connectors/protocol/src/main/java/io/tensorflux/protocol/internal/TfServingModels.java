package io.tensorflux.protocol.internal;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

import org.tensorflow.proto.SignatureDef;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.ModelVersion;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.support.SignatureDefs;
import io.tensorflux.spi.LoadedVersion;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/** What TF Serving's protocol says about models, over REST or gRPC. */
public record TfServingModels(ProtocolContext context) {

	/** Like TF Serving, it ignores a label and then lists every version. */
	public ObjectNode status(ModelPath target) {
		List<VersionStatus> known = this.context.catalog().status(target.name());
		if (known.isEmpty()) {
			throw this.context.catalog().unknown(target.name());
		}
		long wanted = target.version();
		List<VersionStatus> listed = known.stream().filter(status -> wanted < 0 || status.version() == wanted).toList();
		if (listed.isEmpty()) {
			throw new UnknownNameException("The model '%s' has no version %s.".formatted(target.name(), wanted),
					known.stream().map(VersionStatus::version).toList());
		}
		return object("model_version_status", listed.stream()
			.map(status -> object("version", Long.toString(status.version()), "state", switch (status.state()) {
				case WAITING -> "START";
				case LOADING, AVAILABLE -> status.state();
				case REFUSED, RETIRED -> "END";
			}, "status",
					object("error_code", status.refusal().map(reason -> reason.code().name()).orElse("OK"),
							"error_message", status.refusal().map(ClientErrors::message).orElse(""))))
			.toList());
	}

	/** Returns the signatures as they are stored, or as they would be for a function. */
	public Map<String, SignatureDef> signatures(ModelVersion version) {
		return (version instanceof LoadedVersion loaded) ? loaded.storedSignatures() : version.signatureNames()
			.stream()
			.collect(Collectors.toMap(name -> name,
					name -> SignatureDefs.of(this.context.invoker().served(version.function(name)).signature())));
	}

}
