package io.tensorflux.actuator.internal;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;
import org.w3c.dom.NodeList;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfVariable;
import io.tensorflux.actuator.spi.ActuatorFactory;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.HealthCheck;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

class ActuatorTests {

	@AutoClose
	private static final MonitoredApplication APP = new MonitoredApplication();

	@BeforeAll
	static void load() {
		Invoker.of(APP.context).configure(name -> new BatchOptions(true, 256, 2 << 20, 4096, null, Duration.ZERO));
		Stream.of("fashion_mlp", "fashion_png", "echo_f32", "scalar_in")
			.forEach(name -> APP.serve(name, "models/" + name));
		TfVariable<TFloat32> secret = APP.context.variable("secret", TFloat32.class, Tensor.scalar(1234f));
		APP.context.define("layers").input("x", DType.FLOAT32).body((tf, in) -> {
			Operand<TFloat32> value = in.get(0);
			for (int i = 0; i < 100; i++) {
				value = tf.withName("block_" + i / 10 + "_step" + i).math.mul(value,
						(i == 0) ? secret.read(tf) : tf.constant(4321f));
			}
			return Map.of("<b>&\"x'", value);
		}).signature();
	}

	private static List<String> boxes(String route) throws Exception {
		NodeList boxes = APP.get(route + "&format=svg").is(200).svgElements("g");
		return IntStream.range(0, boxes.getLength())
			.mapToObj(i -> boxes.item(i).getChildNodes().item(1).getTextContent())
			.toList();
	}

	@Test
	void describesWhatIsLoaded() {
		APP.get("")
			.is(200, "\"tensorflowVersion\":\"2.18", "tensorfluxVersion", "intraOpThreads",
					"\"shutdownTimeout\":\"PT10S\"", "\"CPU:0\"");
		APP.get("devices").is(200, "{\"devices\":[{\"name\":\"CPU:0\",\"type\":\"CPU\",\"memoryLimit\":");
		assertThat(APP.get("variables")
			.is(200, "{\"name\":\"secret\",\"type\":\"float32\",\"shape\":[],\"bytes\":4")
			.text()).doesNotContain("1234");
		APP.get("models").is(200, "fashion_png");
		APP.get("models/scalar_in")
			.is(200, "AVAILABLE", "made-up inputs: 1 of 1", "\"inputs\":[\"x: float32[]\"]",
					"\"verdict\":\"unbatched\"", "has no batch axis");
		APP.get("functions/layers").is(200, "\"cause\":\"first use\"", "\"signature\":\"");
		APP.get("models/absent").is(404, "fashion_mlp");
		APP.get("absent").is(404, "devices");
		HealthCheck.Report health = ActuatorFactory.health(APP.context, APP.repository).check();
		assertThat(health.status()).isEqualTo("UP");
		assertThat(JsonMapper.shared().writeValueAsString(health.details())).contains("\"fashion_mlp\":[1]");
	}

	@Test
	void listsOperationsWithoutValues() {
		JsonNode page = APP.get("models/fashion_mlp/graph?type=matmul&size=1&page=2").is(200).json();
		assertThat(List.of(page.at("/counts/MatMul").asInt(), page.at("/counts/Relu").asInt(),
				page.get("matching").asInt(), page.get("operations").size()))
			.containsExactly(3, 2, 3, 1);
		assertThat(page.at("/operations/0").toString()).contains("StatefulPartitionedCall/", "float32[-1, 10]",
				"\"transpose_a\":false", "\"T\":\"DT_FLOAT\"");
		assertThat(APP.get("functions/layers/graph?size=1000").is(200, "Const").text()).doesNotContain("1234", "4321");
		APP.get("models/fashion_mlp/graph?size=0").is(400);
	}

	@Test
	void drawsGraphsAndFoldsLargeOnes() throws Exception {
		assertThat(boxes("models/fashion_mlp/graph?")).containsExactly("pixels", "MatMul", "BiasAdd", "Relu", "MatMul",
				"BiasAdd", "Relu", "MatMul", "BiasAdd", "Softmax", "output_0");
		assertThat(boxes("models/fashion_png/graph?")).contains("image_bytes", "label", "scores")
			.hasSizeLessThanOrEqualTo(40);
		assertThat(boxes("functions/layers/graph?")).hasSize(12).contains("block_9", "<b>&\"x'");
		assertThat(boxes("functions/layers/graph?scope=block_9")).hasSize(10).containsOnly("Mul");
		APP.get("functions/layers/graph?format=dot").is(200, "digraph", "n0 -> n1", "<b>&amp;\\\"x'");
		APP.get("functions/layers/graph?format=svg").is(200, "href='?format=svg&amp;scope=block_9'");
	}

	@Test
	void profilesReloadsAndClears() {
		JsonNode profile = APP.post("models/fashion_mlp/profile").is(200, "MatMul").json();
		assertThat(profile.get("traceEvents")).hasSameSizeAs(profile.get("operations"))
			.allMatch(event -> event.get("ph").asString().equals("X") && event.get("dur").asDouble() >= 0);
		assertThat(profile.at("/operations/0/micros").asDouble()).isPositive();
		APP.post("models/fashion_png/profile/serving_default").is(200, "DecodeImage");
		APP.post("models/fashion_mlp/reload").is(200, "AVAILABLE");
		assertThat(
				APP.meters.get("tensorflux.loads").tags("model", "fashion_mlp", "outcome", "admitted").timer().count())
			.isEqualTo(2);
		APP.post("functions/layers/clear").is(200, "\"traces\":[]");
		APP.context.function("layers").call(Tensor.scalar(1f));
		assertThat(APP.meters.get("tensorflux.traces").tag("function", "layers").counter().count()).isEqualTo(2);
	}

	@Test
	void countsUsersCallsAndNotTheWarmUp() {
		CallTarget target = CallTarget.of(APP.repository.model("echo_f32").function());
		List<CallInput> twoRows = List.of(CallInput.arguments(Tensors.of("x", Tensor.of(new float[2], 2, 1))));
		List<CallResult> ended = new CopyOnWriteArrayList<>();
		IntStream.range(0, 40)
			.forEach(i -> target.invoker().prepare(target, CallOptions.single(), version -> twoRows).start(ended::add));
		await().pollInterval(Duration.ofMillis(5)).until(() -> ended.size() == 40);
		assertThatThrownBy(() -> target.invoker().prepare(target, CallOptions.single(), version -> {
			throw new InvalidInputException("It cannot be decoded.", "");
		})).isInstanceOf(InvalidInputException.class);
		MeterRegistry meters = APP.meters;
		assertThat(meters.get("tensorflux.calls")
			.tag("model", "echo_f32")
			.timers()
			.stream()
			.collect(Collectors.toMap(timer -> timer.getId().getTag("outcome"), Timer::count)))
			.isEqualTo(Map.of("success", 40L, "error", 1L));
		assertThat(meters.get("tensorflux.rows").tag("model", "echo_f32").counter().count()).isEqualTo(80);
		assertThat(meters.get("tensorflux.batch.size").tag("model", "echo_f32").summary().totalAmount()).isEqualTo(80);
		assertThat(meters.get("tensorflux.queue.wait").tag("model", "echo_f32").timer().count()).isEqualTo(40);
		assertThat(meters.get("tensorflux.native.memory").tag("holder", "models").gauge().value()).isBetween(1e6,
				meters.get("tensorflux.native.resident").gauge().value());
	}

}
