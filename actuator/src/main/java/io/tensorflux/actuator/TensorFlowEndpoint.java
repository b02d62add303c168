package io.tensorflux.actuator;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.tensorflow.TensorFlow;

import io.tensorflux.Device;
import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfContext;
import io.tensorflux.UnsupportedSignatureException;

/** {@code /actuator/tensorflow}: what is loaded, and where it can run. */
@Endpoint(id = "tensorflow")
public final class TensorFlowEndpoint {

	private final TfContext context;

	private final ModelRepository repository;

	/** Makes an endpoint that describes these. */
	public TensorFlowEndpoint(TfContext context, ModelRepository repository) {
		this.context = context;
		this.repository = repository;
	}

	/** Describes the devices, models and functions. It traces nothing. */
	@ReadOperation
	public Overview overview() {
		return new Overview(TensorFlow.version(), this.context.devices(),
				this.repository.models()
					.stream()
					.map(model -> new ModelDescriptor(model.name(),
							model.versions().stream().map(TensorFlowEndpoint::describe).toList()))
					.toList(),
				this.context.functions()
					.stream()
					.map(function -> new FunctionDescriptor(function.name(),
							function.traces().stream().map(trace -> trace.signature().toString()).distinct().toList()))
					.toList());
	}

	private static VersionDescriptor describe(ModelVersion version) {
		Map<String, String> signatures = new TreeMap<>();
		for (String name : version.signatureNames()) {
			try {
				signatures.put(name, version.function(name).signature().toString());
			}
			catch (UnsupportedSignatureException refused) {
				signatures.put(name, refused.problem());
			}
		}
		return new VersionDescriptor(version.version(), signatures);
	}

	/** TensorFlow's version, and all that the application has in it. */
	public record Overview(String tensorflowVersion, List<Device> devices, List<ModelDescriptor> models,
			List<FunctionDescriptor> functions) implements OperationResponseBody {
	}

	/** A model and the versions being served. */
	public record ModelDescriptor(String name, List<VersionDescriptor> versions) {
	}

	/** A version, with each signature or the reason why it cannot be called. */
	public record VersionDescriptor(long version, Map<String, String> signatures) {
	}

	/** A traced function, with the signature of each cached trace. */
	public record FunctionDescriptor(String name, List<String> traces) {
	}

}
