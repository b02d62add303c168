package io.tensorflux.reactive;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.serving.TfConverter;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

/** Clients take the types that a service has already. */
class OwnTypesTests extends ReactiveTest {

	private static final UUID ID = new UUID(1, 2);

	private static final List<Float> HISTORY = IntStream.range(0, 16).mapToObj(i -> i / 4f).toList();

	private static final Payment PAYMENT = new Payment(ID, new BigDecimal("12.50"), Country.GERMANY,
			new Card(LocalDate.ofEpochDay(30)), HISTORY, Optional.of(true));

	enum Country {

		@TfName("DE")
		GERMANY, US

	}

	record Card(@TfUnit(ChronoUnit.DAYS) LocalDate ageDays) {
	}

	record Payment(@TfIgnore UUID id, BigDecimal amount, Country country, Card card, List<Float> history,
			Optional<Boolean> online) {

		Payment with(BigDecimal other) {
			return new Payment(this.id, other, this.country, this.card, this.history, this.online);
		}

	}

	record Risk(UUID id, BigDecimal probability, @TfIgnore Country country, @TfIgnore int unset) {
	}

	public static class PaymentBean {

		public String note = "not for the model";

		private double amount = 12.5;

		public double getAmount() {
			return this.amount;
		}

		public String getCountry() {
			return "DE";
		}

		public Integer getCardAgeDays() {
			return 30;
		}

		public Float[] getHistory() {
			return HISTORY.toArray(Float[]::new);
		}

		public boolean isOnline() {
			return true;
		}

	}

	public static class RiskBean {

		private double probability;

		private String note;

		public double getProbability() {
			return this.probability;
		}

		public void setProbability(double probability) {
			this.probability = probability;
		}

		public String getNote() {
			return this.note;
		}

		public void setNote(String note) {
			this.note = note;
		}

	}

	interface Scorer<I, O> {

		O score(I row);

		Collection<O> scoreAll(Iterable<? extends I> rows);

		CompletionStage<Set<O>> later(Set<I> rows);

	}

	@TfClient("payment_risk")
	@TfIgnoreUnknownFields
	interface Risks extends Scorer<Payment, Risk> {

		RiskBean bean(PaymentBean payment);

		Map<String, Object> map(Map<String, Object> payment);

		@TfName("probability")
		double probability(Payment payment);

		List<Outcome.Typed<Payment, Risk>> each(List<Payment> payments);

		Flux<Outcome<Payment>> raw(Flux<Payment> payments);

		Flux<Risk> stream(Flux<Payment> payments);

	}

	@Test
	void everyFormOfRowGivesTheAnswerOfRawTensors() {
		// The answers are compared exactly, so every call must run the same graph.
		try (TfContext asSaved = TfContext.builder().session(SessionOptions.defaults().withOptimize(false)).build()) {
			assertEveryFormOfRow(asSaved.load(Path.of("../testdata/models/payment_risk")).function());
		}
	}

	private static void assertEveryFormOfRow(GraphFunction model) {
		float expected = model.call(Map.of("amount", Tensor.of(new float[] { 12.5f }), "country",
				Tensor.of(new String[] { "DE" }), "card_age_days", Tensor.of(new long[] { 30 }), "history",
				Tensor.of(HISTORY.stream().mapToDouble(value -> value).toArray(), 1, 16).cast(DType.FLOAT32), "online",
				Tensor.of(new boolean[] { true })))
			.get("probability")
			.toFloat();
		Risks client = TfClients.create(Risks.class, model);
		Risk risk = new Risk(ID, new BigDecimal(Float.toString(expected)), Country.GERMANY, 0);
		assertThat(client.score(PAYMENT)).isEqualTo(risk);
		assertThat(client.scoreAll(new ArrayDeque<>(List.of(PAYMENT)))).containsExactly(risk);
		assertThat(client.later(Set.of(PAYMENT)).toCompletableFuture().join()).containsExactly(risk);
		assertThat(client.probability(PAYMENT)).isEqualTo(expected);
		assertThat(client.bean(new PaymentBean())).extracting(RiskBean::getProbability, RiskBean::getNote)
			.containsExactly((double) expected, "not for the model");
		Map<String, Object> row = new HashMap<>(Map.of("amount", 12.5, "country", Country.GERMANY, "cardAgeDays", 30.0,
				"history", HISTORY, "online", true, "id", 7));
		assertThat(client.map(row)).containsOnlyKeys("flagged", "probability").containsEntry("probability", expected);
		row.put("cardAgeDays", 30.5);
		assertThatThrownBy(() -> client.map(row)).hasMessageContainingAll("'card_age_days'", "30.5");
	}

