package io.tensorflux.repository.spi;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

import io.tensorflux.DType;
import io.tensorflux.ModelLoadException;
import io.tensorflux.Tensor;
import io.tensorflux.internal.support.ModelFolders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Versions that load without an error, and would give wrong answers. */
class BrokenContentsTests extends RepositoryFixture {

	private static final String WORDS = "assets/words.txt";

	private static final String ALL_WORDS = "the\na\ngood\nbad\nfilm\nwas\nvery\nnot\n";

	private void assertRefused(Path version, String mention) {
		assertThatExceptionOfType(ModelLoadException.class).isThrownBy(() -> create(this.heard::add).load("m", version))
			.withMessageContaining(mention);
	}

	private Path withWords(String model, String content) throws IOException {
		Path draft = draft("versions/" + model);
		Files.writeString(draft.resolve(WORDS), content);
		return draft;
	}

	private float lineOf(String word) {
		return function("m").call(Tensor.of(new String[] { word })).single().toFloat();
	}

	private void addFunction(String folder, BiFunction<Ops, Operand<TFloat32>, Operand<TFloat32>> body)
			throws IOException {
		export(folder,
				exporter -> Map.of("serving_default",
						exporter.define("f")
							.input("x", DType.FLOAT32, -1)
							.body((tf, in) -> Map.of("y", body.apply(tf, in.get(0))))));
	}

	@ParameterizedTest
	@ValueSource(strings = { "float32", "float64", "float16", "bfloat16", "frozen", "tf1" })
	void oneNaNInAWeightRefusesEvenAFirstVersion(String kind) throws IOException {
		assertRefused(draft("versions/nan_" + kind), "which the signature 'serving_default' uses, holds NaN");
	}

	@Test
	void aNaNInAConstantEmbeddingOrScaleOrBehindACastIsAWeight() throws IOException {
		float[][] table = { { 1, 1 }, { 1, Float.NaN } };
		List<BiFunction<Ops, Operand<TFloat32>, Operand<?>>> layers = List.of(
				(tf, x) -> tf.gather(tf.constant(table), tf.dtypes.cast(x, TInt32.class), tf.constant(0)),
				(tf, x) -> tf.math.mul(x, tf.constant(table[1])), (tf, x) -> tf.linalg.matMul(x,
						tf.dtypes.cast(tf.constant(new double[][] { { 1, 1 }, { 1, Double.NaN } }), TFloat32.class)));
		start();
		for (var layer : layers) {
			String name = "m" + layers.indexOf(layer);
			export(name + "/1",
					exporter -> Map.of("serving_default",
							exporter.define("frozen")
								.input("x", DType.FLOAT32, -1, 2)
								.body((tf, in) -> Map.of("y", layer.apply(tf, in.<TFloat32>get(0))))));
			awaitRefused(name, 1, "holds NaN");
		}
	}

	@Test
	void infiniteMasksAndNaNsThatAreNoWeightsInUsePass() throws IOException {
		copy("versions/three_classes", "m/1");
		start();
		copy("versions/harmless_nans", "m/2");
		awaitServed("m", 2);
		assertThat(function("m").call(Tensor.of(new float[] { 1, 2 }, 1, 2)).single().toFloatArray()).containsExactly(3,
				0, 0);
	}

	@Test
	void weightsAndAnswersMustHaveTheirDeclaredShapes() throws IOException {
		Path mixed = draft("versions/five_classes");
		Files.copy(TESTDATA.resolve("versions/three_classes/1/saved_model.pb"), mixed.resolve("saved_model.pb"),
				StandardCopyOption.REPLACE_EXISTING);
		assertRefused(mixed, "'kernel' has the shape [2, 5] in the folder variables, but [2, 3] in the graph");
		assertRefused(draft("versions/lies_about_shape"),
				"declares the output y: float32[-1, 3], but gives the shape [1, 4]");
	}

