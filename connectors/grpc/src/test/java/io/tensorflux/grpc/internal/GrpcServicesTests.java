package io.tensorflux.grpc.internal;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;

import com.google.protobuf.ByteString;
import com.google.protobuf.Int64Value;
import io.grpc.Compressor;
import io.grpc.CompressorRegistry;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.BlockingClientCall;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.Example;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.Arguments;
import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.grpc.internal.inference.GRPCInferenceServiceGrpc;
import io.tensorflux.grpc.internal.inference.InferTensorContents;
import io.tensorflux.grpc.internal.inference.ModelConfigRequest;
import io.tensorflux.grpc.internal.inference.ModelInferRequest;
import io.tensorflux.grpc.internal.inference.ModelInferResponse;
import io.tensorflux.grpc.internal.inference.ModelMetadataRequest;
import io.tensorflux.grpc.internal.inference.ModelReadyRequest;
import io.tensorflux.grpc.internal.inference.ModelStatisticsRequest;
import io.tensorflux.grpc.internal.inference.ModelStreamInferResponse;
import io.tensorflux.grpc.internal.inference.RepositoryIndexRequest;
import io.tensorflux.grpc.internal.inference.RepositoryModelLoadRequest;
import io.tensorflux.grpc.internal.inference.RepositoryModelUnloadRequest;
import io.tensorflux.grpc.internal.inference.ServerLiveRequest;
import io.tensorflux.grpc.internal.inference.ServerMetadataRequest;
import io.tensorflux.grpc.internal.inference.ServerReadyRequest;
import io.tensorflux.grpc.internal.serving.ClassificationRequest;
import io.tensorflux.grpc.internal.serving.GetModelMetadataRequest;
import io.tensorflux.grpc.internal.serving.GetModelStatusRequest;
import io.tensorflux.grpc.internal.serving.InferenceTask;
import io.tensorflux.grpc.internal.serving.Input;
import io.tensorflux.grpc.internal.serving.ModelServiceGrpc;
import io.tensorflux.grpc.internal.serving.ModelSpec;
import io.tensorflux.grpc.internal.serving.MultiInferenceRequest;
import io.tensorflux.grpc.internal.serving.MultiInferenceResponse;
import io.tensorflux.grpc.internal.serving.PredictRequest;
import io.tensorflux.grpc.internal.serving.PredictResponse;
import io.tensorflux.grpc.internal.serving.PredictionServiceGrpc;
import io.tensorflux.grpc.internal.serving.RegressionRequest;
import io.tensorflux.grpc.internal.serving.ReloadConfigRequest;
import io.tensorflux.grpc.internal.serving.SignatureDefMap;
import io.tensorflux.grpc.spi.GrpcServices;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.serving.spi.ModelCatalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

/** The services on a real server on loopback. Python's own clients call them in CI. */
class GrpcServicesTests {

	private static final TfContext CONTEXT = TfContext.create();

	private static final Tensor ROW = Tensor.of(new float[] { 1, 3, 2 }, 1, 3);

	private static final List<String> INTEGERS = List.of("int8", "uint8", "uint64");

	private static ManagedRepository repository;

	private static ServedModels models;

	private static Server server;

	private static ManagedChannel channel;

	@BeforeAll
	static void start(@TempDir Path folder) throws IOException {
		Awaitility.setDefaultPollInterval(Duration.ofMillis(2));
		repository = ManagedRepository.create(CONTEXT, new RepositoryOptions(Duration.ZERO, Duration.ZERO, 0),
				ModelOptions.DEFAULTS);
		Stream.of("echo_f32", "echo_u8", "echo_bool", "echo_str", "two_in_two_out", "count_to", "repeat_word")
			.forEach(name -> repository.load(name, Path.of("../../testdata/models", name)));
		INTEGERS.forEach(name -> repository.load(name, Path.of("../../testdata/values", name)));
		BiFunction<Ops, Arguments, Operand<?>> feature = (tf,
				in) -> Examples.parse(tf, in.get(0), TensorSpec.of("x", DType.FLOAT32, 1)).get("x");
		repository.load("examples",
				CONTEXT.export(folder,
						Map.of("regress",
								CONTEXT.define("regress")
									.input("inputs", DType.STRING, -1)
									.body((tf, in) -> Map.of("outputs", feature.apply(tf, in))),
								"classify",
								CONTEXT.define("classify")
									.input("inputs", DType.STRING, -1)
									.body((tf, in) -> Map.of("scores", feature.apply(tf, in))))));
		models = ServedModels.of(CONTEXT, ModelCatalog.of(repository, name -> !name.equals("echo_bool"), List::of),
				new ProtocolOptions("", false, 1 << 20, 1 << 20, 64 << 20, 2, Duration.ZERO, JsonLimits.DEFAULTS),
				() -> true);
		server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
			.decompressorRegistry(GrpcServices.decompressors())
			.maxInboundMessageSize(4 << 20)
			.addService(GrpcServices.prediction(models))
			.addService(GrpcServices.models(models, false, null))
			.addService(GrpcServices.inference(models, false))
			.build()
			.start();
		channel = NettyChannelBuilder.forAddress("127.0.0.1", server.getPort()).usePlaintext().build();
	}

