package io.tensorflux.internal.model;

import java.util.Arrays;
import java.util.Map;

import org.junit.jupiter.api.Test;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.Vocabulary;

import static org.assertj.core.api.Assertions.assertThat;

/** Finds the inputs that go straight into a lookup table, in models that Python saved. */
class VocabularyTests extends RuntimeTest {

	private ModelVersion load(String name) {
		return this.runtime.load(DATA.resolve("lookups").resolve(name));
	}

	private static Map<String, Vocabulary> of(GraphFunction function) {
		return ((ManagedFunction) function).vocabularies();
	}

	@Test
	void kerasLookupsAreFound() {
		Map<String, Vocabulary> found = of(load("fraud").function());
		assertThat(found).containsOnlyKeys("channel", "merchant_code");
		assertThat(found.get("channel").entries()).containsExactly("atm", "pos", "web");
		assertThat(found.get("merchant_code").entries()).containsExactly("5411", "5812", "7995");
	}

	@Test
	void textsAreFollowedThroughCallsAndIntoTablesOfEveryOrigin() {
		ModelVersion forms = load("forms");
		Tensor texts = Tensor.of(new String[] { "web", "pos", "WEB", "" });
		Map.of("nested", 2, "asset", 2, "two_tables", 2, "masked", 1)
			.forEach((signature, unknown) -> assertThat(of(forms.function(signature)).get("x").countUnknown(texts))
				.as(signature)
				.isEqualTo((long) unknown));
	}

	@Test
	void aNumberIsUnknownExactlyIfTheModelMissesItAfterItsCasts() {
		ModelVersion forms = load("forms");
		Map.of("widened", Tensor.of(new int[] { 7, 8, 9, -7 }), "narrowed",
				Tensor.of(new long[] { 7, 8, (1L << 32) + 9 }), "truncated",
				Tensor.of(new float[] { 7.9f, 8, 9, Float.NaN }))
			.forEach((signature, values) -> {
				GraphFunction function = forms.function(signature);
				long missed = Arrays.stream(function.call(values).single().toLongArray()).filter(id -> id < 0).count();
				assertThat(of(function).get("x").countUnknown(values)).as(signature).isEqualTo(missed).isPositive();
			});
	}

	@Test
	void anInputThatIsChangedFirstOrMeetsATableThatChangesHasNone() {
		ModelVersion forms = load("forms");
		assertThat(of(forms.function("lowered"))).isEmpty();
		assertThat(of(forms.function("growing"))).isEmpty();
	}

}
