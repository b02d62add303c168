package io.tensorflux.reactive;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@SuppressWarnings("ArrayRecordComponent")
class SharedInputsTests extends ReactiveTest {

	private static final Shopper SHOPPER = new Shopper("s", new float[] { 1, 2, 3, 4 });

	private GraphFunction load(String name) {
		return this.context.load(Path.of("../testdata/ranking", name)).function();
	}

	private GraphFunction form(String signature) {
		return this.context.load(Path.of("../testdata/ranking/forms")).function(signature);
	}

	private static List<Item> items(int count) {
		return IntStream.range(0, count).mapToObj(i -> new Item("i" + i, new float[] { i, 0, 0, 1 })).toList();
	}

	private static List<Float> scores(int count) {
		return IntStream.range(0, count).mapToObj(i -> i + 4f).toList();
	}

	private static Item item(float... values) {
		return new Item("i", values);
	}

	private List<Tensors> answers(GraphFunction function, List<CallInput> inputs) {
		return Invoker.of(function)
			.runUnobserved(function, inputs, Duration.ZERO)
			.outputs()
			.stream()
			.map(CallOutput::get)
			.toList();
	}

	@ParameterizedTest
	@ValueSource(strings = { "ranker", "onnx", "paired", "example" })
	void aListLongerThanABatchIsOneCall(String name) {
		Ranker ranker = TfClients.create(Ranker.class,
				List.of("ranker", "onnx").contains(name) ? load(name) : form(name));
		int count = name.equals("onnx") ? 3 : 500;
		assertThat(ranker.rank(SHOPPER, items(count))).isEqualTo(scores(count));
		assertThat(ranker.rank(SHOPPER, List.of())).isEmpty();
		assertThat(this.calls).hasValue(1);
	}

	@Test
	void everyFormOfAListIsOneCall() {
		Forms ranker = TfClients.create(Forms.class, load("ranker"));
		List<Item> items = items(3);
		assertThat(ranker.array(items.toArray(Item[]::new), SHOPPER)).containsExactly(4, 5, 6);
		assertThat(ranker.plain(SHOPPER.user(), items.stream().map(Item::item).toArray(float[][]::new)))
			.containsExactly(4, 5, 6);
		assertThat(ranker.mono(SHOPPER, Mono.just(items)).block()).isEqualTo(scores(3));
		assertThat(ranker.future(SHOPPER, items).join()).isEqualTo(scores(3));
		assertThat(ranker.flux(SHOPPER, items).collectList().block()).isEqualTo(scores(3));
		assertThat(ranker.records(SHOPPER, items(2), "r")).containsExactly(new Scored("i0", "r", 4),
				new Scored("i1", "r", 5));
		assertThat(ranker.tensors(SHOPPER, items).get(2).single()).isEqualTo(Tensor.scalar(6f));
		assertThat(ranker.one(SHOPPER, items.get(1))).isEqualTo(5);
		assertThat(ranker.array(new Item[0], SHOPPER)).isEmpty();
		assertThat(ranker.flux(SHOPPER, List.of()).collectList().block()).isEmpty();
		assertThat(this.calls).hasValue(8);
	}

	@Test
	void aStreamIsBatched() {
		Ranker ranker = TfClients.create(Ranker.class, load("ranker"));
		assertThat(ranker.rank(SHOPPER, Flux.fromIterable(items(600))).collectList().block()).isEqualTo(scores(600));
		assertThat(this.calls).hasValueLessThan(600);
	}

	@Test
	void severalValuesMayBeSharedAndAnOutputWithoutRowsGoesToAll() {
		Weighted ranker = TfClients.create(Weighted.class, form("weighted"));
		ShopperBean shopper = new ShopperBean();
		List<Normed> expected = List.of(new Normed(8, 10), new Normed(10, 10));
		assertThat(ranker.rank(shopper, 2, items(2))).isEqualTo(expected);
		assertThat(this.calls).hasValue(1);
		assertThat(ranker.rank(shopper, 2, Flux.fromIterable(items(2))).collectList().block()).isEqualTo(expected);
	}

	@Test
	void aModelForOneItemIsCalledForEach() {
		assertThat(TfClients.create(Ranker.class, form("one_item")).rank(SHOPPER, items(3))).isEqualTo(scores(3));
		assertThat(this.calls).hasValue(3);
	}