	@AfterEach
	void noMemoryStaysCharged() {
		await().until(() -> models.bytesInFlight() == 0);
	}

	@AfterAll
	static void stop() {
		channel.shutdownNow();
		server.shutdownNow();
		repository.close();
		CONTEXT.close();
	}

	@Test
	void predictTakesPackedAndTypedValuesAndFillsShortLists() {
		PredictResponse reply = predictions().predict(request("echo_f32", "x", TensorProtos.toProto(ROW)).build());
		assertThat(reply.getOutputsOrThrow("y").getFloatValList()).containsExactly(1f, 3f, 2f);
		assertThat(reply.getModelSpec().getVersion().getValue()).isOne();
		assertThat(predictions()
			.predict(request("echo_f32", "x", floats(1, 4).addFloatVal(1).addFloatVal(2).build()).build())
			.getOutputsOrThrow("y")
			.getFloatValList()).containsExactly(1f, 2f, 2f, 2f);
		PredictRequest.Builder two = request("two_in_two_out", "a", floats(1, 2).addFloatVal(1).build()).putInputs("b",
				TensorProtos.toProto(Tensor.of(new int[] { 3 })));
		assertThat(predictions().predict(two.addOutputFilter("sum").build()).getOutputsMap()).containsOnlyKeys("sum");
		assertFails(Status.Code.INVALID_ARGUMENT, () -> predictions().predict(two.addOutputFilter("sum").build()));
	}

	@ParameterizedTest
	@EnumSource(DType.class)
	void everyTypeIsReadAsItWasWritten(DType type) {
		Tensor tensor = (type == DType.STRING) ? Tensor.of(new String[] { "é", "" }) : (type == DType.BOOL)
				? Tensor.of(new boolean[] { true, false })
				: Tensor.of(type, ByteBuffer.wrap(HexFormat.of().parseHex("c1".repeat(2 * type.byteSize()))), 2);
		assertThat(TensorProtos.fromProto(GrpcTensors.write(tensor))).isEqualTo(tensor);
	}

	/**
	 * Returns the shared table's lines for narrow integers, which alone travel in a wider
	 * type.
	 */
	static Stream<String> narrowIntegers() throws IOException {
		return Files.readAllLines(Path.of("../../testdata/values.csv"))
			.stream()
			.filter(line -> line.matches("u?int8,-?\\d+,.*"));
	}

	@ParameterizedTest
	@MethodSource("narrowIntegers")
	void aValueHasTheOutcomeThatItHasInEveryFrontEnd(String line) {
		String[] cells = line.split(",", -1);
		DType type = DType.valueOf(cells[0].toUpperCase(Locale.ROOT));
		int value = Integer.parseInt(cells[1]);
		PredictRequest predict = request(cells[0], "x", floats(1).setDtype(type.dataType()).addIntVal(value).build())
			.build();
		InferTensorContents.Builder contents = InferTensorContents.newBuilder();
		ModelInferRequest infer = typed(type,
				(type == DType.INT8) ? contents.addIntContents(value) : contents.addUintContents(value));
		for (Supplier<Tensor> call : List.<Supplier<Tensor>>of(
				() -> TensorProtos.fromProto(predictions().predict(predict).getOutputsOrThrow("y")),
				() -> answer(type, infer))) {
			if (cells[3].isEmpty()) {
				assertThat(call.get().toInt()).isEqualTo(Integer.parseInt(cells[2]));
			}
			else {
				assertThatThrownBy(call::get).hasMessageContainingAll("INVALID_ARGUMENT", "'x'", cells[3]);
			}
		}
	}

