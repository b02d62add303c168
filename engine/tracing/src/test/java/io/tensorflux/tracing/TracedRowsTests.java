package io.tensorflux.tracing;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

import static org.assertj.core.api.Assertions.assertThat;

/** What the rows pass proves about traces, and about their exports. */
class TracedRowsTests extends EngineTest {

	TracedRowsTests() {
		super(FULL_PROFILE);
	}

	@ParameterizedTest
	@ValueSource(strings = { "graphs/idioms", "rows/layers", "rows/idioms", "rows/columns" })
	void whatIsProvenAsSavedIsStillProvenOnceAppliedAndExported(String model, @TempDir Path folder) {
		Map<String, TracedFunction> applied = ((LoadedVersion) this.context.load(DATA.resolve(model))).callable()
			.stream()
			.filter(function -> function.name().startsWith("proven"))
			.collect(Collectors.toMap(SavedSignature::name, function -> {
				TensorSpec input = function.signature().inputs().get(0);
				return this.context.define(function.name())
					.input("x", input.type(), input.shape().asArray())
					.body((tf, in) -> function.apply(tf, in.get(0)));
			}));
		assertThat(((LoadedVersion) this.context.load(this.context.export(folder, applied))).callable())
			.hasSameSizeAs(applied.values())
			.filteredOn(function -> function.rowProof().outcome() != RowProof.Outcome.PROVEN)
			.extracting(function -> function.name() + ": " + function.rowProof())
			.isEmpty();
	}

	@Test
	void aTraceHasNoChecksAndSoIsNotProvenOnACondition() {
		SavedSignature saved = (SavedSignature) this.context.load(DATA.resolve("rows/idioms"))
			.function("proven_overflowing_cast");
		ManagedFunction applied = (ManagedFunction) this.context.define("applied")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> saved.apply(tf, in.get(0)));
		RowProof proof = applied.rowProof(Tensors.of("x", vector(1)), false);
		assertThat(proof.outcome()).isEqualTo(RowProof.Outcome.UNKNOWN);
		assertThat(proof.reason()).contains("its op Cast", "out of range");
	}

	@Test
	void aReshapeThatIsSafeOnlyForSomeWidthsIsProvenForThose() {
		ManagedFunction pairs = (ManagedFunction) this.context.define("pairs")
			.input("x", DType.FLOAT32, -1, -1)
			.body((tf, in) -> tf.reshape(tf.nn.softmax(tf.reshape(in.<TFloat32>get(0), tf.array(-1, 2))),
					tf.shape(in.get(0))));
		assertThat(LongStream.of(4, 3)
			.mapToObj(width -> pairs.rowProof(Tensors.of("x", Tensor.zeros(DType.FLOAT32, 2, width)), false).outcome()))
			.containsExactly(RowProof.Outcome.PROVEN, RowProof.Outcome.UNKNOWN);
	}

}
