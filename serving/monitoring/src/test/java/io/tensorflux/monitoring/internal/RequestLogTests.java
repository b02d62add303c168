package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.VersionStatus;
import io.tensorflux.monitoring.LoggedCall;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.monitoring.spi.RequestLogOptions;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.CallInput;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class RequestLogTests extends MonitoredModelTest {

	private void startLogging(Path folder, RequestLogSink sink, String... exclude) {
		start(all -> all.enableRequestLog("m", new RequestLogOptions(1, Set.of(exclude), folder, 2048, 2), sink,
				observation -> Thread.currentThread().getName()));
	}

	private double calls(String outcome) {
		return count("tensorflux.request.log", "outcome", outcome);
	}

	private static List<Path> list(Path folder) throws IOException {
		try (Stream<Path> files = Files.list(folder)) {
			return files.sorted().toList();
		}
	}

	@Test
	void aLogRollsLeavesFieldsOutAndServesAsSamplesOrWarmUp() throws IOException {
		copy("payment_risk", 1, Map.of());
		startLogging(this.scratch.resolve("log"), null, "flagged");
		Tensors payment = Tensors.of(Map.of("amount", Tensor.of(new float[] { 980 }), "country",
				Tensor.of(new String[] { "DE" }), "card_age_days", Tensor.of(new long[] { 30 }), "history",
				Tensor.of(new float[16], 1, 16), "online", Tensor.of(new boolean[1])));
		IntStream.range(0, 20).forEach(i -> model().call(payment));
		soon().until(() -> calls("written") == 20);
		List<Path> files = list(this.scratch.resolve("log"));
		assertThat(files).hasSize(2).allMatch(file -> file.toFile().length() <= 2048);
		JsonNode line = JsonMapper.shared().readTree(Files.readAllLines(files.get(0)).get(0));
		assertThat(line.at("/response/outputs").propertyNames()).containsExactly("probability");
		assertThat(line.propertyNames()).contains("time", "version", "logFormat", "traceId");

		String log = Files.readString(files.get(0));
		String wrong = log.replace("980.0", "1.0");
		copy("payment_risk", 2, Map.of(files.get(0).getFileName().toString(), wrong));
		assertThat(awaitState(2, VersionStatus.State.REFUSED).detail()).contains("does not reproduce");
		copy("payment_risk", 3, Map.of("requests.jsonl", log, "warmup.jsonl", wrong));
		assertThat(awaitState(3, VersionStatus.State.AVAILABLE).detail())
			.contains("samples reproduced: %1$s; warm-up requests run: %1$s;".formatted(wrong.lines().count()));
	}

	@Test
	void theLogGetsOutputsThatTheCallerDoesNotWantUnlessTheyAreExcluded() throws IOException {
		export(1,
				maker -> maker.define("three")
					.input("x", DType.FLOAT32, -1)
					.body((tf, in) -> Map.of("a", in.get(0), "b", in.get(0), "c", in.get(0))));
		List<LoggedCall> logged = new CopyOnWriteArrayList<>();
		startLogging(null, logged::add, "c");
		CallInput input = CallInput.arguments(Tensors.of("x", Tensor.of(new float[1]))).withOutputs(Set.of("a"));
		assertThat(Invoker.of(this.context)
			.prepare(CallTarget.of(model()), CallOptions.single(), version -> List.of(input))
			.await()
			.only()
			.get()
			.names()).containsExactly("a", "b");
		stop();
		assertThat(logged.get(0).outputs().names()).containsExactly("a", "b");
	}

	@Test
	void aRowWithSharedInputsIsLoggedAsTheCallThatItWas() throws IOException {
		export(1,
				maker -> maker.define("three")
					.input("k", DType.FLOAT32)
					.input("user", DType.FLOAT32, 2)
					.input("x", DType.FLOAT32, -1)
					.body((tf, in) -> Map.of("a", in.get(0), "b", in.get(1), "c", in.get(2))));
		List<LoggedCall> logged = new CopyOnWriteArrayList<>();
		startLogging(null, logged::add);
		Tensors row = Tensors
			.of(Map.of("k", Tensor.scalar(1f), "user", Tensor.of(new float[] { 2, 3 }), "x", Tensor.scalar(4f)));
		Invoker.of(this.context)
			.prepare(CallTarget.of(model()), CallOptions.single(), version -> List.of(CallInput.row(row)))
			.await();
		Tensors arguments = row.with("x", Tensor.of(new float[] { 4 }));
		Tensors answer = model().call(arguments);
		stop();
		assertThat(logged.get(0).inputs().toMap()).isEqualTo(arguments.toMap());
		assertThat(logged.get(0).outputs()).isEqualTo(answer);
	}

	@Test
	void aLogThatCannotBeWrittenDropsAndCounts() throws IOException {
		export(1, 1, "x");
		startLogging(Files.createFile(this.scratch.resolve("a file")), null);
		model().call(Tensor.of(new float[1]));
		soon().until(() -> calls("dropped") == 1);
	}

	@Test
	void callsThatStillWaitAreWrittenWhenTheContextCloses() throws IOException {
		export(1, 1, "x");
		List<LoggedCall> logged = new CopyOnWriteArrayList<>();
		startLogging(null, logged::add);
		model().call(Tensor.of(new float[1]));
		stop();
		assertThat(logged).hasSize(1);
	}

	@Test
	void aSlowSinkBlocksNobodyAndGetsTheTraceOfTheCallersThread() throws IOException {
		export(1, 1, "x");
		Semaphore turns = new Semaphore(0);
		List<LoggedCall> logged = new CopyOnWriteArrayList<>();
		startLogging(null, call -> {
			turns.acquireUninterruptibly();
			logged.add(call);
		}, "x");
		IntStream.range(0, 20).forEach(i -> model().call(Tensor.of(new float[1 << 19])));
		assertThat(calls("dropped")).isPositive();
		turns.release(20);
		soon().until(() -> calls("written") + calls("dropped") == 20);
		assertThat(logged).isNotEmpty()
			.allMatch(call -> Thread.currentThread().getName().equals(call.traceId()) && call.inputs().size() == 0
					&& call.version() == 1);
	}

	@Test
	void aMistypedExclusionOrAMissingPlaceStopsTheStart() throws IOException {
		export(1, 1, "x");
		assertThatThrownBy(() -> startLogging(null, null)).hasMessageContaining("nowhere to go");
		assertThatThrownBy(() -> startLogging(this.scratch, null, "X")).hasMessageContaining("names 'X'");
	}

}
