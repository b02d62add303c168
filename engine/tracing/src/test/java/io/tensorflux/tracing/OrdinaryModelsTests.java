package io.tensorflux.tracing;

import java.nio.file.Path;
import java.util.List;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.OperandList;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;
import io.tensorflux.TrainableModel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Models as TensorFlow's own libraries save them, from make_ordinary_models.py. */
class OrdinaryModelsTests extends EngineTest {

	private static final Path RESETTABLE = DATA.resolve("ordinary/resettable");

	@ParameterizedTest
	@ValueSource(strings = { "table_in_collection", "main_op", "legacy_init_op" })
	void tablesAndLocalVariablesAreFilledAtLoad(String name, @TempDir Path folder) {
		ModelVersion model = this.context.load(DATA.resolve("ordinary").resolve(name));
		TracedFunction applied = this.context.define("applied")
			.input("word", DType.STRING, -1)
			.body((tf, in) -> model.function().apply(tf, in.get(0)));
		for (GraphFunction function : List.of(model.function(), applied,
				this.context.load(this.context.export(folder, applied)).function())) {
			Tensors answer = function.call(Tensor.of(new String[] { "b", "z" }));
			assertThat(answer.get("id").toLongArray()).containsExactly(2, -1);
			assertThat(answer.get("line").toLongArray()).containsExactly(111, 110);
		}
		assertThat(model.function("nothing").call().size()).isZero();
	}

	@Test
	void itsAssertionsHoldWhenCalledAndWhenApplied() {
		GraphFunction check = this.context.load(RESETTABLE).function("check");
		TracedFunction applied = this.context.define("applied").input("x").body((tf, in) -> {
			check.apply(tf, in.get(0));
			return in.get(0);
		});
		for (GraphFunction function : List.of(check, applied)) {
			function.call(vector(1));
			assertFails(() -> function.call(vector(-1)), StatusCode.INVALID_ARGUMENT, "not positive");
		}
	}

	@Test
	void appliedItChangesAPrivateCopyInProgramOrder() {
		for (TfContext context : List.of(this.context, open(TfContext.builder().runEagerly(true)))) {
			TrainableModel copy = context.loadTrainable(RESETTABLE);
			Tensors answers = context.define("twice").input("x").body((tf, in) -> {
				OperandList before = copy.function().apply(tf, in.get(0));
				copy.function("reset").apply(tf);
				copy.function("loop").apply(tf, in.get(0));
				return List.of(before.get(0), copy.function().apply(tf, in.get(0)).get(0));
			}).call(vector(1));
			assertThat(answers.values()).containsExactly(vector(6), vector(4));
			copy.function("reset").call();
			assertThat(copy.variable("offset").value().toFloat()).isZero();
		}
	}

	@Test
	void aFunctionDoesNotTakeWhatItChangesForAConstant() {
		ModelVersion model = this.context.load(RESETTABLE);
		assertThatThrownBy(() -> this.context.eager(tf -> model.function().apply(tf, tf.array(1f))))
			.hasMessageContainingAll("offset", "loadTrainable");
		assertThatThrownBy(() -> this.context.eager(tf -> model.function("reset").apply(tf)))
			.hasMessageContainingAll("offset", "loadTrainable");
	}

}
