package io.tensorflux.reactive;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

import kotlin.coroutines.Continuation;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlinx.coroutines.BuildersKt;
import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.serving.Explanation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.within;

/** The expected values are Python's, from testdata/explanations. */
class ExplanationTests extends ReactiveTest {

	private static final Payment PAYMENT = new Payment(120, "web", 7995);

	private static final Payment TYPICAL = new Payment(20, "pos", 5411);

	private final GraphFunction model = this.context.load(Path.of("../testdata/lookups/fraud")).function();

	record Payment(float amount, String channel, long merchantCode) {
	}

	record Risk(float probability) {
	}

	@TfClient("fraud")
	interface Fraud {

		Explanation<Risk> explain(Payment payment, @TfBaseline Payment typical);

	}

	@Test
	void theDocumentedExample() {
		Fraud fraud = TfClients.create(Fraud.class, this.model);
		Explanation<Risk> why = fraud.explain(new Payment(120, "web", 7995), new Payment(20, "pos", 5411));
		// 0.499, where the typical payment has 0.689
		Risk risk = why.answer();
		// amount -0.144, channel -0.054, merchantCode 0.008
		Map<String, Double> reasons = why.attributions();
		assertThat(risk.probability()).isCloseTo(0.4993588f, within(1e-6f));
		assertThat(reasons.keySet()).containsExactly("amount", "channel", "merchantCode");
		assertThat(why.version()).isEqualTo(1);
		assertIsPythons(why);
	}

	interface Forms {

		Mono<Explanation<Risk>> later(@TfBaseline Payment typical, Mono<Payment> payment);

		CompletableFuture<Explanation<Float>> loose(float amount, String channel, long merchantCode,
				@TfBaseline Payment typical);

		List<Explanation<Risk>> all(List<Payment> payments, @TfBaseline Payment typical);

		Mono<List<Explanation<Risk>>> allLater(List<Payment> payments, @TfBaseline Payment typical);

		Flux<Explanation<Risk>> stream(Flux<Payment> payments, @TfBaseline Payment typical);

		Object suspending(Payment payment, @TfBaseline Payment typical,
				Continuation<? super Explanation<Risk>> continuation);

		Mono<Explanation<Risk>> shipped(Payment payment);

	}

	@Test
	void everyFormGivesTheSame() throws InterruptedException {
		Forms forms = TfClients.create(Forms.class, this.model);
		List<Payment> two = List.of(PAYMENT, PAYMENT);
		List<Explanation<?>> all = new ArrayList<>(forms.all(two, TYPICAL));
		all.addAll(forms.allLater(two, TYPICAL).block());
		all.addAll(forms.stream(Flux.fromIterable(two), TYPICAL).collectList().block());
		all.add(forms.later(TYPICAL, Mono.just(PAYMENT)).block());
		all.add(forms.loose(120, "web", 7995, TYPICAL).join());
		all.add(BuildersKt.runBlocking(EmptyCoroutineContext.INSTANCE,
				(scope, continuation) -> forms.suspending(PAYMENT, TYPICAL, continuation)));
		assertThat(all).hasSize(9).allSatisfy(ExplanationTests::assertIsPythons);
		assertThat(forms.all(List.of(), TYPICAL)).isEmpty();
		assertThatThrownBy(forms.shipped(PAYMENT)::block).hasMessageContainingAll("has no baseline", "@TfBaseline",
				"assets.extra/explanation-baseline.json", "baseline MODEL");
	}

	interface Spelt {

		@TfExplain(output = "b", index = 0)
		Explanation<Tensors> explain(Reading reading, @TfBaseline Reading usual);

	}

	record Reading(List<Float> lastValues) {
	}

	interface Undecided {

		Explanation<Tensors> explain(Reading reading);

	}

	interface Misformed {

		Risk explain(Payment payment, @TfBaseline Payment typical);

	}

	@Test
	void theOutputIsChosenAndMistakesShowWhenTheClientIsMade() {
		GraphFunction two = this.context.define("two")
			.input("last_values", DType.FLOAT32, -1, 2)
			.body((tf, in) -> Map.of("a", in.get(0), "b", tf.math.square(in.<TFloat32>get(0))));
		assertThat(TfClients.create(Spelt.class, two)
			.explain(new Reading(List.of(2f, 3f)), new Reading(List.of(0f, 0f)))
			.attributions()).containsExactly(entry("lastValues[0]", 4.0), entry("lastValues[1]", 0.0));
		assertThatThrownBy(() -> TfClients.create(Undecided.class, two)).isInstanceOf(ConfigurationException.class)
			.hasMessageContainingAll("Undecided.explain", "[a, b]", "@TfExplain");
		assertThatThrownBy(() -> TfClients.create(Misformed.class, this.model))
			.hasMessageContaining("Return an Explanation");
		assertThat(TfClients.with(List.of()).signaturesOf(Fraud.class).get("serving_default").outputs())
			.containsExactly(TensorSpec.of("probability", DType.FLOAT32, -1));
	}

	@SuppressWarnings("ArrayRecordComponent")
	record Features(float[] x) {
	}

	record Embedded(List<Float> embedding) {
	}

	interface Encoder {

		Explanation<Embedded> explain(Features features, @TfBaseline Features usual);

	}

	@Test
	void theAnswersTypeChoosesAmongOutputs() {
		Explanation<Embedded> why = TfClients
			.create(Encoder.class, this.context.load(Path.of("../testdata/ranking/encoder")).function())
			.explain(new Features(new float[] { 0, 0, 3, 0 }), new Features(new float[4]));
		assertThat(why.output()).isEqualTo("embedding");
		assertThat(why.attributions()).containsEntry("x[2]", 3.0);
	}

	record Shop(String channel, long merchantCode) {
	}

	interface InShop {

		List<Explanation<Risk>> all(@TfBaseline Payment typical, @TfShared Shop shop, List<Float> amounts);

		Flux<Explanation<Risk>> stream(@TfShared Shop shop, Flux<Float> amounts, @TfBaseline Payment typical);

	}

	@Test
	void rowsMayShareValues() {
		InShop fraud = TfClients.create(InShop.class, this.model);
		Shop shop = new Shop("web", 7995);
		assertThat(List.of(fraud.all(TYPICAL, shop, List.of(20f, 120f)),
				fraud.stream(shop, Flux.just(20f, 120f), TYPICAL).collectList().block()))
			.allSatisfy(two -> {
				assertThat(two.get(0).attributions()).containsEntry("amounts", 0.0);
				assertThat(two.get(1).attributions().get("amounts")).isCloseTo(-0.1437946, within(1e-6));
				assertThat(two.get(1).attributions().get("shop.channel")).isCloseTo(-0.0538070, within(1e-6));
			});
	}

	private static void assertIsPythons(Explanation<?> explanation) {
		Map.of("amount", -0.1437946, "channel", -0.0538070, "merchantCode", 0.0078627)
			.forEach(
					(field, share) -> assertThat(explanation.attributions().get(field)).isCloseTo(share, within(1e-6)));
	}

}
