package io.tensorflux.acceptance;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CyclicBarrier;

import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TString;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import org.springframework.util.FileSystemUtils;

import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.protocol.spi.ServedModels;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** What the properties, Spring Security and the actuator add to the HTTP routes. */
@ParameterizedClass
@ValueSource(strings = { "reactive", "servlet" })
class ProtocolWiringTests {

	private static final String CREDENTIALS = "Basic "
			+ Base64.getEncoder().encodeToString("user:secret".getBytes(StandardCharsets.UTF_8));

	private static final String ECHO = "/app/ml/v1/models/echo";

	private static App app;

	@org.junit.jupiter.params.Parameter
	String stack;

	@BeforeParameterizedClassInvocation
	static void start(String stack) {
		app = new App(stack, Application.class, "secured=true", "spring.webflux.base-path=/app",
				"server.servlet.context-path=/app", "tensorflux.web.base-path=ml/", "tensorflux.web.load-enabled=true",
				"tensorflux.models.echo.location=../../testdata/models/echo_f32", "tensorflux.web.max-body-size=100KB",
				"tensorflux.web.max-bytes-in-flight=180KB", "tensorflux.web.max-nesting=8", "tensorflux.web.max-rank=3",
				"tensorflux.web.max-number-length=20", "tensorflux.web.max-streams=1", "tensorflux.web.timeout=2s",
				"tensorflux.batching.max-queued-rows=1", "tensorflux.web.max-response-size=1KB",
				"tensorflux.models.hidden.location=../../testdata/models/echo_f32",
				"tensorflux.models.hidden.exposed=false");
	}

	@AfterParameterizedClassInvocation
	static void stop() throws IOException {
		app.bean(Application.class).release();
		app.close();
	}

	private static Http.Answer post(String path, String body) {
		return app.http.post(path, body, "Authorization", CREDENTIALS);
	}

	private static Socket open(String path, String framing) throws IOException {
		return app.http.open(path, "Authorization: " + CREDENTIALS + "\r\n" + framing);
	}

	@AfterEach
	void everyRequestGivesItsMemoryBack() {
		await().until(() -> app.bean(ServedModels.class).bytesInFlight() == 0);
	}

	@Test
	void securityAndTheBasePathApply() {
		app.http.post(ECHO + ":predict", "{\"instances\":[[1]]}").is(401);
		app.http.post(ECHO + ":stream", "[1]").is(401);
		app.http.get("/app/ml/v2/models/echo").is(401);
		post(ECHO + ":predict", "{\"instances\":[[1]]}").is(200);
		post("/app/v1/models/echo:predict", "{\"instances\":[[1]]}").is(404);
		app.http.get("/app/ml/v1/openapi.json", "Authorization", CREDENTIALS).is(200, "\"url\":\"/app/ml\"");
		post("/app/actuator/tensorflow/models/echo/reload", "").is(405);
	}

	@Test
	void onlyWhatIsExposedIsServed() {
		app.http.get("/app/ml/v1/models/stuck/metadata", "Authorization", CREDENTIALS).is(200, "DT_INT32");
		post("/app/ml/v1/models/unexposed:predict", "{}").is(404, "no model 'unexposed'");
		post("/app/ml/v1/models/hidden:predict", "{}").is(404, "Use one of: echo, stuck.");
	}

	@Test
	void eachPropertyReachesTheRoutes() throws IOException {
		post("/app/ml/v2/repository/models/echo/load", "").is(200);
		post(ECHO + ":predict", "{\"inputs\":[[[[1]]]]}").is(400, "max-rank");
		post(ECHO + ":predict", "{\"other\":" + "[".repeat(9)).is(400, "max-nesting");
		post(ECHO + ":predict", "{\"inputs\":[[" + "1".repeat(21) + "]]}").is(400, "max-number-length");
		post(ECHO + ":predict", "{\"inputs\":[[" + "1,".repeat(300) + "1]]}").is(413, "max-response-size");
		post(ECHO + ":predict", "{\"inputs\":[[" + "1,".repeat(30_000) + "1]]}").is(413, "max-bytes-in-flight");
		try (Socket stream = open(ECHO + ":stream", "Transfer-Encoding: chunked")) {
			Http.chunk(stream, (" ".repeat(110_000) + "[1]\n").getBytes(StandardCharsets.UTF_8));
			Http.readUntil(stream, "max-body-size");
			post(ECHO + ":stream", "[1]").is(503, "max-streams");
		}
	}