	@Test
	void anUnsignedNumberKeepsItsHighestBit() {
		assertThat(answer(DType.UINT64, typed(DType.UINT64, InferTensorContents.newBuilder().addUint64Contents(-1))))
			.hasToString("uint64[1] [18446744073709551615]");
	}

	@Test
	void anOutputThatIsNotAskedForDoesNotCountTowardsTheLimit() {
		repository.load("encoder", Path.of("../../testdata/ranking/encoder"));
		Tensor x = Tensor.zeros(DType.FLOAT32, 2, 4);
		PredictRequest.Builder predict = request("encoder", "x", TensorProtos.toProto(x));
		assertFails(Status.Code.RESOURCE_EXHAUSTED, () -> predictions().predict(predict.build()));
		assertThat(predictions().predict(predict.addOutputFilter("embedding").build())
			.getOutputsOrThrow("embedding")
			.getFloatValList()).hasSize(8);
		ModelInferRequest.Builder infer = infer("", x).toBuilder().setModelName("encoder");
		infer.addOutputsBuilder().setName("embedding");
		assertThat(GRPCInferenceServiceGrpc.newBlockingStub(channel).modelInfer(infer.build()).getRawOutputContents(0))
			.hasSize(32);
	}

	@Test
	void aSignatureWithoutOutputsRunsInBothProtocols() {
		GraphFunction add = repository.load("accumulator", Path.of("../../testdata/ordinary/accumulator"))
			.function("add");
		Tensor two = Tensor.of(new float[] { 2 });
		assertThat(
				predictions().predict(request("accumulator", "x", TensorProtos.toProto(two)).build()).getOutputsMap())
			.isEmpty();
		ModelInferRequest.Builder request = ModelInferRequest.newBuilder().setModelName("accumulator");
		request.addInputsBuilder()
			.setName("x")
			.setDatatype("FP32")
			.addShape(1)
			.getContentsBuilder()
			.addFp32Contents(10);
		assertThat(GRPCInferenceServiceGrpc.newBlockingStub(channel).modelInfer(request.build()).getOutputsList())
			.isEmpty();
		assertThat(add.call(two).single().toFloatArray()).containsExactly(5 + 2 + 10 + 2);

		GraphFunction offset = repository.load("resettable", Path.of("../../testdata/ordinary/resettable")).function();
		predictions().predict(PredictRequest.newBuilder()
			.setModelSpec(ModelSpec.newBuilder().setName("resettable").setSignatureName("reset"))
			.build());
		assertThat(offset.call(two).single()).isEqualTo(two);
	}

	@Test
	void mistakesGetUpstreamsCodes() {
		Function<UnaryOperator<ModelSpec.Builder>, ThrowingCallable> with = change -> () -> predictions()
			.predict(request("", "x", TensorProtos.toProto(ROW))
				.setModelSpec(change.apply(ModelSpec.newBuilder().setName("echo_f32")))
				.build());
		assertFails(Status.Code.INVALID_ARGUMENT, with.apply(ModelSpec.Builder::clearName));
		assertFails(Status.Code.NOT_FOUND, with.apply(spec -> spec.setName("echo_bool")));
		assertFails(Status.Code.NOT_FOUND, with.apply(spec -> spec.setVersion(Int64Value.of(2))));
		assertFails(Status.Code.INVALID_ARGUMENT, with.apply(spec -> spec.setVersionLabel("canary")));
		assertFails(Status.Code.FAILED_PRECONDITION, with.apply(spec -> spec.setSignatureName("other")));
		assertFails(Status.Code.INVALID_ARGUMENT, with.apply(spec -> spec.setName("echo_u8")));
		assertFails(Status.Code.PERMISSION_DENIED, () -> ModelServiceGrpc.newBlockingStub(channel)
			.handleReloadConfigRequest(ReloadConfigRequest.getDefaultInstance()));
	}

