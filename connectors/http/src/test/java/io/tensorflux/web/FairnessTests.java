package io.tensorflux.web;

import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

import io.tensorflux.ModelRepository;
import io.tensorflux.reactive.TfClients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

/** One caller's slow, endless or huge work must cost the others nothing. */
@ParameterizedClass
@EnumSource(TestServer.class)
class FairnessTests {

	private static final String FOR_EVER = "{\"inputs\":1000000000000000}";

	private static final int CORES = Runtime.getRuntime().availableProcessors();

	private final ExecutorService callers = Executors.newCachedThreadPool();

	private final TestServer server;

	private final TestClient http;

	FairnessTests(TestServer server) {
		this.server = server;
		this.http = server.client("patient");
	}

	@AfterEach
	void allWorkHasStopped() {
		this.callers.shutdownNow();
		await().until(() -> nativeCalls() == 0 && this.server.bytesInFlight("patient") == 0);
	}

	private static long nativeCalls() {
		return Thread.getAllStackTraces()
			.values()
			.stream()
			.filter(frames -> frames.length > 0 && frames[0].getMethodName().equals("TF_SessionRun"))
			.count();
	}

	private TestClient.Answer predict(String model, String body, String... headers) {
		return this.http.post("/v1/models/" + model + ":predict", body, headers);
	}

	private <T> List<CompletableFuture<T>> together(int count, Supplier<T> call) {
		return IntStream.range(0, count).mapToObj(i -> CompletableFuture.supplyAsync(call, this.callers)).toList();
	}

	@Test
	void aDeadlineStopsAnEndlessLoopAndTheModelAnswersAgain() {
		together(2 * CORES, () -> predict("hasty", FOR_EVER)).forEach(reply -> reply.join().is(504, "300 ms"));
		await().untilAsserted(() -> predict("hasty", "{\"inputs\":3}").is(200, "3"));
	}

	/** A servlet is not told when its client leaves. */
	@Test
	void aClientThatLeavesStopsItsLoop() throws IOException {
		assumeTrue(this.server == TestServer.WEBFLUX_ON_NETTY);
		try (Socket leaving = this.http.open("/v1/models/count_to:predict", "Content-Length: " + FOR_EVER.length())) {
			leaving.getOutputStream().write(FOR_EVER.getBytes(StandardCharsets.UTF_8));
			await().during(Duration.ofMillis(300)).until(() -> nativeCalls() == 1);
			predict("echo", "{\"instances\":[[1]]}").is(200);
		}
		await().until(() -> nativeCalls() == 0);
	}

	@Test
	void aCancelledMonoStopsItsLoop() {
		Counter client = TfClients.create(Counter.class, this.server.bean(ModelRepository.class).model("count_to"));
		Disposable endless = client.count(Long.MAX_VALUE).subscribe();
		await().during(Duration.ofMillis(300)).until(() -> nativeCalls() == 1);
		endless.dispose();
		await().until(() -> nativeCalls() == 0);
		assertThat(client.count(3).block()).isEqualTo(3);
	}

	@Test
	void noSingleCallIsRefusedBesideSixteenStreams() {
		List<CompletableFuture<TestClient.Answer>> streams = together(16,
				() -> this.http.post("/v1/models/shared:stream", "2000\n2001\n".repeat(1000)));
		do {
			predict("shared", "{\"instances\":[7]}").is(200, "7");
		}
		while (!streams.stream().allMatch(CompletableFuture::isDone));
		streams.forEach(stream -> assertThat(stream.join().text().lines()).hasSize(2000)
			.allMatch(line -> line.contains("\"prediction\":200")));
	}

	@Test
	void filtersThatBlockOnTheWayOutHoldUpNobodyElse() {
		Semaphore blocked = this.server.bean(Semaphore.class);
		List<CompletableFuture<TestClient.Answer>> slow = new ArrayList<>();
		for (int i = 0; i < 2 * CORES; i++) {
			slow.addAll(together(1, () -> predict("echo", "{\"instances\":[[1]]}", "Slow", "true")));
			await().until(() -> blocked.getQueueLength() == slow.size());
		}
		IntStream.range(0, 20).forEach(i -> predict("echo", "{\"instances\":[[1]]}").is(200));
		blocked.release(slow.size());
		slow.forEach(reply -> reply.join().is(200));
	}

	@Test
	void anAnswerThatIsTooLargeIsRefusedByName() {
		predict("repeat_word", "{\"inputs\":1000}").is(200, "word");
		predict("repeat_word", "{\"inputs\":200000}").is(413, "web.max-response-size");
		this.http
			.post("/v2/models/repeat_word/infer",
					"{\"inputs\":[{\"name\":\"n\",\"datatype\":\"INT64\",\"shape\":[],\"data\":[200000]}]}")
			.is(413, "web.max-response-size");
		assertThat(this.http.post("/v1/models/repeat_word:stream", "200000\n1").text().lines()).satisfiesExactly(
				line -> assertThat(line).contains("web.max-response-size"), line -> assertThat(line).contains("word"));
	}

	interface Counter {

		Mono<Long> count(long n);

	}

}
