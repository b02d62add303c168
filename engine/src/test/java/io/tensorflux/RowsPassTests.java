package io.tensorflux;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.types.TFloat32;

import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

import static org.assertj.core.api.Assertions.assertThat;

/** What the rows pass proves about exported models, and that the proofs are true. */
class RowsPassTests extends EngineTest {

	private static final List<String> WORDS = List.of("red", "green", "blue", "sky", "cloud");

	/** Throws unless the rows give the same answers together as alone. */
	static void assertSameMergedAndAlone(GraphFunction function, List<Tensor> rows) {
		Tensors merged = function.call(Tensor.concat(rows));
		for (int row = 0; row < rows.size(); row++) {
			Tensors alone = function.call(rows.get(row));
			for (String name : alone.names()) {
				Tensor share = merged.get(name).rows(row, row + 1);
				assertThat(merged.get(name).dim(0)).as("%s", function).isEqualTo(rows.size());
				assertThat(share.shape()).as("%s", function).isEqualTo(alone.get(name).shape());
				assertThat(share.cast(DType.FLOAT64).toDoubleArray()).as("%s", function)
					.usingComparatorWithPrecision(1e-3)
					.containsExactly(alone.get(name).cast(DType.FLOAT64).toDoubleArray());
			}
		}
	}

	private static Tensor randomRow(TensorSpec spec, Random random) {
		long[] dims = Arrays.stream(spec.shape().asArray()).map(length -> (length < 0) ? 5 : length).toArray();
		dims[0] = 1;
		int size = (int) Shape.of(dims).size();
		if (spec.name().equals("examples")) {
			return Tensor.ofByteStrings(new byte[][] { Examples
				.encode(Tensors.of("values", Tensor.of(random.doubles(1).toArray()).cast(DType.FLOAT32))) });
		}
		return switch (spec.type()) {
			case STRING ->
				Tensor.of(new String[] { random.ints((dims.length == 1) ? random.nextInt(1, 6) : 1, 0, WORDS.size())
					.mapToObj(WORDS::get)
					.collect(Collectors.joining(" ")) }, dims);
			case INT64 -> Tensor.of(random.longs(size, 0, 5).toArray(), dims);
			default -> Tensor.of(random.doubles(size, -1, 1).toArray(), dims).cast(DType.FLOAT32);
		};
	}

	@ParameterizedTest
	@ValueSource(strings = { "keras3", "keras2", "idioms" })
	void eachSignatureHasTheOutcomeThatItIsNamedFor(String model) {
		List<SavedSignature> functions = ((LoadedVersion) this.context.load(graph(model))).callable();
		assertThat(functions).hasSizeGreaterThan(12)
			.filteredOn(function -> !function.name()
				.startsWith(function.rowProof().outcome().name().toLowerCase(Locale.ROOT)))
			.extracting(function -> function.name() + ": " + function.rowProof())
			.isEmpty();
		Random random = new Random(16);
		functions.stream()
			.filter(function -> function.name().startsWith("proven"))
			.forEach(function -> assertSameMergedAndAlone(function,
					Stream.generate(() -> randomRow(function.signature().inputs().get(0), random)).limit(7).toList()));
	}

	@ParameterizedTest
	@ValueSource(strings = { "fashion_mlp", "fashion_png", "payment_risk", "text_embed", "two_in_two_out", "echo_f32" })
	void theModelsThatWeShipAreProven(String model) {
		RowProof proof = ((SavedSignature) this.context.load(model(model)).function()).rowProof();
		assertThat(proof.outcome()).as(proof.reason()).isEqualTo(RowProof.Outcome.PROVEN);
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			keras3 | mixed_padded_text      | RaggedTensorToTensor | pads each row to the longest
			idioms | mixed_top_three        | TopKV2               | works across rows
			idioms | mixed_divided_by_count | Cast                 | size of the batch
			idioms | unknown_op             | MatrixDeterminant    | not known
			idioms | unknown_noise          | RandomUniform        | random numbers
			""")
	void theReasonNamesTheOp(String model, String signature, String op, String why) {
		assertThat(((SavedSignature) this.context.load(graph(model)).function(signature)).rowProof().reason())
			.contains("its op " + op, why);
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