	@Test
	void aShapeThatClaimsTooMuchIsRefused() {
		assertFails(Status.Code.RESOURCE_EXHAUSTED, () -> predictions()
			.predict(request("echo_f32", "x", floats(1L << 40, 1L << 40).addFloatVal(1).build()).build()));
		assertFails(Status.Code.RESOURCE_EXHAUSTED,
				() -> predictions().predict(request("echo_f32", "x", floats(1L << 40, 0).build()).build()));
		assertFails(Status.Code.INVALID_ARGUMENT, () -> predictions().predict(
				request("echo_f32", "x", floats(1, 1 << 30).setTensorContent(ByteString.copyFrom(new byte[4])).build())
					.build()));
		ModelInferRequest.Builder huge = infer("", ROW).toBuilder();
		huge.getInputsBuilder(0).setShape(0, 1L << 40);
		assertFails(Status.Code.INVALID_ARGUMENT,
				() -> GRPCInferenceServiceGrpc.newBlockingStub(channel).modelInfer(huge.build()));
		assertFails(Status.Code.RESOURCE_EXHAUSTED, () -> predictions()
			.predict(request("repeat_word", "n", TensorProtos.toProto(Tensor.scalar(1_000_000L))).build()));
	}

	@Test
	void aDeadlineOrALeavingClientStopsALoop() {
		PredictRequest endless = request("count_to", "n", TensorProtos.toProto(Tensor.scalar(1L << 50))).build();
		for (int i = 0; i < 6; i++) {
			assertFails(Status.Code.DEADLINE_EXCEEDED,
					() -> predictions().withDeadlineAfter(60, TimeUnit.MILLISECONDS).predict(endless));
			Future<?> left = PredictionServiceGrpc.newFutureStub(channel).predict(endless);
			await().until(() -> models.bytesInFlight() > 0);
			left.cancel(true);
		}
		assertThat(predictions().withDeadlineAfter(20, TimeUnit.SECONDS)
			.predict(request("count_to", "n", TensorProtos.toProto(Tensor.scalar(3L))).build())
			.getOutputsCount()).isOne();
	}

	@Test
	void examplesAreClassifiedAndRegressedWithTheirContext() throws IOException {
		Input.Builder input = Input.newBuilder();
		input.getExampleListWithContextBuilder()
			.setContext(Example.parseFrom(Examples.encode(Tensors.of("x", Tensor.scalar(2.5f)))))
			.addExamples(Example.getDefaultInstance());
		ModelSpec classify = ModelSpec.newBuilder().setName("examples").setSignatureName("classify").build();
		ModelSpec regress = classify.toBuilder().setSignatureName("regress").build();
		MultiInferenceResponse both = predictions().multiInference(MultiInferenceRequest.newBuilder()
			.setInput(input)
			.addTasks(InferenceTask.newBuilder().setModelSpec(classify).setMethodName("tensorflow/serving/classify"))
			.addTasks(InferenceTask.newBuilder().setModelSpec(regress).setMethodName("tensorflow/serving/regress"))
			.build());
		assertThat(both.getResults(0).getClassificationResult().getClassifications(0).getClasses(0).getScore())
			.isEqualTo(2.5f);
		assertThat(both.getResults(1).getRegressionResult().getRegressions(0).getValue()).isEqualTo(2.5f);
		assertThat(predictions().regress(RegressionRequest.newBuilder().setModelSpec(regress).setInput(input).build())
			.getResult()).isEqualTo(both.getResults(1).getRegressionResult());
		assertFails(Status.Code.INVALID_ARGUMENT, () -> predictions()
			.classify(ClassificationRequest.newBuilder().setModelSpec(regress).setInput(input).build()));
		assertThat(predictions().getModelMetadata(
				GetModelMetadataRequest.newBuilder().setModelSpec(classify).addMetadataField("signature_def").build())
			.getMetadataOrThrow("signature_def")
			.unpack(SignatureDefMap.class)
			.getSignatureDefMap()).containsKeys("classify", "regress");
		assertThat(ModelServiceGrpc.newBlockingStub(channel)
			.getModelStatus(GetModelStatusRequest.newBuilder().setModelSpec(classify).build())
			.toString()).contains("version: 1", "AVAILABLE");
	}

