package io.tensorflux.acceptance;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.test.simple.SimpleTracer;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Flux;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.monitoring.LoggedCall;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.reactive.TfOperators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

/** Drift and the request log, in a running application. */
class TrafficWatchTests extends RepositoryTest {

	private static final String LOG = "tensorflux.models.m.request-log.";

	private double count(String outcome) {
		return this.app.bean(MeterRegistry.class)
			.get("tensorflux.request.log")
			.tag("outcome", outcome)
			.functionCounter()
			.count();
	}

	private void stream(Supplier<String> word) {
		Flux.range(0, 2000)
			.map(i -> Tensors.of("x", Tensor.scalar(word.get())))
			.transform(TfOperators.infer(repository().model("m").function()))
			.blockLast();
	}

	@Test
	void driftIsAGaugeAndAPictureInWhichTextStaysText() throws Exception {
		Models.copy("echo_str", this.root.resolve("m/1"));
		start("reactive", "tensorflux.models.m.drift.enabled=true", "tensorflux.models.m.drift.exclude=y");
		Random random = new Random(1);
		Supplier<List<Double>> scores = () -> this.app.bean(MeterRegistry.class)
			.find("tensorflux.drift")
			.gauges()
			.stream()
			.map(Gauge::value)
			.toList();
		stream(() -> "w" + random.nextInt(5));
		await().untilAsserted(() -> assertThat(scores.get()).singleElement().matches(score -> score < 0.1));
		stream(() -> "<script>\0");
		await().until(() -> scores.get().get(0) > 1);
		this.app.http.get("/actuator/tensorflow/models/m/drift").is(200, "first traffic", "input x");
		byte[] svg = this.app.http.get("/actuator/tensorflow/models/m/drift", "Accept", "image/svg+xml")
			.is(200, "&lt;script")
			.bytes();
		assertThat(DocumentBuilderFactory.newInstance()
			.newDocumentBuilder()
			.parse(new ByteArrayInputStream(svg))
			.getElementsByTagName("script")
			.getLength()).isZero();
		this.app.http.get("/actuator/tensorflow/models/m/rollout").is(404, "rollout.strategy=shadow");
		Models.copy("echo_str", this.root.resolve("m/2"));
		await().atMost(Duration.ofSeconds(30)).until(() -> scores.get().isEmpty());
	}

	@Test
	void theDashboardAndTheAlertsNameMetersThatExist() throws IOException {
		Models.numbered(this.root.resolve("m"), 1);
		start("reactive", "tensorflux.models.m.drift.enabled=true", "tensorflux.models.m.rollout.strategy=shadow",
				LOG + "enabled=true", LOG + "path=" + this.scratch);
		Models.numbered(this.root.resolve("m"), 2);
		this.app.http.post("/v1/models/m:predict", "{\"instances\": [1]}").is(200);
		List<String> named = Pattern.compile("tensorflux_(drift|shadow|rollout|request)\\w*")
			.matcher(Files.readString(Path.of("../../docs/grafana-dashboard.json"))
					+ Files.readString(Path.of("../../docs/alerts.yml")))
			.results()
			.map(MatchResult::group)
			.map(meter -> "\n" + meter + "{")
			.toList();
		await().atMost(Duration.ofSeconds(30))
			.untilAsserted(() -> assertThat(this.app.http.get("/actuator/prometheus").text()).contains(named));
		assertThat(named).hasSizeGreaterThan(5);
	}

