package io.tensorflux.tracing;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TString;
import org.tensorflow.types.TUint8;

import io.tensorflux.Autodiff;
import io.tensorflux.ClosedException;
import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.Initializer;
import io.tensorflux.InvalidInputException;
import io.tensorflux.LoopOptions;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfOperands;
import io.tensorflux.TraceException;
import io.tensorflux.TracedFunction;
import io.tensorflux.TrainableModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Applies models inside functions. The expected answers are those of the model's own
 * session, which other tests hold to Python's.
 */
class ComposeTests extends AppliedModelTest {

	private final GraphFunction twice = tuning("times_2").function();

	ComposeTests() {
		super(true);
	}

	@Test
	void anExportKeepsTheAssetsThatItReads(@TempDir Path folder) throws IOException {
		Path version = this.context.export(folder, wrap(tuning("unusual").function("asset")));
		assertThat(version.resolve("assets/note.txt")).hasContent("kept");
		GraphFunction exported = this.context.load(version).function();
		Files.writeString(version.resolve("assets/note.txt"), " is read");
		assertThat(exported.call(Tensor.of(new String[] { "the copy" })).single().toStringArray())
			.containsExactly("the copy is read");
		assertThatThrownBy(() -> this.context.load(version))
			.hasMessageContaining("assets/note.txt does not have the checksum");
	}

	@Test
	void itWorksInABranchALoopAndADataset() {
		TracedFunction nested = this.context.define("nested")
			.input("x", DType.FLOAT32, 1, 2)
			.body((tf, in) -> Control.cond(tf, tf.constant(true),
					t -> Control.whileLoop(t, in.<TFloat32>get(0),
							(u, v) -> u.math.less(u.max(v, u.array(0, 1)), u.constant(10f)),
							(u, v) -> this.twice.apply(u, v).get("y"), LoopOptions.defaults().withMaxIterations(100)),
					t -> in.<TFloat32>get(0)));
		assertThat(nested.call(ROW).single().toFloatArray()).containsExactly(8, 16);

		GraphFunction embed = this.context.load(model("text_embed")).function();
		Tensor texts = Tensor.of(new String[] { "good film", "not" }, 2, 1);
		TracedFunction mapped = this.context.define("mapped")
			.input("texts")
			.body((tf, in) -> DatasetOperand.slices(tf, Map.of(embed.signature().inputs().get(0).name(), in.get(0)))
				.map(tf, wrap(embed)));
		assertThat(mapped.dataset(texts)).containsExactly(embed.call(texts.row(0)), embed.call(texts.row(1)));
	}

	/** The optimiser's trial also tries zeros, and gives up on them after ten seconds. */
	@Test
	@Tag("slow")
	void aLoopThatNeverEndsOnMadeUpInputsStillAnswers() {
		TracedFunction doubling = this.context.define("doubling")
			.input("x", DType.FLOAT32, 1, 2)
			.body((tf, in) -> Control.whileLoop(tf, in.<TFloat32>get(0),
					(t, v) -> t.math.less(t.max(v, t.array(0, 1)), t.constant(10f)),
					(t, v) -> this.twice.apply(t, v).get("y")));
		assertThat(doubling.call(ROW).single().toFloatArray()).containsExactly(8, 16);
	}

	@Test
	void twoModelsMakeOneGraphThatIsProvenAndProfiled() {
		GraphFunction thrice = tuning("times_3").function();
		TracedFunction both = this.context.define("both")
			.input("x", DType.FLOAT32, -1, 2)
			.body((tf, in) -> tf.math.add(thrice.apply(tf, this.twice.apply(tf, in.get(0)).get(0)).get(0),
					this.twice.apply(tf, in.get(0)).get(0)));
		assertThat(both.call(ROW).single().toFloatArray()).containsExactly(8, 16);
		assertThat(both.graph().operations()).filteredOn(op -> op.type().equals("MatMul"))
			.extracting(GraphNode::name)
			.containsExactlyInAnyOrder("times_2/matmul", "times_3/matmul", "times_2_1/matmul");
		ManagedFunction managed = (ManagedFunction) both;
		assertThat(managed.rowProof(Tensors.of("x", ROW), false).outcome()).isEqualTo(RowProof.Outcome.PROVEN);
		assertThat(managed.profile(Tensors.of("x", ROW), Duration.ZERO).toString()).contains("times_3/matmul");
		assertThat(
				((ManagedFunction) wrap(tuning("centred").function())).rowProof(Tensors.of("x", ROW), false).outcome())
			.isEqualTo(RowProof.Outcome.MIXED);
	}

	@Test
	void aDerivedFunctionCanBeApplied() {
		GraphFunction mlp = this.context.load(model("fashion_mlp")).function();
		Tensors pixels = Tensors.of("pixels", Initializer.uniform(1, 0, 1, 2, 784).create(DType.FLOAT32));
		for (GraphFunction whole : List.of(mlp, wrap(mlp))) {
			FunctionGraph graph = whole.graph();
			GraphFunction hidden = graph.returning(graph.operations()
				.stream()
				.filter(op -> op.type().equals("Relu"))
				.findFirst()
				.orElseThrow()
				.name());
			assertClose(wrap(hidden).call(pixels), hidden.call(pixels));
		}
	}