	@Test
	void aVersionMustAnswerWhatTheLiveOneDoes() throws IOException {
		numbered("m", 1);
		start();
		addFunction("m/2", (tf, x) -> tf.math.sqrt(tf.math.neg(x)));
		awaitRefused("m", 2, "the output 'y' has no finite value");
		addFunction("m/3", (tf, x) -> tf.debugging.checkNumerics(tf.math.log(x), "not positive"));
		awaitRefused("m", 3, "fails on rows that the live version answers");
		addFunction("m/4", (tf, x) -> tf.reshape(x, tf.constant(new int[] { 1 })));
		awaitRefused("m", 4, "fails on rows that the live version answers");
		assertThat(answer(function("m"))).isOne();
		// Zeros alone prove nothing, since a sound model may divide by its input's norm.
		addFunction("m/5", (tf, x) -> tf.math.div(x, tf.math.abs(x)));
		awaitServed("m", 5);
		addFunction("m/6", (tf, x) -> tf.math.log(tf.math.sub(x, tf.constant(1f))));
		awaitServed("m", 6);
	}

	@Test
	void whatTheLiveVersionFailsTooIsNotHeldAgainstTheNext() throws IOException {
		addFunction("m/1", (tf, x) -> tf.debugging.checkNumerics(tf.math.log(x), "not positive"));
		start();
		addFunction("m/2", (tf, x) -> tf.debugging.checkNumerics(tf.math.log(x), "still not positive"));
		awaitServed("m", 2);
	}

	@ParameterizedTest
	@ValueSource(strings = { "eight_words", "keras_lookup", "tf1_lookup" })
	void aPointerOrZeroBytesAreNoVocabulary(String model) throws IOException {
		assertRefused(withWords(model, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 35\n"),
				"Git LFS pointer");
		assertRefused(withWords(model, "the\na\ngo\0\0\0\0"), "words.txt holds NUL bytes");
	}

	@Test
	void aVocabularyHasTheLinesThatItsGraphStates() throws IOException {
		assertRefused(withWords("eight_words_stated", "the\na\n"), "has 2 lines, but its graph states 8");
	}

	@Test
	void aVocabularyMayShrinkIfItsGraphSaysSo() throws IOException {
		copy("versions/eight_words", "m/1");
		start();
		copy("versions/five_words_stated", "m/2");
		awaitServed("m", 2);
	}

	@Test
	@EnabledOnOs(OS.LINUX)
	void aCopyThatHasStalledIsWaitedFor() throws IOException {
		Path draft = draft("versions/eight_words");
		try (Writer copy = Files.newBufferedWriter(draft.resolve(WORDS))) {
			copy.append(ALL_WORDS, 0, 11).flush();
			publish(draft, "m/1");
			start();
			awaitRefused("m", 1, "words.txt is still being written");
			copy.append(ALL_WORDS.substring(11));
		}
		awaitServed("m", 1);
		assertThat(lineOf("not")).isEqualTo(7);
	}

	@Test
	void aVocabularyMayShrinkOnlyWithItsEmbedding() throws IOException {
		copy("versions/eight_words", "m/1");
		this.options.put("m",
				ModelOptions.DEFAULTS.withCompatibility(new CompatibilityOptions(false, null, null, false)));
		start();
		publish(withWords("eight_words", "the\na\ngood\nba"), "m/2");
		awaitRefused("m", 2, "words.txt looks cut short");
		this.repository.close();
		start();
		assertThat(lineOf("not")).isEqualTo(7);
		write("m/2/" + WORDS, ALL_WORDS.strip());
		awaitServed("m", 2);
		write("m/2/" + WORDS, "the\na\n");
		awaitRefused("m", 2, "the first 5 of the 32 bytes that version 2 has");
		assertThat(lineOf("not")).isEqualTo(7);
		copy("versions/five_words", "m/3");
		awaitServed("m", 3);
		publish(withWords("five_words", "other\nwords\n"), "m/4");
		awaitServed("m", 4);
	}

	@Test
	void tritonsLayoutIsServedAndWatched() throws IOException {
		write("m/config.pbtxt", "platform: \"tensorflow_savedmodel\"");
		copy("versions/eight_words", "m/1/model.savedmodel");
		start();
		assertThat(lineOf("a")).isOne();
		assertThat(this.repository.storageFaults()).isEmpty();
		assertThat(ModelFolders.passedOver(this.root.resolve("m"), List.of(this.root.resolve("m/1")), "")).isEmpty();
		assertThat(this.context.load(this.root.resolve("m")).signatureNames()).containsExactly("serving_default");
		copy("versions/eight_words", "m/2/model.savedmodel");
		awaitServed("m", 2);
		write("m/2/model.savedmodel/" + WORDS, ALL_WORDS.replace("the\na\n", "a\nthe\n"));
		await().until(() -> lineOf("a") == 0);
	}

}
