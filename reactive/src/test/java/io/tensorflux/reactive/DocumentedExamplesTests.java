package io.tensorflux.reactive;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Currency;
import java.util.List;

import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import io.tensorflux.DType;
import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.reactive.KeyedStateTests.Reading;
import io.tensorflux.serving.TfConverter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/** Runs the code of the pages on streams and typed clients. */
class DocumentedExamplesTests extends ReactiveTest {

	@Test
	void streamsAndInspection() {
		GraphFunction mlp = this.context.load(Path.of("../testdata/models/fashion_mlp")).function();
		Flux<float[]> images = Flux.just(new float[784], new float[784]);
		// One row each, with no batch axis.
		Flux<float[]> scores = images.map(image -> Tensors.of("pixels", Tensor.of(image)))
			.transform(TfOperators.infer(mlp))
			.map(answer -> answer.single().toFloatArray());
		assertThat(scores.collectList().block()).hasSize(2).allMatch(row -> row.length == 10);
		FunctionGraph graph = mlp.graph();
		GraphNode firstRelu = graph.operations()
			.stream()
			.filter(op -> op.type().equals("Relu"))
			.findFirst()
			.orElseThrow();
		GraphFunction embedding = graph.returning(firstRelu.name());
		assertThat(embedding.call(Tensor.zeros(DType.FLOAT32, 1, 784)).single().size()).isEqualTo(256);
	}

	@Test
	void aStateForEachKey() {
		GraphFunction smoother = this.context.load(Path.of("../testdata/state/smoother")).function();
		Flux<Reading> readings = Flux.just(new Reading("a", 4), new Reading("b", 8), new Reading("a", 4));
		Flux<Outcome<Reading>> levels = readings.transform(TfOperators.inferKeyed(smoother, Reading::sensor,
				Reading::tensors, KeyedState.feeding("next_level", "level").maxIdle(Duration.ofHours(1))));
		assertThat(levels.map(outcome -> outcome.answer().orElseThrow().get("y").toFloat()).collectList().block())
			.containsExactly(2f, 4f, 3f);
	}

	@TfClient("payment_risk")
	interface RiskModel {

		record Payment(float amount, String country, long cardAgeDays, float[] history, boolean online) {
		}

		record Risk(float probability, boolean flagged, @TfVersion long version) {
		}

		Risk score(Payment payment);

		@TfCall(deadlineMillis = 5000)
		Mono<Risk> scoreLater(Payment payment);

		Flux<Risk> score(Flux<Payment> payments);

	}

	@Test
	void clients() {
		RiskModel risks = TfClients.create(RiskModel.class,
				this.context.load(Path.of("../testdata/models/payment_risk")).function());
		RiskModel.Payment payment = new RiskModel.Payment(12.5f, "DE", 30, new float[16], true);
		RiskModel.Risk expected = risks.score(payment);
		assertThat(List.of(risks.scoreLater(payment).block(), risks.score(Flux.just(payment)).blockLast()))
			.allSatisfy(risk -> {
				assertThat(risk.probability()).isCloseTo(expected.probability(), within(1e-6f));
				assertThat(risk.flagged()).isEqualTo(expected.flagged());
				assertThat(risk.version()).isEqualTo(expected.version());
			});
	}

	@TfClient("ranker")
	interface Ranker {

		record Shopper(float[] user) {
		}

		record Item(@TfIgnore String id, float[] item) {
		}

		record Scored(String id, float score) {
		}

		List<Float> rank(@TfShared Shopper shopper, List<Item> items);

		Mono<List<Scored>> rankLater(@TfShared Shopper shopper, List<Item> items);

	}

	@Test
	void ranking() {
		Ranker ranker = TfClients.create(Ranker.class,
				this.context.load(Path.of("../testdata/ranking/ranker")).function());
		Ranker.Shopper shopper = new Ranker.Shopper(new float[] { 1, 2, 3, 4 });
		List<Ranker.Item> items = List.of(new Ranker.Item("hat", new float[] { 1, 0, 0, 0 }),
				new Ranker.Item("cap", new float[] { 0, 0, 1, 1 }));
		assertThat(ranker.rank(shopper, items)).containsExactly(1f, 7f);
		assertThat(this.calls).hasValue(1);
		assertThat(ranker.rankLater(shopper, items).block()).containsExactly(new Ranker.Scored("hat", 1),
				new Ranker.Scored("cap", 7));
	}

	interface Currencies {

		Currency echo(Currency currency);

	}

	@Test
	void converters() {
		TfConverter<Currency, String> currencies = TfConverter.of(Currency.class, String.class,
				Currency::getCurrencyCode, Currency::getInstance);
		Currencies client = TfClients.with(List.of(currencies))
			.create(Currencies.class, this.context.load(Path.of("../testdata/models/echo_str")).function());
		assertThat(client.echo(Currency.getInstance("EUR"))).isEqualTo(Currency.getInstance("EUR"));
	}

}
