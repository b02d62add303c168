package io.tensorflux.benchmarks;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;

import io.tensorflux.Tensor;
import io.tensorflux.acceptance.RawGrpc;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.kafka.JavaProcess;
import io.tensorflux.server.ServerJar;

/**
 * TF Serving's Predict over gRPC: one picture beside our own JSON route, and one row from
 * 64 callers beside verification/benchmarks/peer_grpc.py.
 */
final class GrpcLoad {

	private static final MethodDescriptor<byte[], byte[]> PREDICT = RawGrpc
		.unary("tensorflow.serving.PredictionService/Predict");

	private static final int CALLERS = 64;

	private static final int CONNECTIONS = 8;

	private static final long TURN_NANOS = 1_000_000_000L;

	private GrpcLoad() {
	}

	static void run() throws Exception {
		int peerPort = JavaProcess.freePort();
		Process python = new ProcessBuilder(Scratch.python(), "verification/benchmarks/peer_grpc.py",
				Integer.toString(peerPort))
			.redirectErrorStream(true)
			.redirectOutput(ProcessBuilder.Redirect.DISCARD)
			.start();
		try (Scratch scratch = new Scratch();
				ServerJar ours = scratch.server("--tensorflux.models.echo.location=testdata/models/echo_f32",
						"--tensorflux.models.fashion_mlp.location=testdata/models/fashion_mlp", "--enable_batching")) {
			List<ManagedChannel> toOurs = channels(ours.grpcPort);
			List<ManagedChannel> toPeer = channels(peerPort);
			byte[] row = request("fashion_mlp", "pixels", Tensor.of(Floats.random(784), 1, 784));
			for (int turn = 0; turn < 40; turn++) {
				eachMicros(toOurs, row, CALLERS);
			}
			double[] rows = Turns.medians(2, 7,
					List.of(() -> eachMicros(toOurs, row, CALLERS), () -> eachMicros(toPeer, row, CALLERS)));
			Figures.report("gRPC, 64 callers", rows[0], "Python grpcio", rows[1], 4);

			float[] pixels = Floats.random(224 * 224 * 3);
			byte[] picture = request("echo", "x", Tensor.of(pixels, 1, pixels.length));
			HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
			HttpRequest json = HttpRequest
				.newBuilder(URI.create("http://127.0.0.1:" + ours.port + "/v1/models/echo:predict"))
				.POST(HttpRequest.BodyPublishers
					.ofByteArray(("{\"instances\":[" + Arrays.toString(pixels).replace(" ", "") + "]}")
						.getBytes(StandardCharsets.US_ASCII)))
				.build();
			double[] pictures = Turns.medians(5, 5,
					List.of(() -> eachMicros(toOurs, picture, 1), () -> eachMicros(http, json)));
			Figures.report("gRPC, one picture", pictures[0], "our JSON route", pictures[1], 5);
			Stream.concat(toOurs.stream(), toPeer.stream()).forEach(ManagedChannel::shutdownNow);
		}
		finally {
			python.descendants().forEach(ProcessHandle::destroy);
			python.destroy();
		}
	}

	private static List<ManagedChannel> channels(int port) {
		return Stream
			.generate(() -> NettyChannelBuilder.forAddress("127.0.0.1", port).usePlaintext().directExecutor().build())
			.limit(CONNECTIONS)
			.toList();
	}

	private static double eachMicros(HttpClient http, HttpRequest request) throws IOException, InterruptedException {
		long start = System.nanoTime();
		int calls = 0;
		for (; System.nanoTime() - start < TURN_NANOS; calls++) {
			if (http.send(request, HttpResponse.BodyHandlers.ofByteArray()).statusCode() != 200) {
				throw new IllegalStateException("A request failed");
			}
		}
		return (System.nanoTime() - start) / 1e3 / calls;
	}

	private static double eachMicros(List<ManagedChannel> channels, byte[] request, int callers) {
		long start = System.nanoTime();
		List<Caller> running = IntStream.range(0, callers)
			.mapToObj(i -> new Caller(channels.get(i % CONNECTIONS), request, start + TURN_NANOS))
			.toList();
		running.forEach(Caller::onCompleted);
		long calls = running.stream().mapToLong(caller -> caller.done.join()).sum();
		return (System.nanoTime() - start) / 1e3 / calls;
	}

	private static byte[] request(String model, String input, Tensor value) {
		ByteString entry = field(1, ByteString.copyFromUtf8(input))
			.concat(field(2, TensorProtos.toProto(value).toByteString()));
		return field(1, field(1, ByteString.copyFromUtf8(model))).concat(field(2, entry)).toByteArray();
	}

	private static ByteString field(int number, ByteString content) {
		return UnknownFieldSet.newBuilder()
			.addField(number, UnknownFieldSet.Field.newBuilder().addLengthDelimited(content).build())
			.build()
			.toByteString();
	}

	/** Makes one call after another until the turn ends. */
	private static final class Caller implements StreamObserver<byte[]> {

		final CompletableFuture<Long> done = new CompletableFuture<>();

		private final ManagedChannel channel;

		private final byte[] request;

		private final long end;

		private long calls;

		Caller(ManagedChannel channel, byte[] request, long end) {
			this.channel = channel;
			this.request = request;
			this.end = end;
		}

		@Override
		public void onNext(byte[] reply) {
			this.calls++;
		}

		@Override
		public void onError(Throwable failure) {
			this.done.completeExceptionally(failure);
		}

		@Override
		public void onCompleted() {
			if (System.nanoTime() - this.end < 0) {
				ClientCalls.asyncUnaryCall(this.channel.newCall(PREDICT, CallOptions.DEFAULT.withWaitForReady()),
						this.request, this);
			}
			else {
				this.done.complete(this.calls);
			}
		}

	}

}
