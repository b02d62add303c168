package io.tensorflux.internal.model;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.BytesList;
import org.tensorflow.proto.Example;
import org.tensorflow.proto.Feature;
import org.tensorflow.proto.Features;
import org.tensorflow.proto.FloatList;
import org.tensorflow.proto.Int64List;

import io.tensorflux.DType;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

import static org.assertj.core.api.Assertions.assertThat;

/** What the rows pass proves about exported models, and that the proofs are true. */
class RowsPassTests extends RuntimeTest {

	private static final List<String> WORDS = List.of("red", "green", "blue", "sky", "cloud");

	private static final double[] SCALES = { 1, 1, 1, 0, 1e-6, 300, Double.NaN };

	RowsPassTests() {
		super(false);
	}

	/** Makes up a row. An awkward one may be empty, far out of range, or not a number. */
	private static Tensor randomRow(TensorSpec spec, Random random, boolean awkward) {
		long[] dims = Arrays.stream(spec.shape().asArray()).map(length -> (length < 0) ? 5 : length).toArray();
		dims[0] = 1;
		int size = (int) Shape.of(dims).size();
		int count = random.nextInt(awkward ? 0 : 1, 4);
		String[] words = random.ints(count, 0, WORDS.size()).mapToObj(WORDS::get).toArray(String[]::new);
		if (spec.name().equals("examples")) {
			Features.Builder features = Features.newBuilder()
				.putFeature("values", floatFeature(random.doubles(1)))
				.putFeature("words", Feature.newBuilder()
					.setBytesList(
							BytesList.newBuilder().addAllValue(Stream.of(words).map(ByteString::copyFromUtf8).toList()))
					.build())
				.putFeature("ids",
						Feature.newBuilder()
							.setInt64List(Int64List.newBuilder()
								.addAllValue(random.longs(count, awkward ? -1 : 0, awkward ? 6 : 5).boxed().toList()))
							.build())
				.putFeature("weights", floatFeature(random.doubles(count)));
			return Tensor
				.ofByteStrings(new byte[][] { Example.newBuilder().setFeatures(features).build().toByteArray() });
		}
		return switch (spec.type()) {
			case STRING -> Tensor.of(
					new String[] {
							String.join(" ", (dims.length == 1 || count == 0) ? words : new String[] { words[0] }) },
					dims);
			case INT64 -> Tensor.of(random.longs(size, awkward ? -1 : 0, awkward ? 6 : 5).toArray(), dims);
			default -> {
				double scale = awkward ? SCALES[random.nextInt(SCALES.length)] : 1;
				yield Tensor
					.of(random.doubles(size, 0.1, 1)
						.map(value -> value * scale * (awkward ? Math.signum(random.nextGaussian()) : 1))
						.toArray(), dims)
					.cast(DType.FLOAT32);
			}
		};
	}

	private static Feature floatFeature(DoubleStream values) {
		return Feature.newBuilder()
			.setFloatList(FloatList.newBuilder().addAllValue(values.mapToObj(value -> (float) value).toList()))
			.build();
	}

	private static List<Tensor> randomRows(SavedSignature function, Random random, int count, boolean awkward) {
		return Stream.generate(() -> randomRow(function.signature().inputs().get(0), random, awkward))
			.limit(count)
			.toList();
	}

	private List<SavedSignature> signatures(String model) {
		return ((LoadedVersion) this.runtime.load(DATA.resolve(model))).callable();
	}

	private SavedSignature signature(String model, String name) {
		return (SavedSignature) this.runtime.load(DATA.resolve(model)).function(name);
	}

	private static List<SavedSignature> proven(List<SavedSignature> functions) {
		return functions.stream().filter(function -> function.name().startsWith("proven")).toList();
	}

	@ParameterizedTest
	@MethodSource("models")
	void eachSignatureHasTheOutcomeThatItIsNamedFor(String model) {
		assertOutcomesAreAsNamed(signatures(model));
	}

	@Tag("slow")
	@ParameterizedTest
	@MethodSource("models")
	void theOutcomesHoldForTheFasterGraphsToo(String model) {
		assertOutcomesAreAsNamed(((LoadedVersion) open(true).load(DATA.resolve(model))).callable());
	}

	static List<String> models() {
		return List.of("graphs/keras3", "graphs/keras2", "graphs/idioms", "rows/layers", "rows/idioms", "rows/columns",
				"rows/state");
	}

	private static void assertOutcomesAreAsNamed(List<SavedSignature> functions) {
		assertThat(functions).hasSizeGreaterThan(4)
			.filteredOn(function -> !function.name()
				.startsWith(function.rowProof().outcome().name().toLowerCase(Locale.ROOT)))
			.extracting(function -> function.name() + ": " + function.rowProof())
			.isEmpty();
		Random random = new Random(16);
		for (SavedSignature function : proven(functions)) {
			assertThat(MergedRows.assertSameAsAlone(function, randomRows(function, random, 7, false)))
				.as("ordinary rows share a call of %s", function)
				.isTrue();
			for (int round = 0; round < 12; round++) {
				MergedRows.assertSameAsAlone(function, randomRows(function, random, 2 + round % 4, true));
			}
		}
	}

	@Test
	void aBatchWhoseRowsWouldAffectEachOtherFailsItsCheck() {
		float[] tone = Tensor.of(new Random(1).doubles(64).toArray()).cast(DType.FLOAT32).toFloatArray();
		assertFailsItsCheck(signature("rows/layers", "proven_mel_spectrogram"), Tensor.of(tone, 1, 64),
				Tensor.zeros(DType.FLOAT32, 1, 64));
		assertFailsItsCheck(signature("rows/idioms", "proven_padded_bigrams"), Tensor.of(new String[] { "red sky" }),
				Tensor.of(new String[] { "" }));
		assertFailsItsCheck(signature("rows/idioms", "proven_overflowing_cast"), vector(1), vector(1.01f));
	}

	private static void assertFailsItsCheck(SavedSignature function, Tensor ordinary, Tensor odd) {
		assertThat(MergedRows.assertSameAsAlone(function, List.of(ordinary, ordinary))).isTrue();
		assertThat(function.call(odd).single().dim(0)).isOne();
		assertFails(() -> MergedRows.merge(function, List.of(ordinary, odd)), StatusCode.INVALID_ARGUMENT,
				"must run alone");
	}

	@Test
	void onlyAWriteThatSomeAnswerShowsIsState() {
		List<SavedSignature> functions = signatures("rows/state");
		assertThat(functions).filteredOn(function -> function.stateWriter().isEmpty())
			.extracting(SavedSignature::name)
			.containsExactlyInAnyOrder("proven_unread", "proven_unread_in_loop", "proven_show");
		ModelVersion model = this.runtime.load(DATA.resolve("rows/state"));
		Tensor row = Tensor.zeros(DType.FLOAT32, 1, 2);
		Stream.of("unknown_shown_elsewhere", "unknown_relayed", "unknown_relay")
			.forEach(name -> model.function(name).call(row));
		assertThat(model.function("proven_show").call(row).single().toFloatArray()).containsExactly(2, 2);
	}

	@ParameterizedTest
	@ValueSource(strings = { "fashion_mlp", "fashion_png", "payment_risk", "text_embed", "two_in_two_out", "echo_f32" })
	void theModelsThatWeShipAreProven(String model) {
		RowProof proof = ((SavedSignature) this.runtime.load(model(model)).function()).rowProof();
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
		assertThat(((SavedSignature) this.runtime.load(graph(model)).function(signature)).rowProof().reason())
			.contains("its op " + op, why);
	}

}