	@Test
	void modelsAreDescribedAsOverRest() {
		GRPCInferenceServiceGrpc.GRPCInferenceServiceBlockingStub inference = GRPCInferenceServiceGrpc
			.newBlockingStub(channel);
		assertThat(inference.serverLive(ServerLiveRequest.getDefaultInstance()).getLive()).isTrue();
		assertThat(inference.serverReady(ServerReadyRequest.getDefaultInstance()).getReady()).isTrue();
		assertThat(inference.serverMetadata(ServerMetadataRequest.getDefaultInstance()).getName())
			.isEqualTo("tensorflux");
		assertThat(inference.modelReady(ModelReadyRequest.newBuilder().setName("echo_f32").build()).getReady())
			.isTrue();
		assertThat(inference.modelReady(ModelReadyRequest.newBuilder().setName("echo_bool").build()).getReady())
			.isFalse();
		assertThat(inference.modelMetadata(ModelMetadataRequest.newBuilder().setName("echo_f32").build()).toString())
			.contains("versions: \"1\"", "datatype: \"FP32\"", "shape: -1");
		assertThat(inference.modelConfig(ModelConfigRequest.newBuilder().setName("echo_f32").build()).toString())
			.contains("max_batch_size: 256", "TYPE_FP32");
		assertThat(inference.modelStatistics(ModelStatisticsRequest.getDefaultInstance()).toString())
			.contains("echo_u8");
		assertThat(inference.repositoryIndex(RepositoryIndexRequest.getDefaultInstance()).toString())
			.contains("echo_u8", "READY")
			.doesNotContain("echo_bool");
		assertFails(Status.Code.PERMISSION_DENIED,
				() -> inference.repositoryModelLoad(RepositoryModelLoadRequest.getDefaultInstance()));
		assertFails(Status.Code.PERMISSION_DENIED,
				() -> inference.repositoryModelUnload(RepositoryModelUnloadRequest.getDefaultInstance()));
	}

	@Test
	void everyMethodOfTheProtocolsIsBound() {
		Map.of(GrpcServices.prediction(models), PredictionServiceGrpc.getServiceDescriptor(),
				GrpcServices.models(models, false, null), ModelServiceGrpc.getServiceDescriptor(),
				GrpcServices.inference(models, false), GRPCInferenceServiceGrpc.getServiceDescriptor())
			.forEach((service, generated) -> assertThat(service.bindService().getMethods())
				.hasSameSizeAs(generated.getMethods()));
	}

	@ParameterizedTest
	@ValueSource(strings = { "io.tensorflux.web.spi.WebFluxRoutes", "org.springframework.http.HttpHeaders" })
	void theServicesNeedNoWebStack(String type) {
		assertThatExceptionOfType(ClassNotFoundException.class).isThrownBy(() -> Class.forName(type));
	}

	@Test
	void typedContentsMustFitTheirType() {
		ModelInferRequest.Builder request = ModelInferRequest.newBuilder().setModelName("echo_u8");
		InferTensorContents.Builder contents = request.addInputsBuilder()
			.setName("x")
			.setDatatype("UINT8")
			.addShape(1)
			.addShape(2)
			.getContentsBuilder()
			.addUintContents(1)
			.addUintContents(255);
		assertThat(GRPCInferenceServiceGrpc.newBlockingStub(channel)
			.modelInfer(request.build())
			.getRawOutputContents(0)
			.toByteArray()).containsExactly(1, -1);
		contents.setUintContents(1, 256);
		assertFails(Status.Code.INVALID_ARGUMENT,
				() -> GRPCInferenceServiceGrpc.newBlockingStub(channel).modelInfer(request.build()));
	}

	@Test
	void aStreamKeepsOrderSurvivesABadRequestAndWaitsForItsReader() throws Exception {
		BlockingClientCall<ModelInferRequest, ModelStreamInferResponse> stream = GRPCInferenceServiceGrpc
			.newBlockingV2Stub(channel)
			.modelStreamInfer();
		stream.write(infer("bad", ROW).toBuilder().setModelName("absent").build());
		AtomicInteger sent = new AtomicInteger();
		// The server must stop reading long before the 400 MB that would go through
		// otherwise.
		assertThatExceptionOfType(TimeoutException.class).isThrownBy(() -> {
			for (; sent.get() < 2000; sent.incrementAndGet()) {
				stream.write(infer(sent.toString(), Tensor.zeros(DType.FLOAT32, 1, 50_000)), 500,
						TimeUnit.MILLISECONDS);
			}
		});
		stream.halfClose();
		ModelStreamInferResponse failed = stream.read();
		assertThat(failed.getErrorMessage()).contains("absent");
		assertThat(failed.getInferResponse().getParametersOrThrow("triton_final_response").getBoolParam()).isTrue();
		for (int i = 0; i < sent.get(); i++) {
			ModelInferResponse reply = stream.read().getInferResponse();
			assertThat(reply.getId()).isEqualTo(Integer.toString(i));
			assertThat(reply.getParametersOrThrow("triton_final_response").getBoolParam()).isTrue();
		}
		assertThat(stream.read()).isNull();
	}

