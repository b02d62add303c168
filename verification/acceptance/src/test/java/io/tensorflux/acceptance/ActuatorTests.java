package io.tensorflux.acceptance;

import java.io.ByteArrayInputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;

import static org.assertj.core.api.Assertions.assertThat;

@ParameterizedClass
@ValueSource(strings = { "reactive", "servlet" })
class ActuatorTests {

	private static final String ROOT = "/actuator/tensorflow";

	private static App app;

	private static Http http;

	@org.junit.jupiter.params.Parameter
	String stack;

	@BeforeParameterizedClassInvocation
	static void start(String stack) {
		app = new App(stack, Application.class, Stream
			.concat(Stream.of("fashion_mlp", "fashion_png", "echo_f32", "scalar_in")
				.map(name -> "tensorflux.models." + name + ".location=../../testdata/models/" + name),
					Stream.of("management.endpoint.tensorflow.access=unrestricted", "tensorflux.batching.enabled=true"))
			.toArray(String[]::new));
		http = app.http;
	}

	@AfterParameterizedClassInvocation
	static void stop() {
		app.close();
	}

	private static List<String> boxes(String path) throws Exception {
		Http.Answer svg = http.get(ROOT + path, "Accept", "image/svg+xml").is(200);
		assertThat(svg.header("Content-Type")).startsWith("image/svg+xml");
		org.w3c.dom.NodeList boxes = javax.xml.parsers.DocumentBuilderFactory.newDefaultInstance()
			.newDocumentBuilder()
			.parse(new ByteArrayInputStream(svg.bytes()))
			.getElementsByTagName("g");
		return IntStream.range(0, boxes.getLength())
			.mapToObj(i -> boxes.item(i).getChildNodes().item(1).getTextContent())
			.toList();
	}

	@Test
	void describesWhatIsLoaded() {
		http.get(ROOT).is(200, "\"tensorflowVersion\":\"2.18", "tensorfluxVersion", "intraOpThreads", "\"CPU:0\"");
		http.get(ROOT + "/devices").is(200, "memoryLimit");
		assertThat(http.get(ROOT + "/variables")
			.is(200, "{\"name\":\"secret\",\"type\":\"float32\",\"shape\":[],\"bytes\":4")
			.text()).doesNotContain("1234");
		http.get(ROOT + "/models").is(200, "fashion_png");
		http.get(ROOT + "/models/scalar_in")
			.is(200, "AVAILABLE", "made-up inputs: 1 of 1", "\"inputs\":[\"x: float32[]\"]",
					"\"verdict\":\"unbatched\"", "has no batch axis");
		http.get(ROOT + "/functions/layers").is(200, "\"cause\":\"first use\"");
		http.get(ROOT + "/models/absent").is(404, "fashion_mlp");
		http.get(ROOT + "/absent").is(404, "devices");
		http.get("/actuator/health").is(200, "\"fashion_mlp\":[1]");
	}

	@Test
	void listsOperationsWithoutValues() {
		JsonNode page = http.get(ROOT + "/models/fashion_mlp/graph?type=matmul&size=1&page=2").is(200).json();
		assertThat(List.of(page.at("/counts/MatMul").asInt(), page.at("/counts/Relu").asInt(),
				page.get("matching").asInt(), page.get("operations").size()))
			.containsExactly(3, 2, 3, 1);
		assertThat(page.at("/operations/0").toString()).contains("StatefulPartitionedCall/", "float32[-1, 10]",
				"\"transpose_a\":false");
		assertThat(http.get(ROOT + "/functions/layers/graph?size=1000").is(200, "Const").text()).doesNotContain("1234",
				"4321");
		http.get(ROOT + "/models/fashion_mlp/graph?size=0").is(400);
	}

	@Test
	void drawsGraphsAndFoldsLargeOnes() throws Exception {
		assertThat(boxes("/models/fashion_mlp/graph")).containsExactly("pixels", "MatMul", "BiasAdd", "Relu", "MatMul",
				"BiasAdd", "Relu", "MatMul", "BiasAdd", "Softmax", "output_0");
		assertThat(boxes("/models/fashion_png/graph")).contains("image_bytes", "label", "scores")
			.hasSizeLessThanOrEqualTo(40);
		assertThat(boxes("/functions/layers/graph")).hasSize(12).contains("block_9", "<b>&\"x'");
		assertThat(boxes("/functions/layers/graph?scope=block_9")).hasSize(10).containsOnly("Mul");
		http.get(ROOT + "/functions/layers/graph", "Accept", "text/vnd.graphviz")
			.is(200, "digraph", "n0 -> n1", "<b>&amp;\\\"x'");
		http.get(ROOT + "/functions/layers/graph?format=svg").is(200, "href='?format=svg&amp;scope=block_9'");
	}