	@Test
	void aListOfTooManyBytesIsSplitOnlyWhereThatIsProven() {
		Invoker.of(this.context).configure(name -> new BatchOptions(false, 256, 64, 4096, null, Duration.ZERO));
		assertThat(TfClients.create(Ranker.class, load("ranker")).rank(SHOPPER, items(10))).isEqualTo(scores(10));
		assertThat(this.calls).hasValue(3);
		assertThat(
				TfClients.create(Ranker.class, form("share")).rank(SHOPPER, Collections.nCopies(8, item(1, 1, 1, 1))))
			.hasSize(8)
			.containsOnly(0.125f);
	}

	@Test
	void aModelThatComparesItemsSeesAllGoodOnesTogether() {
		Ranker ranker = TfClients.create(Ranker.class, form("share"));
		assertThat(ranker.rank(SHOPPER, List.of(item(1), item(3)))).containsExactly(0.25f, 0.75f);
		assertThat(ranker.tryRank(SHOPPER, Arrays.asList(item(1), null, item(3)))).extracting(Outcome.Typed::answer)
			.containsExactly(Optional.of(0.25f), Optional.empty(), Optional.of(0.75f));
		assertThatExceptionOfType(InvalidInputException.class)
			.isThrownBy(() -> ranker.rank(SHOPPER, List.of(item(1), item(1, 2))))
			.withMessageContaining("'items.item' differs in length");
	}

	@Test
	void independentItemsMayDifferInLength() {
		assertThat(
				TfClients.create(Ranker.class, form("any_length")).rank(SHOPPER, List.of(item(1), item(1, 2), item(5))))
			.containsExactly(1f, 3f, 5f);
		assertThat(this.calls).hasValue(2);
	}

