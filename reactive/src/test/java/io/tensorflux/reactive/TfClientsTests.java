package io.tensorflux.reactive;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfQueue;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

class TfClientsTests extends ReactiveTest {

	private static final Payment PAYMENT = new Payment(12.5f, "DE", 30, new float[16], true);

	record Payment(float amount, String country, long cardAgeDays, float[] history, @TfName("online") Boolean remote) {
	}

	record Risk(double probability, boolean flagged, @TfVersion long version) {
	}

	interface Risks {

		Risk score(Payment payment);

		Risk score(float amount, String country, int cardAgeDays, Tensor history, boolean online);

		List<Risk> score(List<Payment> payments);

		Mono<Risk> later(Payment payment);

		Mono<Risk> later(Mono<Payment> payment);

		CompletableFuture<List<Risk>> future(List<Payment> payments);

		Flux<Risk> score(Flux<Payment> payments);

		Flux<Risk> stream(List<Payment> payments);

		default boolean flagged(Payment payment) {
			return score(payment).flagged();
		}

	}

	@Test
	void everyFormGivesTheAnswerOfRawTensors() {
		GraphFunction model = model("payment_risk");
		Tensors raw = model.call(Map.of("amount", Tensor.of(new float[] { 12.5f }), "country",
				Tensor.of(new String[] { "DE" }), "card_age_days", Tensor.of(new long[] { 30 }), "history",
				Tensor.zeros(DType.FLOAT32, 1, 16), "online", Tensor.of(new boolean[] { true })));
		Risks client = TfClients.create(Risks.class, model);
		List<Payment> three = List.of(new Payment(1, "US", 2, new float[16], false), PAYMENT, PAYMENT);
		assertThat(List.of(client.score(PAYMENT), client.score(12.5f, "DE", 30, Tensor.zeros(DType.FLOAT32, 16), true),
				client.score(three).get(1), client.later(PAYMENT).block(), client.later(Mono.just(PAYMENT)).block(),
				client.future(three).join().get(2), client.score(Flux.fromIterable(three)).blockLast(),
				client.stream(three).blockLast()))
			.allSatisfy(risk -> {
				assertThat(risk.probability()).isCloseTo(raw.get("probability").toDouble(), within(1e-6));
				assertThat(risk.version()).isOne();
			});
		assertThat(client.flagged(PAYMENT)).isEqualTo(raw.get("flagged").toBoolean());
		assertThat(client.score(List.of())).isEmpty();
		StepVerifier.create(Mono.fromSupplier(() -> client.score(PAYMENT)).subscribeOn(Schedulers.parallel()))
			.verifyErrorMatches(error -> error.getMessage().contains("non-blocking thread"));
	}

	interface Bytes {

		byte[] echo(byte[] content);

	}

	interface Numbers {

		short echo(long value);

	}

	@Test
	void badValuesNameTheField() {
		Risks client = TfClients.create(Risks.class, model("payment_risk"));
		assertThatThrownBy(() -> client.score(new Payment(1, null, 2, new float[16], true)))
			.hasMessageContaining("'country' is null");
		assertThatThrownBy(() -> client.later(new Payment(1, "DE", 2, new float[3], true)).block())
			.hasMessageContainingAll("'history'", "float32[3]", "float32[16]");
		Numbers numbers = TfClients.create(Numbers.class, model("echo_i32"));
		assertThat(numbers.echo(-7)).isEqualTo((short) -7);
		assertThatThrownBy(() -> numbers.echo(1L << 40)).hasMessageContainingAll("'value'", "out of range for int32");
		assertThatThrownBy(() -> numbers.echo(70_000)).hasMessageContainingAll("'result'", "out of range for int16");
		for (String name : List.of("echo_bytes", "echo_u8")) {
			assertThat(TfClients.create(Bytes.class, model(name)).echo(new byte[] { 0, -1 })).containsExactly(0, -1);
		}
	}

	interface Wrong {

		record Input(double amount, String countri, long cardAgeDays, float history) {
		}

		Risk score(Input input);

	}

	@Test
	void aMismatchShowsBothSidesAndRecordsThatFit() {
		assertThatExceptionOfType(ConfigurationException.class)
			.isThrownBy(() -> TfClients.create(Wrong.class, model("payment_risk")))
			.withMessageContainingAll("Wrong.score", "double amount", "String countri", "dimensions differ",
					"online: bool[]", "this input is missing",
					"record Input(float amount, long cardAgeDays, String country, float[] history, boolean online) {}",
					"record Output(boolean flagged, float probability) {}");
		assertThatThrownBy(() -> TfClients.create(Numbers.class, this.echo)).hasMessageContaining("not fully declared");
	}

	interface Area {

		record Box(float[] sideLengths, int count) {
		}

		float of(Box box);

	}

	@Test
	void aRecordGoesToAModelThatTakesExamples(@TempDir Path folder) {
		TracedFunction area = this.context.define("area").input("examples", DType.STRING, -1).body((tf, in) -> {
			Map<String, Operand<?>> features = Examples.parse(tf, in.get(0),
					TensorSpec.of("side_lengths", DType.FLOAT32, 2), TensorSpec.of("count", DType.INT64));
			return tf.math.mul(tf.prod(features.get("side_lengths").asOutput().expect(TFloat32.class), tf.constant(1)),
					tf.dtypes.cast(features.get("count"), TFloat32.class));
		});
		for (GraphFunction function : List.of(area, this.context.load(this.context.export(folder, area)).function())) {
			assertThat(TfClients.create(Area.class, function).of(new Area.Box(new float[] { 2, 3 }, 10))).isEqualTo(60);
		}
	}

	interface Patient {

		@TfCall(deadlineMillis = 30)
		float take();

	}

	@Test
	void aMethodMayHaveADeadline() {
		TfQueue empty = this.context.queue("empty", 1, TensorSpec.of("x", DType.FLOAT32));
		assertThatThrownBy(
				TfClients.create(Patient.class, this.context.define("take").body((tf, in) -> empty.dequeue(tf)))::take)
			.hasMessageContaining("deadline of 30 ms");
		empty.close();
	}

}
