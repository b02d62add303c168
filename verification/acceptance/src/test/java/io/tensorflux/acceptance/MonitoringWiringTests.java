package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.test.simple.SimpleTracer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;

import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.monitoring.LoggedCall;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.monitoring.RolloutEvent;
import io.tensorflux.monitoring.RolloutEvent.Step;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** The actuator and monitoring, as Spring Boot wires them from the properties. */
class MonitoringWiringTests {

	private static final String ROOT = "/actuator/tensorflow";

	private static final String M = "tensorflux.models.m.";

	@TempDir
	Path scratch;

	@ParameterizedTest
	@ValueSource(strings = { "reactive", "servlet" })
	void theEndpointHealthAndMetersAnswerOverHttp(String stack) throws IOException {
		Path model = Models.numbered(this.scratch.resolve("m"), 1).getParent();
		try (App app = new App(stack, Listener.class, M + "location=" + model,
				"tensorflux.repository.poll-interval=20ms", "tensorflux.repository.quiet-period=50ms",
				"management.endpoint.tensorflow.access=unrestricted", M + "drift.enabled=true",
				M + "rollout.strategy=shadow", M + "request-log.enabled=true",
				M + "request-log.path=" + this.scratch.resolve("log"))) {
			Http http = app.http;
			Listener listener = app.bean(Listener.class);
			Models.numbered(model, 2);
			Flux.range(0, 40)
				.flatMap(i -> Mono.fromCallable(() -> http.post("/v1/models/m:predict", "{\"instances\": [1]}").is(200))
					.subscribeOn(Http.CALLERS), 8)
				.blockLast();
			http.post("/v1/models/m:predict", "{\"instances\": [true]}").is(400);
			assertThat(listener.calls).extracting(Observation.Context::getParentObservation)
				.hasSize(41)
				.doesNotContainNull()
				.doesNotHaveDuplicates();
			assertThat(listener.calls).extracting(call -> call.getContextualName() + call.getAllKeyValues())
				.contains(
						"m[keyValue(function=serving_default),keyValue(model=m),keyValue(outcome=error),keyValue(version=1)]");
			assertThat(app.bean(MeterRegistry.class).get("tensorflux.calls").tag("outcome", "success").timer().count())
				.isEqualTo(40);

			List<String> named = Pattern.compile("tensorflux_(drift|shadow|rollout|request)\\w*")
				.matcher(Files.readString(Path.of("../../docs/grafana-dashboard.json"))
						+ Files.readString(Path.of("../../docs/alerts.yml")))
				.results()
				.map(meter -> "\n" + meter.group() + "{")
				.toList();
			assertThat(named).hasSizeGreaterThan(5);
			await().atMost(Duration.ofSeconds(30))
				.untilAsserted(() -> assertThat(http.get("/actuator/prometheus").text()).contains(named));
			http.get("/actuator/prometheus")
				.is(200, "tensorflux_rollout_steps_total{model=\"m\",step=\"promoted\"} 1.0",
						"tensorflux_shadow_evidence{figure=\"disagreement\",model=\"m\",version=\"2\"}");

			http.get("/actuator/health").is(200, "\"m\":[1]");
			http.get(ROOT).is(200, "tensorflowVersion");
			http.get(ROOT + "/absent").is(404, "devices");
			http.get(ROOT + "/models/m").is(200, "AVAILABLE");
			http.get(ROOT + "/models/m/graph?version=1&signature=serving_default&type=mul&filter=&page=0&size=1")
				.is(200, "\"matching\":1");
			http.get(ROOT + "/models/m/graph?scope=absent&format=dot").is(404, "no scope");
			http.get(ROOT + "/models/m/graph", "Accept", "text/vnd.graphviz").is(200, "digraph");
			assertThat(http.get(ROOT + "/models/m/graph", "Accept", "image/svg+xml")
				.is(200, "</svg>")
				.header("Content-Type")).startsWith("image/svg+xml");
			http.post(ROOT + "/models/m/profile/serving_default", "").is(200, "traceEvents");
			http.post(ROOT + "/models/m/reject", "").is(200, "an operator rejected it");
			await().untilAsserted(() -> assertThat(listener.steps).extracting(RolloutEvent::step)
				.contains(Step.SHADOWING, Step.REJECTED));
		}
	}

	@Test
	void aSinkBeanGetsTheTraceAndWritesAreOffByDefault() {
		try (App app = new App("reactive", Sink.class, M + "location=../../testdata/models/echo_f32",
				M + "request-log.enabled=true", M + "request-log.sample-rate=1", M + "request-log.exclude=x")) {
			Tracer tracer = app.bean(Tracer.class);
			Span span = tracer.nextSpan().start();
			try (Tracer.SpanInScope scope = tracer.withSpan(span)) {
				app.bean(ModelRepository.class).model("m").function().call(Tensor.of(new float[1], 1, 1));
			}
			await().untilAsserted(() -> assertThat(app.bean(Sink.class).calls).singleElement()
				.matches(call -> span.context().traceId().equals(call.traceId()) && call.inputs().size() == 0));
			assertThat(app.http.post(ROOT + "/models/m/reload", "").status()).isIn(404, 405);
		}
	}

	@Test
	void eachModelIsRewrittenAsItsPropertiesSay() {
		String location = ".location=../../testdata/optimizer/doubles";
		try (App app = new App("reactive", "tensorflux.optimize.enabled=false", "tensorflux.models.plain" + location,
				"tensorflux.models.narrow" + location, "tensorflux.models.narrow.optimize.enabled=true",
				"tensorflux.models.narrow.optimize.precision=bfloat16",
				M + "location=../../testdata/outcomes/rounds_real_calls", M + "optimize.enabled=true",
				M + "optimize.backend=tensorflow")) {
			app.http.get(ROOT + "/models/plain").is(200, "optimize.enabled is false");
			app.http.get(ROOT + "/models/narrow").is(200, "bfloat16 is not used, since TensorFlow converted no op");
			app.http.get(ROOT + "/models/m").is(200, "\"rewritten\":true");
		}
	}

	static class Listener implements ObservationHandler<Observation.Context> {

		final List<Observation.Context> calls = new CopyOnWriteArrayList<>();

		final List<RolloutEvent> steps = new CopyOnWriteArrayList<>();

		@Override
		public boolean supportsContext(Observation.Context context) {
			return "tensorflux.calls".equals(context.getName());
		}

		@Override
		public void onStop(Observation.Context context) {
			this.calls.add(context);
		}

		@EventListener
		void on(RolloutEvent event) {
			this.steps.add(event);
		}

	}

	static class Sink {

		final List<LoggedCall> calls = new CopyOnWriteArrayList<>();

		@Bean
		RequestLogSink sink() {
			return this.calls::add;
		}

		@Bean
		Tracer tracer() {
			return new SimpleTracer();
		}

	}

}