	@Test
	void aBadRowIsNamedOrGetsAnOutcome() {
		Risks client = TfClients.create(Risks.class, model("payment_risk"));
		List<Payment> rows = Arrays.asList(PAYMENT, PAYMENT.with(new BigDecimal("1e60")), null, PAYMENT);
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> client.scoreAll(rows))
			.withMessageContainingAll("Row 1:", "'amount'", "float32");
		assertThatThrownBy(
				() -> client.stream(Flux.range(0, 900).map(i -> PAYMENT.with((i == 700) ? null : BigDecimal.ONE)))
					.blockLast())
			.hasMessageContainingAll("Row 700:", "'amount' is null");
		List<Outcome.Typed<Payment, Risk>> outcomes = client.each(rows);
		assertThat(outcomes).extracting(outcome -> outcome.answer().isPresent())
			.containsExactly(true, false, false, true);
		assertThat(outcomes.get(2).error().orElseThrow()).hasMessageContainingAll("Row 2:", "null");
		assertThat(client.raw(Flux.fromIterable(rows.subList(0, 2)))
			.map(outcome -> outcome.answer().isPresent())
			.collectList()
			.block()).containsExactly(true, false);
	}

	record Money(long cents, String currency) {
	}

	record CardId(UUID value) {
	}

	record Ids(@TfName("x") CardId card) {
	}

	interface Floats {

		List<Double> vector(List<Double> values);

		List<List<Double>> rows(List<List<Double>> values);

		Money[] money(Money[] values);

	}

	interface Longs {

		@TfUnit(ChronoUnit.SECONDS)
		Instant time(@TfUnit(ChronoUnit.SECONDS) Instant time);

		Country position(long position);

		float exact(BigDecimal number);

	}

	interface Texts {

		Ids id(Ids ids);

		Country country(String text);

		String date(LocalDate date);

	}

	interface Timeless {

		long time(Instant time);

	}

	@Test
	void valuesComeBackAsTheyWent() {
		Floats floats = TfClients
			.with(List.of(TfConverter.of(Money.class, double.class, money -> money.cents() / 100.0,
					euros -> new Money(Math.round(euros * 100), "EUR"))))
			.create(Floats.class, echo(DType.FLOAT32, -1, 2));
		assertThat(floats.vector(List.of(0.1, 2.0)).get(0)).isCloseTo(0.1, within(1e-7));
		assertThat(floats.rows(List.of(List.of(1.0, 2.0), List.of(3.0, 4.0)))).containsExactly(List.of(1.0, 2.0),
				List.of(3.0, 4.0));
		assertThat(floats.money(new Money[] { new Money(150, "EUR"), new Money(1, "EUR") }))
			.containsExactly(new Money(150, "EUR"), new Money(1, "EUR"));
		assertThat(floats.vector(List.of(1e-300, 2.0))).containsExactly(0.0, 2.0);
		for (Double bad : Arrays.asList(1e300, null)) {
			assertThatThrownBy(() -> floats.vector(Arrays.asList(1.0, bad)))
				.hasMessageContaining("'values' does not fit");
		}
		Longs longs = TfClients.create(Longs.class, echo(DType.INT64, -1));
		assertThat(longs.time(Instant.parse("1969-12-31T23:59:58.5Z"))).isEqualTo("1969-12-31T23:59:58Z");
		assertThat(longs.position(1)).isEqualTo(Country.US);
		assertThatThrownBy(() -> longs.position(2)).hasMessageContainingAll("'result'", "no constant at position 2");
		assertThatThrownBy(() -> longs.exact(new BigDecimal("1.5"))).hasMessageContainingAll("'number'",
				"not a whole number");
		assertThatThrownBy(() -> longs.exact(new BigDecimal("16777217"))).hasMessageContainingAll("'result'",
				"no exact float32");
		Texts texts = TfClients.create(Texts.class, echo(DType.STRING, -1));
		assertThat(texts.id(new Ids(new CardId(ID)))).isEqualTo(new Ids(new CardId(ID)));
		assertThat(texts.country("de")).isEqualTo(Country.GERMANY);
		assertThat(texts.date(LocalDate.of(2024, 2, 29))).isEqualTo("2024-02-29");
		assertThatThrownBy(() -> texts.country("FR")).hasMessageContaining("'FR' is none of [DE, US]");
		assertThatThrownBy(() -> TfClients.create(Timeless.class, echo(DType.INT64, 1)))
			.hasMessageContaining("@TfUnit");
	}

	record Scaled(float x, Float scale) {
	}

	record Misspelt(float x, Float scael, String id) {
	}

	interface Defaults {

		float of(Scaled row);

		float of(float x, OptionalDouble scale);

	}

	@TfClient("scale")
	@TfIgnoreUnknownFields
	interface Careless {

		float of(Misspelt row);

	}

	@Test
	void anInputWithADefaultMayBeNullButNotMisspelt() {
		DeclaredSignature signature = new DeclaredSignature(new InputSpecs(
				List.of(TensorSpec.of("scale", DType.FLOAT32, -1), TensorSpec.of("x", DType.FLOAT32, -1)),
				Set.of("scale"), Set.of()), List.of(TensorSpec.of("y", DType.FLOAT32, -1)));
		GraphFunction scale = ManagedContext.of(this.context)
			.javaFunction(new FunctionId("scale", 1, "f"), signature, row -> Tensors.of("y", Tensor.of(new float[] {
					row.get("x").toFloat() * (row.names().contains("scale") ? row.get("scale").toFloat() : 2) })));
		Defaults client = TfClients.create(Defaults.class, scale);
		assertThat(List.of(client.of(new Scaled(3, null)), client.of(new Scaled(3, 10f)),
				client.of(3, OptionalDouble.empty())))
			.containsExactly(6f, 30f, 6f);
		assertThatThrownBy(() -> TfClients.create(Careless.class, scale)).hasMessageContaining("Float scael")
			.hasMessageNotContaining("String id");
	}

	private GraphFunction echo(DType type, long... shape) {
		return this.context.define("echo" + type + shape[0])
			.input("x", type, shape)
			.body((tf, in) -> Map.of("x", in.get(0)));
	}

}
