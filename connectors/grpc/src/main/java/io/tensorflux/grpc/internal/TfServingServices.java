package io.tensorflux.grpc.internal;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

import com.google.protobuf.Any;
import com.google.protobuf.DiscardUnknownFieldsParser;
import com.google.protobuf.Int64Value;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import io.grpc.BindableService;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.grpc.internal.serving.ClassificationResponse;
import io.tensorflux.grpc.internal.serving.Classifications;
import io.tensorflux.grpc.internal.serving.GetModelMetadataRequest;
import io.tensorflux.grpc.internal.serving.GetModelMetadataResponse;
import io.tensorflux.grpc.internal.serving.InferenceResult;
import io.tensorflux.grpc.internal.serving.InferenceTask;
import io.tensorflux.grpc.internal.serving.Input;
import io.tensorflux.grpc.internal.serving.ModelServiceGrpc;
import io.tensorflux.grpc.internal.serving.ModelSpec;
import io.tensorflux.grpc.internal.serving.MultiInferenceResponse;
import io.tensorflux.grpc.internal.serving.PredictRequest;
import io.tensorflux.grpc.internal.serving.PredictResponse;
import io.tensorflux.grpc.internal.serving.PredictionServiceGrpc;
import io.tensorflux.grpc.internal.serving.RegressionResponse;
import io.tensorflux.grpc.internal.serving.ReloadConfigResponse;
import io.tensorflux.grpc.internal.serving.SignatureDefMap;
import io.tensorflux.grpc.internal.serving.StatusProto;
import io.tensorflux.grpc.spi.GrpcServices.ConfigReloader;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ExampleOutputs;
import io.tensorflux.protocol.internal.InferRequest;
import io.tensorflux.protocol.internal.ModelPath;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.internal.ProtocolContext.Decoded;
import io.tensorflux.protocol.internal.TfServingModels;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.Lease;

/** TF Serving's prediction and model services, with TF Serving's status codes. */
public record TfServingServices(ProtocolContext context) {

	private static final String CLASSIFY = "tensorflow/serving/classify";

	private static final String REGRESS = "tensorflow/serving/regress";

	private static final String SIGNATURES = "signature_def";

	private static ModelPath path(ModelSpec spec) {
		long version = spec.getVersion().getValue();
		ModelPath path = new ModelPath(spec.getName(), spec.hasVersion() ? version : -1, spec.getVersionLabel());
		if (version < 0) {
			throw new TfException(StatusCode.NOT_FOUND, "No model has the version " + version + ".",
					"Leave the version out to get the latest.");
		}
		return path;
	}

	public BindableService prediction() {
		return new ServiceBuilder(this.context)
			.unary(PredictionServiceGrpc.getPredictMethod(), TfServingServices::predict)
			.unary(PredictionServiceGrpc.getClassifyMethod(),
					(view, request) -> runOne(view, request.getModelSpec(), CLASSIFY, request.getInput())
						.map(result -> ClassificationResponse.newBuilder()
							.setModelSpec(result.getModelSpec())
							.setResult(result.getClassificationResult())
							.build()))
			.unary(PredictionServiceGrpc.getRegressMethod(),
					(view, request) -> runOne(view, request.getModelSpec(), REGRESS, request.getInput())
						.map(result -> RegressionResponse.newBuilder()
							.setModelSpec(result.getModelSpec())
							.setResult(result.getRegressionResult())
							.build()))
			.unary(PredictionServiceGrpc.getMultiInferenceMethod(),
					(view, request) -> runAll(view, request.getTasksList(), request.getInput()).collectList()
						.map(results -> MultiInferenceResponse.newBuilder().addAllResults(results).build()))
			.unary(PredictionServiceGrpc.getGetModelMetadataMethod(),
					(view, request) -> Mono.just(metadata(view, request)))
			.build(PredictionServiceGrpc.getServiceDescriptor());
	}