	@Test
	void stringsMayBePackedAsTensorFlowPacksThem() {
		String text = "a".repeat(200);
		assertThat(packedStrings(3, "0200c801" + "c3a9" + "61".repeat(200))).containsExactly("é", "", text);
		for (String wrong : List.of("01", "010161", "0101616263", "ffffffff0f0261", "8080", "ff".repeat(12))) {
			assertFails(Status.Code.INVALID_ARGUMENT, () -> packedStrings(2, wrong));
		}
		assertFails(Status.Code.INVALID_ARGUMENT, () -> packedStrings(1L << 40, "00"));
	}

	private static List<String> packedStrings(long count, String hex) {
		TensorProto packed = floats(count).setDtype(DataType.DT_STRING)
			.setTensorContent(ByteString.fromHex(hex))
			.build();
		return predictions().predict(request("echo_str", "x", packed).build())
			.getOutputsOrThrow("y")
			.getStringValList()
			.stream()
			.map(ByteString::toStringUtf8)
			.toList();
	}

	@Test
	void deflateIsReadWithinTheLimits() {
		assertThat(deflated(DeflaterOutputStream::new, 1000).getRawOutputContents(0)).hasSize(4000);
		// The first is past the limit on bodies, and the second past gRPC's own too.
		assertFails(Status.Code.RESOURCE_EXHAUSTED, () -> deflated(DeflaterOutputStream::new, 500_000));
		assertFails(Status.Code.RESOURCE_EXHAUSTED, () -> deflated(DeflaterOutputStream::new, 2_000_000));
		assertFails(Status.Code.INVALID_ARGUMENT, () -> deflated(BufferedOutputStream::new, 10));
	}

	private static ModelInferResponse deflated(UnaryOperator<OutputStream> packer, int floats) {
		CompressorRegistry compressors = CompressorRegistry.newEmptyInstance();
		compressors.register(new Compressor() {
			@Override
			public String getMessageEncoding() {
				return "deflate";
			}

			@Override
			public OutputStream compress(OutputStream out) {
				return packer.apply(out);
			}
		});
		ManagedChannel own = NettyChannelBuilder.forAddress("127.0.0.1", server.getPort())
			.usePlaintext()
			.compressorRegistry(compressors)
			.build();
		try {
			return GRPCInferenceServiceGrpc.newBlockingStub(own)
				.withCompression("deflate")
				.modelInfer(infer("", Tensor.zeros(DType.FLOAT32, 1, floats)));
		}
		finally {
			own.shutdownNow();
		}
	}

	private static ModelInferRequest infer(String id, Tensor x) {
		ModelInferRequest.Builder request = ModelInferRequest.newBuilder()
			.setModelName("echo_f32")
			.setId(id)
			.addRawInputContents(ByteString.copyFrom(x.toBuffer()));
		request.addInputsBuilder().setName("x").setDatatype("FP32").addShape(x.dim(0)).addShape(x.dim(1));
		return request.build();
	}

	private static ModelInferRequest typed(DType type, InferTensorContents.Builder contents) {
		ModelInferRequest.Builder request = ModelInferRequest.newBuilder().setModelName(type.toString());
		request.addInputsBuilder().setName("x").setDatatype(type.name()).addShape(1).setContents(contents);
		return request.build();
	}

	private static Tensor answer(DType type, ModelInferRequest request) {
		return Tensor.of(type,
				GRPCInferenceServiceGrpc.newBlockingStub(channel)
					.modelInfer(request)
					.getRawOutputContents(0)
					.asReadOnlyByteBuffer(),
				1);
	}

	private static TensorProto.Builder floats(long... shape) {
		return TensorProto.newBuilder().setDtype(DataType.DT_FLOAT).setTensorShape(Shapes.toProto(Shape.of(shape)));
	}

	private static PredictRequest.Builder request(String model, String input, TensorProto value) {
		return PredictRequest.newBuilder().setModelSpec(ModelSpec.newBuilder().setName(model)).putInputs(input, value);
	}

	private static PredictionServiceGrpc.PredictionServiceBlockingStub predictions() {
		return PredictionServiceGrpc.newBlockingStub(channel);
	}

	private static void assertFails(Status.Code code, ThrowingCallable call) {
		assertThatExceptionOfType(StatusRuntimeException.class).isThrownBy(call)
			.satisfies(failure -> assertThat(failure.getStatus().getCode()).as(failure.getMessage()).isEqualTo(code));
	}

}