	@Test
	void profilesReloadsAndClears() {
		JsonNode profile = http.post(ROOT + "/models/fashion_mlp/profile", "").is(200, "MatMul").json();
		assertThat(profile.get("traceEvents")).hasSameSizeAs(profile.get("operations"))
			.allMatch(event -> event.get("ph").asString().equals("X") && event.get("dur").asDouble() >= 0);
		assertThat(profile.at("/operations/0/micros").asDouble()).isPositive();
		http.post(ROOT + "/models/fashion_png/profile/serving_default", "").is(200, "DecodeImage");
		http.post(ROOT + "/models/fashion_mlp/reload", "").is(200, "AVAILABLE");
		assertThat(app.bean(MeterRegistry.class)
			.get("tensorflux.loads")
			.tags("model", "fashion_mlp", "outcome", "admitted")
			.timer()
			.count()).isEqualTo(2);
		http.post(ROOT + "/functions/layers/clear", "").is(200, "\"traces\":[]");
		app.bean(TfContext.class).function("layers").call(Tensor.scalar(1f));
		assertThat(app.bean(MeterRegistry.class).get("tensorflux.traces").tag("function", "layers").counter().count())
			.isEqualTo(2);
	}

	@Test
	void countsUsersCallsAndKeepsEachUnderItsOwnRequest() {
		MeterRegistry meters = app.bean(MeterRegistry.class);
		Flux.range(0, 40)
			.flatMap(i -> Mono
				.fromCallable(
						() -> http.post("/v1/models/echo_f32:predict", "{\"instances\":[[" + i + "],[1]]}").is(200))
				.subscribeOn(Http.CALLERS), 8)
			.blockLast();
		http.post("/v1/models/echo_f32:predict", "{\"instances\":[[true]]}").is(400);
		Map<String, Long> calls = meters.get("tensorflux.calls")
			.tag("model", "echo_f32")
			.timers()
			.stream()
			.collect(Collectors.toMap(timer -> timer.getId().getTag("outcome"),
					io.micrometer.core.instrument.Timer::count));
		assertThat(calls).isEqualTo(Map.of("success", 40L, "error", 1L));
		assertThat(meters.get("tensorflux.rows").tag("model", "echo_f32").counter().count()).isEqualTo(80);
		assertThat(meters.get("tensorflux.batch.size").tag("model", "echo_f32").summary().totalAmount()).isEqualTo(80);
		assertThat(meters.get("tensorflux.queue.wait").tag("model", "echo_f32").timer().count()).isEqualTo(40);
		assertThat(meters.get("tensorflux.native.memory").tag("holder", "models").gauge().value()).isBetween(1e6,
				meters.get("tensorflux.native.resident").gauge().value());
		assertThat(app.bean(Application.class).observed.stream()
			.filter(call -> call.getContextualName().equals("echo_f32"))
			.map(Observation.Context::getParentObservation)).hasSize(41).doesNotContainNull().doesNotHaveDuplicates();
		assertThat(app.bean(Application.class).observed.stream().map(call -> call.getAllKeyValues().toString()))
			.contains(
					"[keyValue(function=serving_default),keyValue(model=echo_f32),keyValue(outcome=error),keyValue(version=1)]");
	}

	static class Application implements ObservationHandler<Observation.Context> {

		final List<Observation.Context> observed = new CopyOnWriteArrayList<>();

		Application(TfContext context) {
			TfVariable<TFloat32> secret = context.variable("secret", TFloat32.class, Tensor.scalar(1234f));
			context.define("layers").input("x", DType.FLOAT32).body((tf, in) -> {
				Operand<TFloat32> value = in.get(0);
				for (int i = 0; i < 100; i++) {
					value = tf.withName("block_" + i / 10 + "_step" + i).math.mul(value,
							(i == 0) ? secret.read(tf) : tf.constant(4321f));
				}
				return Map.of("<b>&\"x'", value);
			}).signature();
		}

		@Override
		public boolean supportsContext(Observation.Context context) {
			return "tensorflux.calls".equals(context.getName());
		}

		@Override
		public void onStop(Observation.Context context) {
			this.observed.add(context);
		}

	}

}