	@Test
	void tracesShareTheWeightsAndEndWithTheModel() {
		long before = liveObjects(this.context);
		ModelVersion model = this.context.load(model("fashion_mlp"));
		List<TracedFunction> functions = List.of(wrap(model.function()), wrap(model.function()));
		functions.forEach(function -> function.call(Tensor.zeros(DType.FLOAT32, 1, 784)));
		// The model's session and six weights, and a registered function and a session
		// for each trace. Each of the three has one more session for its faster graph.
		assertThat(liveObjects(this.context) - before).isEqualTo(1 + 6 + 2 * 2 + 3);
		assertThat(functions.get(0).graph().operations())
			.noneMatch(op -> op.type().equals("Const") && op.toString().contains("784"));
		model.close();
		assertThat(liveObjects(this.context)).isEqualTo(before);
		assertThatExceptionOfType(ClosedException.class)
			.isThrownBy(() -> functions.get(0).call(Tensor.zeros(DType.FLOAT32, 1, 784)));
	}

	@Test
	void gradientsReachTheInputsButNotPastACustomGradient() {
		Tensors slope = this.context.eager(tf -> {
			Operand<TFloat32> x = TfOperands.constant(tf, ROW);
			return Autodiff.gradient(tf, this.twice.apply(tf, x).get(0), x);
		});
		assertThat(slope.single().toFloatArray()).containsExactly(2, 2);
		GraphFunction reversed = tuning("unusual").function("custom_gradient");
		assertThatExceptionOfType(TraceException.class).isThrownBy(() -> this.context.eager(tf -> {
			Operand<TFloat32> x = tf.array(1f);
			return Autodiff.gradient(tf, reversed.apply(tf, x).get(0), x);
		})).withMessageContaining("custom gradient");
	}

	@Test
	void stateThatCallsChangeNeedsAPrivateCopy() {
		ModelVersion served = tuning("unusual");
		for (String signature : List.of("count", "counted")) {
			assertThatExceptionOfType(TraceException.class).isThrownBy(() -> wrap(served.function(signature)))
				.withMessageContainingAll("calls", "loadTrainable");
		}
		TrainableModel copy = this.context.loadTrainable(DATA.resolve("tuning/unusual"));
		copy.function("count").call();
		assertThat(copy.function("counted").call().single().toInt()).isOne();
		assertThat(served.function("counted").call().single().toInt()).isZero();
	}

	@Test
	void operandsThatDoNotFitAreRefusedByName() {
		GraphFunction two = this.context.load(model("two_in_two_out")).function();
		assertFails(() -> this.context.eager(tf -> this.twice.apply(tf, tf.array(1f, 2f))), StatusCode.INVALID_ARGUMENT,
				"x: float32[-1, 2]", "ComposeTests.java", "batch axis");
		assertFails(() -> this.context.eager(tf -> two.apply(tf, tf.array(1f), tf.array(1f))),
				StatusCode.INVALID_ARGUMENT, "by name");
		assertFails(() -> this.context.eager(tf -> this.twice.apply(tf, Map.of("z", tf.array(1f)))),
				StatusCode.INVALID_ARGUMENT, "[z]");
		assertThatExceptionOfType(UnknownNameException.class)
			.isThrownBy(() -> this.context.eager(tf -> this.twice.apply(tf, TfOperands.constant(tf, ROW)).get("z")));
	}

	@Test
	void undecodableBytesAreInvalidInput() {
		GraphFunction model = this.context.load(model("fashion_png")).function();
		byte[] png = MadeUpInputs.of(model).single().toByteStrings()[0];
		TracedFunction own = this.context.define("decode")
			.input("bytes", DType.STRING)
			.body((tf, in) -> tf.withName("picture").image.decodeImage(in.<TString>get(0), TUint8.class));
		TracedFunction composed = wrap(model);
		assertThat(own.call(Tensor.ofByteString(png)).single().shape()).isEqualTo(Shape.of(1, 1, 3));
		for (byte[] bytes : List.of(new byte[0], "no picture".getBytes(StandardCharsets.UTF_8), Arrays.copyOf(png, 40),
				new byte[] { -1, -40, -1, -32, 0 }, new byte[] { 'B', 'M', 1 })) {
			Tensor bad = Tensor.ofByteString(bytes);
			assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> model.call(bad.reshape(1)));
			assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> composed.call(bad.reshape(1)));
			assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> own.call(bad));
			assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> this.context
				.eager(tf -> tf.image.decodeImage(TfOperands.<TString>constant(tf, bad), TUint8.class)));
		}
	}

	@Test
	void directCallsReportTheirUnknownValuesAlsoThroughAFunctionThatAppliesTheModel() {
		List<String> heard = new ArrayList<>();
		ManagedContext.of(this.context).addListener(new CallListener() {
			@Override
			public void unknownValues(FunctionId id, String input, long count) {
				heard.add(id.function() + " " + input + " " + count);
			}
		});
		GraphFunction model = this.context.load(DATA.resolve("lookups/forms")).function("asset");
		GraphFunction composed = this.context.define("composed")
			.input("channel", DType.STRING, -1)
			.body((tf, in) -> model.apply(tf, in.get(0)).get(0));
		model.call(Tensor.of(new String[] { "web", "a", "b" }));
		composed.call(Tensor.of(new String[] { "pos", "a" }));
		assertThat(heard).containsExactly("asset x 2", "composed channel 1");
	}

}
