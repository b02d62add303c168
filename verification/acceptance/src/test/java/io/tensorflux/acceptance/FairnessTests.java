package io.tensorflux.acceptance;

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

import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import org.springframework.context.annotation.Bean;
import org.springframework.web.server.WebFilter;
import org.springframework.web.util.ContentCachingResponseWrapper;

import io.tensorflux.ModelRepository;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.reactive.TfClients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

/** One caller's slow, endless or huge work must cost the others nothing. */
@ParameterizedClass
@ValueSource(strings = { "reactive", "servlet" })
class FairnessTests {

	private static final String FOR_EVER = "{\"inputs\":1000000000000000}";

	private static final int CORES = Runtime.getRuntime().availableProcessors();

	private static App app;

	@org.junit.jupiter.params.Parameter
	String stack;

	private final ExecutorService callers = Executors.newCachedThreadPool();

	@BeforeParameterizedClassInvocation
	static void start(String stack) {
		app = new App(stack, Application.class, "tensorflux.models.count_to.location=../../testdata/models/count_to",
				"tensorflux.models.count_to.deadline=300ms",
				"tensorflux.models.patient.location=../../testdata/models/count_to",
				"tensorflux.models.count_each.location=../../testdata/models/count_each",
				"tensorflux.models.count_each.batching.independent-rows=true",
				"tensorflux.models.repeat_word.location=../../testdata/models/repeat_word",
				"tensorflux.models.echo.location=../../testdata/models/echo_f32", "tensorflux.batching.enabled=true",
				"tensorflux.batching.max-queued-rows=64", "tensorflux.web.timeout=0",
				"tensorflux.web.max-response-size=1MB");
	}

	@AfterParameterizedClassInvocation
	static void stop() {
		app.close();
	}

	@AfterEach
	void allWorkHasStopped() {
		this.callers.shutdownNow();
		await().until(() -> nativeCalls() == 0 && app.bean(ServedModels.class).bytesInFlight() == 0);
	}

	private static long nativeCalls() {
		return Thread.getAllStackTraces()
			.values()
			.stream()
			.filter(frames -> frames.length > 0 && frames[0].getMethodName().equals("TF_SessionRun"))
			.count();
	}

	private static Http.Answer predict(String model, String body, String... headers) {
		return app.http.post("/v1/models/" + model + ":predict", body, headers);
	}

	private <T> List<CompletableFuture<T>> together(int count, Supplier<T> call) {
		return IntStream.range(0, count).mapToObj(i -> CompletableFuture.supplyAsync(call, this.callers)).toList();
	}

	@Test
	void aDeadlineStopsAnEndlessLoopAndTheModelAnswersAgain() {
		together(2 * CORES, () -> predict("count_to", FOR_EVER)).forEach(reply -> reply.join().is(504, "300 ms"));
		await().untilAsserted(() -> predict("count_to", "{\"inputs\":3}").is(200, "3"));
	}

	/** A servlet is not told when its client leaves. */
	@Test
	void aClientThatLeavesStopsItsLoop() throws IOException {
		assumeTrue(this.stack.equals("reactive"));
		try (Socket leaving = app.http.open("/v1/models/patient:predict", "Content-Length: " + FOR_EVER.length())) {
			leaving.getOutputStream().write(FOR_EVER.getBytes(StandardCharsets.UTF_8));
			await().during(Duration.ofMillis(300)).until(() -> nativeCalls() == 1);
			predict("echo", "{\"instances\":[[1]]}").is(200);
		}
		await().until(() -> nativeCalls() == 0);
	}

	@Test
	void aCancelledMonoStopsItsLoop() {
		Counter client = TfClients.create(Counter.class, app.bean(ModelRepository.class).model("patient"));
		Disposable endless = client.count(Long.MAX_VALUE).subscribe();
		await().during(Duration.ofMillis(300)).until(() -> nativeCalls() == 1);
		endless.dispose();
		await().until(() -> nativeCalls() == 0);
		assertThat(client.count(3).block()).isEqualTo(3);
	}

	@Test
	void noSingleCallIsRefusedBesideSixteenStreams() {
		List<CompletableFuture<Http.Answer>> streams = together(16,
				() -> app.http.post("/v1/models/count_each:stream", "2000\n2001\n".repeat(1000)));
		do {
			predict("count_each", "{\"instances\":[7]}").is(200, "7");
		}
		while (!streams.stream().allMatch(CompletableFuture::isDone));
		streams.forEach(stream -> assertThat(stream.join().text().lines()).hasSize(2000)
			.allMatch(line -> line.contains("\"prediction\":200")));
	}

	@Test
	void filtersThatBlockOnTheWayOutHoldUpNobodyElse() {
		Semaphore blocked = app.bean(Application.class).blocked;
		List<CompletableFuture<Http.Answer>> slow = new ArrayList<>();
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
		app.http
			.post("/v2/models/repeat_word/infer",
					"{\"inputs\":[{\"name\":\"n\",\"datatype\":\"INT64\",\"shape\":[],\"data\":[200000]}]}")
			.is(413, "web.max-response-size");
		assertThat(app.http.post("/v1/models/repeat_word:stream", "200000\n1").text().lines()).satisfiesExactly(
				line -> assertThat(line).contains("web.max-response-size"), line -> assertThat(line).contains("word"));
	}

	interface Counter {

		Mono<Long> count(long n);

	}

	static class Application {

		final Semaphore blocked = new Semaphore(0);

		/**
		 * It blocks the thread that signals the answer, unless that is an event loop,
		 * which no filter may block.
		 */
		@Bean
		WebFilter slowOnWebFlux() {
			return (exchange, chain) -> {
				if (exchange.getRequest().getHeaders().containsHeader("Slow")) {
					exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(() -> {
						assertThat(Schedulers.isInNonBlockingThread()).isFalse();
						this.blocked.acquireUninterruptibly();
					}));
				}
				return chain.filter(exchange);
			};
		}

		@Bean
		Filter slowOnServlets() {
			return (request, response, chain) -> {
				ContentCachingResponseWrapper held = new ContentCachingResponseWrapper((HttpServletResponse) response);
				boolean slow = ((HttpServletRequest) request).getHeader("Slow") != null;
				chain.doFilter(request, slow ? held : response);
				if (slow) {
					this.blocked.acquireUninterruptibly();
					held.copyBodyToResponse();
				}
			};
		}

	}

}