	public BindableService models(boolean loadEnabled, @Nullable ConfigReloader reloader) {
		return new ServiceBuilder(this.context)
			.tree(ModelServiceGrpc.getGetModelStatusMethod(),
					(view, request) -> new TfServingModels(view).status(path(request.getModelSpec())))
			.unary(ModelServiceGrpc.getHandleReloadConfigRequestMethod(), (view, request) -> {
				GrpcCalls.requireLoadEnabled(loadEnabled);
				// A config unloads what it leaves out, and can serve any folder under any
				// name. So the caller must be allowed to manage all models, old and new.
				view.catalog().repository();
				request.getConfig()
					.getModelConfigList()
					.getConfigList()
					.forEach(model -> view.repositoryToManage(new ModelPath(model.getName(), -1, "").name()));
				return Mono.fromCallable(() -> reload(request.getConfig(), reloader));
			})
			.build(ModelServiceGrpc.getServiceDescriptor());
	}

	private static ReloadConfigResponse reload(Message config, @Nullable ConfigReloader reloader) throws IOException {
		if (reloader == null) {
			throw new TfException(StatusCode.UNIMPLEMENTED, "This application takes its models from its properties.",
					"Only the ready server follows a config.");
		}
		// Printing would spell out the fields that we do not know, by their numbers.
		Message known = DiscardUnknownFieldsParser.wrap(config.getParserForType()).parseFrom(config.toByteString());
		reloader.reload(TextFormat.printer().printToString(known));
		return ReloadConfigResponse.newBuilder().setStatus(StatusProto.getDefaultInstance()).build();
	}

	private static Mono<PredictResponse> predict(ProtocolContext view, PredictRequest request) {
		String signature = signature(request.getModelSpec());
		CallTarget target = path(request.getModelSpec()).target(view.catalog(), signature);
		return new GrpcCalls(view, CallOptions.single()).call(target, request, (version, memory) -> {
			ServedFunction function = predictFunction(version);
			List<String> wanted = wantedOutputs(request.getOutputFilterList(), function.signature());
			Map<String, Tensor> inputs = new TreeMap<>();
			request.getInputsMap().forEach((name, proto) -> inputs.put(name, GrpcTensors.read(name, proto, memory)));
			ModelSpec answered = answeredBy(version.version(), signature);
			CallInput input = CallInput.withAnyShapes(Tensors.of(inputs), function.signature())
				.withOutputs((request.getOutputFilterCount() > 0) ? Set.copyOf(wanted) : null);
			return new Decoded<>(input, outputs -> {
				PredictResponse.Builder reply = PredictResponse.newBuilder().setModelSpec(answered);
				wanted.forEach(name -> reply.putOutputs(name,
						GrpcTensors.write(InferRequest.rectangular(name, outputs.get(name)))));
				return reply.build();
			});
		});
	}

	private static GetModelMetadataResponse metadata(ProtocolContext view, GetModelMetadataRequest request) {
		if (!Set.copyOf(request.getMetadataFieldList()).equals(Set.of(SIGNATURES))) {
			throw new InvalidInputException(
					"The request must ask for the metadata field " + SIGNATURES + ", and for no other.", "");
		}
		return path(request.getModelSpec()).lease(view.catalog()).use(version -> {
			SignatureDefMap signatures = SignatureDefMap.newBuilder()
				.putAllSignatureDef(new TfServingModels(view).signatures(version))
				.build();
			return GetModelMetadataResponse.newBuilder()
				.setModelSpec(answeredBy(version, ""))
				.putMetadata(SIGNATURES, Any.pack(signatures))
				.build();
		});
	}

	private static Mono<InferenceResult> runOne(ProtocolContext view, ModelSpec spec, String method, Input input) {
		return runAll(view, List.of(InferenceTask.newBuilder().setModelSpec(spec).setMethodName(method).build()), input)
			.single();
	}