	@Test
	void waitingCallersHoldNoThreadThatTheServerNeeds() {
		// So many callers would hold all of Reactor's elastic threads, if they ran there.
		int callers = Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE;
		CyclicBarrier allStarted = new CyclicBarrier(callers);
		Flux.range(0, callers).flatMap(i -> Mono.fromCallable(() -> {
			allStarted.await();
			return app.http.get(ECHO, "Authorization", CREDENTIALS).is(200, "AVAILABLE");
		}).subscribeOn(Http.CALLERS), callers).blockLast();
	}

	@Test
	void aStuckModelTimesOutRefusesWhenFullDropsTheWorkOfAClientThatLeftAndShowsInHealth() throws IOException {
		String path = "/app/ml/v1/models/stuck:predict";
		MeterRegistry meters = app.bean(MeterRegistry.class);
		Flux.range(0, Runtime.getRuntime().availableProcessors())
			.concatMap(i -> Mono.fromCallable(() -> post(path, "{\"inputs\":1}").is(504, "deadline")))
			.blockLast();
		try (Socket leaving = open(path, "Content-Length: 12")) {
			leaving.getOutputStream().write("{\"inputs\":1}".getBytes(StandardCharsets.UTF_8));
			await().pollInterval(Duration.ofMillis(5))
				.until(() -> meters.get("tensorflux.queue.length").tag("function", "stuck").gauge().value() == 1);
			post(path, "{\"inputs\":1}").is(503, "queue");
			// A large body is not even parsed.
			post(path, "{\"inputs\":[" + "?".repeat(70_000)).is(503, "queue");
			post(path, "{\"inputs\":1," + " ".repeat(70_000) + "\"signature_name\":\"other\"}").is(400, "other");
		}
		// A servlet is not told of the disconnect, so there the deadline does it.
		await().until(() -> meters.get("tensorflux.queue.length").tag("function", "stuck").gauge().value() == 0);
		assertThat(meters.get("tensorflux.calls")
			.tag("function", "stuck")
			.timers()
			.stream()
			.map(timer -> timer.getId().getTag("outcome")))
			.containsExactlyInAnyOrderElementsOf(this.stack.equals("reactive")
					? List.of("timeout", "refused", "error", "cancelled") : List.of("timeout", "refused", "error"));

		await().untilAsserted(() -> assertThat(meters.get("tensorflux.stuck").gauge().value())
			.isEqualTo(Runtime.getRuntime().availableProcessors()));
		app.http.get("/app/actuator/health", "Authorization", CREDENTIALS)
			.is(200, "DEGRADED", "a call of function 'stuck'");
		post(ECHO + ":predict", "{\"instances\":[[1]]}").is(200);
		app.bean(Application.class).release();
		await().until(() -> meters.get("tensorflux.stuck").gauge().value() == 0);
	}

	static class Application {

		private final Path pipe = Files.createTempDirectory("stuck").resolve("pipe");

		Application() throws IOException, InterruptedException {
			assertThat(new ProcessBuilder("mkfifo", this.pipe.toString()).start().waitFor()).isZero();
		}

		@TfFunction
		Operand<TInt32> unexposed(Ops tf) {
			return tf.constant(1);
		}

		/** Opening the pipe's other end lets all its readers go on. */
		void release() throws IOException {
			if (Files.exists(this.pipe)) {
				new RandomAccessFile(this.pipe.toFile(), "rw").close();
				FileSystemUtils.deleteRecursively(this.pipe.getParent());
			}
		}

		/**
		 * Opening a named pipe blocks inside one kernel, where TensorFlow cannot stop it.
		 */
		@TfFunction(exposed = true)
		Operand<TInt32> stuck(Ops tf, @TfInput(shape = {}) Operand<TInt32> x) {
			Operand<TString> path = tf.strings.substr(tf.constant(this.pipe.toString()), tf.constant(0),
					tf.math.mul(x, tf.constant(1000)));
			return tf.strings.stringLength(tf.io.readFile(path));
		}

	}

}