	@Test
	void aLogRollsLeavesFieldsOutAndServesAsSamplesOrWarmUp() throws IOException {
		Models.copy("payment_risk", this.root.resolve("m/1"));
		Path folder = this.scratch.resolve("log");
		start("servlet", LOG + "enabled=true", LOG + "sample-rate=1", LOG + "path=" + folder, LOG + "exclude=flagged",
				LOG + "max-file-size=2KB", LOG + "max-files=2");
		String request = JsonMapper.shared().readTree(Models.golden("payment_risk")).get("request").toString();
		IntStream.range(0, 10).forEach(i -> this.app.http.post("/v1/models/m:predict", request).is(200));
		await().until(() -> count("written") == 10);
		List<Path> files;
		try (Stream<Path> listed = Files.list(folder)) {
			files = listed.sorted().toList();
		}
		assertThat(files).hasSize(2).allMatch(file -> file.toFile().length() <= 2048);
		JsonNode line = JsonMapper.shared().readTree(Files.readAllLines(files.get(0)).get(0));
		assertThat(line.at("/response/outputs").propertyNames()).containsExactly("probability");
		assertThat(line.propertyNames()).contains("time", "version", "logFormat");

		String wrong = Files.readString(files.get(0)).replace("980.0", "1.0");
		Models.write(Models.copy("payment_risk", this.root.resolve("m/2"))
			.resolve("assets.extra/" + files.get(0).getFileName()), wrong);
		awaitRefused("m", 2, "does not reproduce");
		Path good = Models.copy("payment_risk", this.root.resolve("m/3"));
		Models.write(good.resolve("assets.extra/requests.jsonl"), Files.readString(files.get(0)));
		Models.write(good.resolve("assets.extra/warmup.jsonl"), wrong);
		awaitServed("m", 3);
		assertThat(repository().status().get(0).detail())
			.contains("samples reproduced: %1$s; warm-up requests run: %1$s;".formatted(wrong.lines().count()));
	}

	@Test
	void aLogThatCannotBeWrittenDropsAndCounts() throws IOException {
		Models.numbered(this.root.resolve("m"), 1);
		start("reactive", LOG + "enabled=true", LOG + "sample-rate=1",
				LOG + "path=" + Models.write(this.scratch.resolve("a file"), ""));
		this.app.http.post("/v1/models/m:predict", "{\"instances\": [1]}").is(200);
		await().until(() -> count("dropped") == 1);
	}

	@Test
	void aSlowSinkOfTheApplicationsBlocksNobodyAndGetsTheTrace() {
		Models.numbered(this.root.resolve("m"), 1);
		this.app = new App("none", SlowSink.class, "tensorflux.repository.path=" + this.root, LOG + "enabled=true",
				LOG + "sample-rate=1", LOG + "exclude=x");
		GraphFunction model = repository().model("m").function();
		Tracer tracer = this.app.bean(Tracer.class);
		Span span = tracer.nextSpan().start();
		try (Tracer.SpanInScope scope = tracer.withSpan(span)) {
			IntStream.range(0, 20).forEach(i -> model.call(Tensor.of(new float[1 << 19])));
		}
		assertThat(count("dropped")).isPositive();
		this.app.bean(SlowSink.class).turns.release(20);
		await().until(() -> count("written") + count("dropped") == 20);
		assertThat(this.app.bean(SlowSink.class).calls).isNotEmpty()
			.allMatch(call -> span.context().traceId().equals(call.traceId()) && call.inputs().size() == 0
					&& call.version() == 1);
	}

	@Test
	void aMistypedExclusionOrAMissingPlaceStopsTheStart() {
		Models.numbered(this.root.resolve("m"), 1);
		assertThatThrownBy(() -> start("none", LOG + "enabled=true")).hasStackTraceContaining("nowhere to go");
		assertThatThrownBy(() -> start("none", LOG + "enabled=true", LOG + "path=" + this.scratch, LOG + "exclude=X"))
			.hasStackTraceContaining("names 'X'");
	}

	static class SlowSink {

		final Semaphore turns = new Semaphore(0);

		final List<LoggedCall> calls = new CopyOnWriteArrayList<>();

		@Bean
		RequestLogSink sink() {
			return call -> {
				this.turns.acquireUninterruptibly();
				this.calls.add(call);
			};
		}

		@Bean
		Tracer tracer() {
			return new SimpleTracer();
		}

	}

}
