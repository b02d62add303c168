package io.tensorflux.internal.model;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

import static org.assertj.core.api.Assertions.assertThat;

/** Signatures beyond one dense tensor for each required name. */
class SignatureFormsTests extends RuntimeTest {

	private static final Tensor X = Tensor.of(new float[][] { { 1, 0 }, { 0, 4 } });

	private GraphFunction function(String model, String signature) {
		return this.runtime.load(graph(model)).function(signature);
	}

	private float factor(String model, String... tags) {
		return this.runtime.load(model, graph(model + "/1"), new LoadOptions(Set.of(tags), Duration.ZERO, 0))
			.function()
			.call(vector(1))
			.single()
			.toFloat();
	}

	@Test
	void anInputMayBeAnOutputToo() {
		Tensor keys = Tensor.of(new String[] { "a", "b" });
		assertThat(function("tf1", "keyed").call(Map.of("x", X, "key", keys)))
			.isEqualTo(Tensors.of("key", keys, "y", Tensor.of(new float[][] { { 2, 1 }, { 1, 5 } })));
	}

	@Test
	void inputsWithDefaultsMayBeLeftOut() {
		GraphFunction tf1 = function("tf1", "serving_default");
		assertThat(tf1.call(Map.of("x", X)).single().toFloatArray()).containsExactly(3, 0, 0, 12);
		assertThat(tf1.call(Map.of("x", X, "scale", Tensor.scalar(2f))).single().toFloatArray()).containsExactly(2, 0,
				0, 8);
		assertThat(tf1.call(Map.of("x", X, "weights", X)).single().toFloatArray()).containsExactly(3, 0, 0, 48);
		assertFails(() -> tf1.call(Map.of("weights", X)), StatusCode.INVALID_ARGUMENT, "'x'", "missing");
		GraphFunction tf2 = function("tf2", "serving_default");
		assertThat(tf2.call(Map.of("x", vector(1))).single().toFloat()).isEqualTo(11);
		assertThat(tf2.call(Map.of("x", vector(1), "shift", Tensor.scalar(1f))).single().toFloat()).isEqualTo(2);
		assertThat(((SavedSignature) tf2).rowProof().outcome()).isEqualTo(RowProof.Outcome.PROVEN);
	}

	@Test
	void tagsChooseTheMetaGraph() {
		assertThat(List.of(factor("only_train_tag"), factor("several_tags"), factor("several_tags", "gpu", "serve"),
				factor("no_serve_tag", "eval")))
			.containsExactly(2f, 4f, 3f, 3f);
		assertFails(() -> factor("no_serve_tag"), StatusCode.NOT_FOUND, "[[train], [eval]]", "models.NAME.tags");
		assertFails(() -> factor("only_train_tag", "serve"), StatusCode.NOT_FOUND, "[serve]", "[[train]]");
	}

	@Test
	void raggedTensorsAreNestedLists() {
		Tensor words = function("tf2", "words").call(Tensor.of(new String[] { "a b", "", "c" })).single();
		assertThat(words.toArray(String[][].class)).isDeepEqualTo(new String[][] { { "a", "b" }, {}, { "c" } });
		assertThat(words).hasToString("string[3, -1] [[\"a\", \"b\"], [], [\"c\"]]");
		assertFails(words::toStringArray, StatusCode.INVALID_ARGUMENT, "ragged");
		GraphFunction doubled = function("tf1", "ragged");
		assertThat(doubled.call(Tensor.ragged(new float[][][] { { { 1 }, { 2, 3 } }, {}, { {} } })).single())
			.isEqualTo(Tensor.ragged(new float[][][] { { { 2 }, { 4, 6 } }, {}, { {} } }));
		assertThat(doubled.call(Tensor.zeros(DType.FLOAT32, 0, 0, 0)).single().dim(0)).isZero();
	}

	@Test
	void sparseTensorsAreNestedListsThatKeepEachEntrysPlace() {
		Tensors answer = function("tf1", "sparse").call(Tensor.ragged(new long[][] { { 0, 5 }, {}, { 7 } }));
		assertThat(answer).isEqualTo(Tensors.of("sum", Tensor.of(new long[] { 5, 0, 7 }), "next",
				Tensor.ragged(new long[][] { { 1, 6 }, {}, { 8 } })));
		assertThat(function("tf1", "scattered").call(X).single()).isEqualTo(X);
	}

	@Test
	void aSignatureWithoutOutputsHasItsEffects() {
		ModelVersion model = this.runtime.load(DATA.resolve("ordinary/resettable"));
		assertThat(model.function("nothing").call().size()).isZero();
		assertThat(model.function().call(vector(1)).single()).isEqualTo(vector(6));
		assertThat(model.function("reset").call().size()).isZero();
		assertThat(model.function().call(vector(1)).single()).isEqualTo(vector(1));
		model.function("bump").call(vector(10, 20));
		model.function("loop").call(vector(0));
		assertThat(model.function().call(vector(1)).single()).isEqualTo(vector(34));
	}

}