	@Test
	void aBadItemIsNamedOrFailsAlone() {
		Ranker ranker = TfClients.create(Ranker.class, load("ranker"));
		List<Item> items = new ArrayList<>(items(3));
		items.set(1, item(1));
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> ranker.rank(SHOPPER, items))
			.withMessageContainingAll("Row 1", "items.item");
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> ranker.rank(null, items(2)))
			.withMessageContaining("'shopper.user' is null");
		List<Outcome.Typed<Item, Float>> outcomes = ranker.tryRank(SHOPPER, items);
		assertThat(outcomes).extracting(Outcome.Typed::answer)
			.containsExactly(Optional.of(4f), Optional.empty(), Optional.of(6f));
		assertThat(outcomes.get(1).input()).isSameAs(items.get(1));
	}

	@Test
	void fieldsOfEveryKindAreJoined() {
		record Payment(Optional<Float> amount, int cardAgeDays, List<Double> history, boolean online) {
		}
		record Whole(float amount, String country, long cardAgeDays, List<Double> history, boolean online) {
		}
		record Risk(double probability, boolean flagged) {
		}
		interface Risks {

			List<Risk> score(@TfShared String country, List<Payment> payments);

			List<Risk> score(List<Whole> payments);

		}
		Risks risks = TfClients.create(Risks.class, model("payment_risk"));
		List<Double> history = Collections.nCopies(16, 0.1);
		assertThat(risks.score("DE",
				List.of(new Payment(Optional.of(1f), 3, history, true),
						new Payment(Optional.of(9f), 4, history, false))))
			.isEqualTo(
					risks.score(List.of(new Whole(1, "DE", 3, history, true), new Whole(9, "DE", 4, history, false))));
	}

	@Test
	void aMissingMarkIsPointedOut() {
		interface Unmarked {

			List<Float> rank(Shopper shopper, List<Item> items);

		}
		assertThatExceptionOfType(ConfigurationException.class)
			.isThrownBy(() -> TfClients.create(Unmarked.class, load("ranker")))
			.withMessageContaining("@TfShared");
	}

	@Test
	void aFakesInputsAreNamedAsTheFields() {
		assertThat(TfClients.with(List.of()).signaturesOf(Ranker.class).get("serving_default").inputs().specs())
			.extracting(TensorSpec::name)
			.containsExactly("user", "item");
	}

	@Test
	void onlyRowsWithEqualSharedValuesShareABatch() {
		GraphFunction top = form("top");
		List<Tensors> rows = IntStream.range(0, 12)
			.mapToObj(i -> Tensors.of("k", Tensor.scalar(1 + i % 3), "x", Tensor.of(new float[] { 1, i, 3, 7 })))
			.toList();
		List<Tensors> whole = rows.stream().map(row -> row.with("x", row.get("x").reshape(1, 4))).toList();
		List<Tensors> alone = whole.stream().map(top::call).toList();
		assertThat(answers(top, whole.stream().map(CallInput::arguments).toList())).isEqualTo(alone);
		assertThat(this.calls).hasValue(3);
		assertThat(answers(top, rows.stream().map(CallInput::row).toList()))
			.isEqualTo(alone.stream().map(answer -> answer.map(best -> best.row(0))).toList());
		assertThat(this.calls).hasValue(6);
	}

	@ParameterizedTest
	@ValueSource(strings = { "ranker", "onnx", "traced" })
	void aSharedVectorIsNotTakenForRows(String name) {
		GraphFunction ranker = !name.equals("traced") ? load(name)
				: this.context.define(name)
					.input("user", DType.FLOAT32, 4)
					.input("item", DType.FLOAT32, -1, 4)
					.body((tf, in) -> Map.of("score",
							tf.sum(tf.math.mul(in.<TFloat32>get(0), in.<TFloat32>get(1)), tf.constant(1))));
		List<CallInput> inputs = IntStream.range(0, 4)
			.mapToObj(i -> CallInput.arguments(Tensors.of("user", Tensor.of(new float[] { i % 2, 0, 0, 1 }), "item",
					Tensor.stack(Collections.nCopies(4, Tensor.of(new float[] { 10, 0, 0, i }))))))
			.toList();
		// A function's rows keep their order until its first call shows that it has no
		// state.
		answers(ranker, inputs.subList(0, 1));
		this.calls.set(0);
		assertThat(answers(ranker, inputs)).extracting(answer -> answer.get("score").toFloatArray()[3])
			.containsExactly(0f, 11f, 2f, 13f);
		assertThat(this.calls).hasValue(2);
	}

	@Test
	void aSharedVectorThatMeetsTheRowsAxisKeepsThemApart() {
		CallInput row = CallInput
			.arguments(Tensors.of("user", Tensor.of(SHOPPER.user()), "x", Tensor.of(new float[] { 1 })));
		assertThat(answers(form("by_place"), Collections.nCopies(4, row))).extracting(Tensors::single)
			.containsOnly(Tensor.of(new float[] { 2, 3, 4, 5 }));
	}

	record Shopper(@TfIgnore String id, float[] user) {
	}

	record Item(@TfIgnore String id, float[] item) {
	}

	record Scored(String id, String request, float score) {
	}

	record Normed(float score, float norm) {
	}

	public static class ShopperBean {

		public float[] getUser() {
			return SHOPPER.user();
		}

	}

	interface Ranker {

		@TfName("score")
		List<Float> rank(@TfShared Shopper shopper, List<Item> items);

		@TfName("score")
		Flux<Float> rank(@TfShared Shopper shopper, Flux<Item> items);

		@TfName("score")
		List<Outcome.Typed<Item, Float>> tryRank(@TfShared Shopper shopper, List<Item> items);

	}

	interface Forms {

		float[] array(Item[] items, @TfShared Shopper shopper);

		double[] plain(@TfShared float[] taste, float[][] candidates);

		Mono<List<Float>> mono(@TfShared Shopper shopper, Mono<List<Item>> items);

		CompletableFuture<List<Float>> future(@TfShared Shopper shopper, List<Item> items);

		Flux<Float> flux(@TfShared Shopper shopper, List<Item> items);

		Scored[] records(@TfShared Shopper shopper, Iterable<Item> items, @TfIgnore String request);

		List<Tensors> tensors(@TfShared Shopper shopper, List<Item> items);

		float one(@TfShared Shopper shopper, Item item);

	}

	interface Weighted {

		List<Normed> rank(@TfShared ShopperBean shopper, @TfShared float weight, List<Item> items);

		Flux<Normed> rank(@TfShared ShopperBean shopper, @TfShared float weight, Flux<Item> items);

	}

}