	/** One version answers all tasks: the one that the first task names. */
	private static Flux<InferenceResult> runAll(ProtocolContext view, List<InferenceTask> tasks, Input input) {
		if (tasks.stream().map(task -> task.getModelSpec().getName()).distinct().count() != 1
				|| tasks.stream().map(task -> signature(task.getModelSpec())).distinct().count() != tasks.size()) {
			throw new InvalidInputException("The tasks must name one model, and each a signature of its own.",
					"Send at least one task.");
		}
		GrpcCalls calls = new GrpcCalls(view, CallOptions.single());
		return Flux.using(() -> path(tasks.get(0).getModelSpec()).lease(view.catalog()),
				held -> Flux.fromIterable(tasks).concatMap(task -> run(held.get(), task, input, calls)), Lease::close);
	}

	private static Mono<InferenceResult> run(ModelVersion version, InferenceTask task, Input input, GrpcCalls calls) {
		boolean classifies = task.getMethodName().equals(CLASSIFY);
		if (!classifies && !task.getMethodName().equals(REGRESS)) {
			throw new TfException(StatusCode.UNIMPLEMENTED,
					"The method '" + ErrorText.shorten(task.getMethodName()) + "' is not supported.",
					"Use " + CLASSIFY + " or " + REGRESS + ".");
		}
		String name = signature(task.getModelSpec());
		CallTarget target = CallTarget.of(ClientErrors.asBadRequest(() -> version.function(name)));
		return calls.call(target, input, (leased, memory) -> {
			FunctionSignature signature = leased.function().signature();
			ExampleOutputs.check(name, signature, classifies);
			Tensor examples = GrpcTensors.examples(input, memory);
			return new Decoded<>(CallInput.withAnyShapes(Tensors.of(PredictJson.EXAMPLES_INPUT, examples), signature),
					outputs -> result(outputs, examples.size(), classifies).setModelSpec(answeredBy(version, name))
						.build());
		});
	}

	private static InferenceResult.Builder result(Tensors outputs, int examples, boolean classifies) {
		InferenceResult.Builder result = InferenceResult.newBuilder();
		if (classifies) {
			for (List<ExampleOutputs.ScoredClass> classes : ExampleOutputs.classification(outputs, examples)) {
				Classifications.Builder row = result.getClassificationResultBuilder().addClassificationsBuilder();
				classes.forEach(one -> row.addClassesBuilder().setLabel(one.label()).setScore(one.score()));
			}
		}
		else {
			for (float value : ExampleOutputs.regression(outputs, examples).toFloatArray()) {
				result.getRegressionResultBuilder().addRegressionsBuilder().setValue(value);
			}
		}
		return result;
	}

	/** In Predict alone, TF Serving calls an unknown signature a failed precondition. */
	private static ServedFunction predictFunction(LeasedVersion version) {
		try {
			return version.function();
		}
		catch (UnknownNameException unknown) {
			throw new TfException(StatusCode.FAILED_PRECONDITION, unknown.problem(), unknown.fix());
		}
	}

	private static List<String> wantedOutputs(List<String> filter, FunctionSignature signature) {
		List<String> all = signature.outputs().stream().map(TensorSpec::name).toList();
		if (!all.containsAll(filter) || Set.copyOf(filter).size() < filter.size()) {
			throw new InvalidInputException("The output_filter " + ErrorText.shorten(filter.toString())
					+ " names an output that is unknown, or one twice.", "The outputs are " + all + ".");
		}
		return filter.isEmpty() ? all : filter;
	}

	private static String signature(ModelSpec spec) {
		return spec.getSignatureName().isEmpty() ? ModelVersion.DEFAULT_SIGNATURE : spec.getSignatureName();
	}

	private static ModelSpec answeredBy(ModelVersion version, String signature) {
		return ModelSpec.newBuilder()
			.setName(version.name())
			.setVersion(Int64Value.of(version.version()))
			.setSignatureName(signature)
			.build();
	}

}
