package io.tensorflux.acceptance;

import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Sinks;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfVariable;
import io.tensorflux.reactive.KeyedState;
import io.tensorflux.reactive.TfOperators;

import static org.assertj.core.api.Assertions.assertThat;

/** A state for each key, with a repository's versions, the meters and HTTP. */
class KeyedSwapTests extends RepositoryTest {

	/** Exports a version that adds x, times its own number, to a variable. */
	private void offer(int version) {
		Models.export(this.root.resolve("m/" + version), context -> {
			TfVariable<TFloat32> total = context.variable("total", TFloat32.class, Tensor.scalar(0f));
			return Map.of("serving_default", context.define("add").input("x", DType.FLOAT32).body((tf, in) -> {
				total.assign(tf, tf.math.add(total.read(tf), tf.math.mul(in.get(0), tf.constant((float) version))));
				return Map.of("y", total.read(tf));
			}));
		});
	}

	/** Returns what sends a 1 for one key of a running stream, and gives its answer. */
	private Supplier<Float> open(KeyedState state) {
		Sinks.Many<String> keys = Sinks.many().unicast().onBackpressureBuffer();
		Iterator<Float> answers = keys.asFlux()
			.transform(TfOperators.inferKeyed(repository().model("m").function(), key -> key,
					key -> Tensors.of("x", Tensor.scalar(1f)), state))
			.map(outcome -> outcome.answer().orElseThrow().single().toFloat())
			.toIterable()
			.iterator();
		return () -> {
			keys.tryEmitNext("a").orThrow();
			return answers.next();
		};
	}

	@Test
	void aSwapStartsEachKeyAgainUnlessTheUserKeepsItsState() {
		offer(1);
		start("reactive");
		Supplier<Float> usual = open(KeyedState.variables());
		Supplier<Float> keeping = open(KeyedState.variables().acrossVersions());
		assertThat(List.of(usual.get(), usual.get(), keeping.get())).containsExactly(1f, 2f, 1f);
		offer(2);
		awaitServed("m", 2);
		assertThat(List.of(usual.get(), usual.get(), keeping.get())).containsExactly(2f, 4f, 3f);
		MeterRegistry meters = this.app.bean(MeterRegistry.class);
		assertThat(meters.get("tensorflux.state.keys").tag("model", "m").gauge().value()).isEqualTo(2);
		assertThat(meters.get("tensorflux.state.evictions").tag("cause", "swap").counter().count()).isOne();
	}

	@Test
	void underASplitAStreamKeepsToOneVersion() {
		offer(1);
		offer(2);
		start("reactive", "tensorflux.models.m.split.1=50", "tensorflux.models.m.split.2=50");
		awaitServed("m", 2, 1);
		Supplier<Float> stream = open(KeyedState.variables());
		float step = stream.get();
		for (int row = 2; row < 40; row++) {
			assertThat(stream.get()).isEqualTo(row * step);
		}
	}

	@Test
	void aSecondHttpStreamIsRefusedUnlessItMeansToShare() throws IOException {
		offer(1);
		start("reactive");
		try (Socket first = this.app.http.open("/v1/models/m:stream", "Transfer-Encoding: chunked")) {
			Http.chunk(first, "1\n".getBytes(StandardCharsets.UTF_8));
			Http.readUntil(first, "\"prediction\":1.0");
			assertThat(this.app.http.post("/v1/models/m:stream", "1\n").text()).contains("TfOperators.inferKeyed");
			this.app.http.post("/v1/models/m:stream?state=shared", "1\n").is(200, "\"prediction\":2.0");
			Http.chunk(first, new byte[0]);
			Http.readUntil(first, "0\r\n\r\n");
		}
		this.app.http.post("/v1/models/m:stream", "1\n").is(200, "\"prediction\":3.0");
	}

}
