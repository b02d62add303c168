package io.tensorflux.reactive;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

import io.tensorflux.DType;
import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfOperands;
import io.tensorflux.TfQueue;
import io.tensorflux.TfVariable;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class BatchingTests extends ReactiveTest {

	private static CallInput request(float... values) {
		return CallInput.arguments(Tensors.of("x", Tensor.of(values)));
	}

	private static Mono<CallResult> call(GraphFunction function, CallOptions options, List<CallInput> inputs) {
		CallTarget target = CallTarget.of(function);
		return ReactiveCalls.call(target.invoker(), target, options, version -> inputs);
	}

	private static Mono<CallOutput> call(GraphFunction function, float... values) {
		return call(function, CallOptions.single(), List.of(request(values))).map(CallResult::only);
	}

	private static Tensor answer(GraphFunction function, float[] values) {
		return call(function, values).block().get().single();
	}

	private GraphFunction function(String name, BiFunction<Ops, Operand<TFloat32>, Object> body) {
		return this.context.define(name).input("x", DType.FLOAT32, -1).body((tf, in) -> body.apply(tf, in.get(0)));
	}

	private void assertEachRow(GraphFunction function, IntFunction<Tensor> expected) {
		assertEachRow(function, expected, ReactiveTest::row);
	}

	private void assertEachRow(GraphFunction function, IntFunction<Tensor> expected, IntFunction<Tensors> row) {
		assertThat(Flux.range(0, 600)
			.map(row::apply)
			.transform(TfOperators.infer(function))
			.map(Tensors::single)
			.collectList()
			.block()).isEqualTo(IntStream.range(0, 600).mapToObj(expected).toList());
	}

	/** A function that waits, in each call, until the test lets it through. */
	private GraphFunction gated(TfQueue gate) {
		return function("gated", (tf, x) -> {
			gate.dequeue(tf);
			return x;
		});
	}

	@Test
	void everyKindOfFunctionGivesEachRowTheAnswerThatItWouldGetAlone() {
		assertEachRow(model("scalar_in"), i -> Tensor.scalar(i + 1f));
		assertEachRow(model("scalar_out"), i -> Tensor.scalar((float) i));
		assertEachRow(function("centred", (tf, x) -> tf.math.sub(x, tf.math.mean(x, tf.constant(0)))),
				i -> Tensor.scalar(0f));
		assertEachRow(function("running", (tf, x) -> tf.math.cumsum(x, tf.constant(0))), i -> Tensor.scalar((float) i));
		assertEachRow(function("constant", (tf, x) -> tf.array(1f, 2f)), i -> Tensor.of(new float[] { 1, 2 }));
		BiFunction<Ops, Operand<TFloat32>, Object> padded = (tf, x) -> tf.fill(
				TfOperands.shape(tf, TfOperands.dim(tf, x, 0),
						tf.dtypes.cast(tf.math.div(tf.max(x, tf.constant(0)), tf.constant(100f)), TInt32.class)),
				tf.constant(0f));
		for (GraphFunction function : List.of(function("padded", padded),
				this.context.define("undeclared").input("x").body((tf, in) -> padded.apply(tf, in.get(0))))) {
			assertEachRow(function, i -> Tensor.zeros(DType.FLOAT32, i / 100));
		}
		TfVariable<TInt32> count = this.context.variable("count", TInt32.class, Tensor.scalar(0));
		assertEachRow(function("counting", (tf, x) -> {
			count.assignAdd(tf, tf.constant(1));
			return tf.fill(tf.shape(x), count.read(tf));
		}), i -> Tensor.scalar(i + 1));
	}

	@Test
	void rowsOfDifferentLengthsAreNotPadded() {
		List<Tensors> rows = IntStream.range(0, 500)
			.mapToObj(i -> Tensors.of("x", Tensor.of(new float[1 + i / 3 % 4])))
			.toList();
		assertThat(Flux.fromIterable(rows)
			.transform(TfOperators.infer(model("echo_f32")))
			.map(Tensors::single)
			.collectList()
			.block()).isEqualTo(rows.stream().map(Tensors::single).toList());
	}

	@Test
	void requestsWhoseShapesDepartFromTheSignatureAreNotBroadcastOverEachOther() {
		Invoker.of(this.context).configure(name -> new BatchOptions(true, 256, 2 << 20, 4096, true, Duration.ZERO));
		GraphFunction function = model("two_in_two_out");
		List<CallInput> inputs = IntStream.range(0, 4)
			.mapToObj(i -> CallInput.withAnyShapes(
					Tensors.of("a", Tensor.of(new float[] { i, 0 }, 1, 2), "b", Tensor.of(new int[] { 10 }, 1, 1)),
					function.signature()))
			.toList();
		assertThat(call(function, CallOptions.single(), inputs).block().outputs())
			.extracting(output -> output.get().get("sum").toFloat())
			.containsExactly(10f, 11f, 12f, 13f);
	}

	@Test
	void aBatchIsBoundedInBytes() {
		Invoker.of(this.context).configure(name -> new BatchOptions(false, 256, 40, 4096, true, Duration.ZERO));
		float[] values = new float[100];
		assertThat(answer(this.echo, values).toFloatArray()).isEqualTo(values);
		assertThat(this.calls).hasValue(10);
	}

	@Test
	void aBigRequestIsSplitIfThatChangesNothing() {
		float[] values = Tensor.of(IntStream.range(0, 600).toArray()).cast(DType.FLOAT32).toFloatArray();
		assertThat(answer(this.echo, values).toFloatArray()).isEqualTo(values);
		assertThat(this.calls).as("three parts, and no probes").hasValue(3);
		assertThat(answer(model("scalar_out"), values).toFloat()).isEqualTo(599 * 300);
	}

	@Test
	void callersShareBatchesOnlyIfAskedAndOneBadRowFailsAlone() {
		for (boolean merge : List.of(false, true)) {
			Invoker.of(this.context)
				.configure(name -> new BatchOptions(merge, 256, 2 << 20, 4096, null, Duration.ZERO));
			GraphFunction checked = function("checked" + merge, (tf, x) -> tf.debugging.checkNumerics(x, "bad row"));
			this.calls.set(0);
			List<CallOutput> outputs = Flux.range(0, 2000)
				.flatMapSequential(i -> call(checked, i, (i == 700) ? Float.NaN : 0), 2000)
				.collectList()
				.block();
			assertThat(outputs.get(700).error()).hasMessageContaining("bad row");
			IntStream.range(0, 2000)
				.filter(i -> i != 700)
				.forEach(i -> assertThat(outputs.get(i).get().single().toFloatArray()).containsExactly(i, 0));
			assertThat(this.calls.get() < 2000).isEqualTo(merge);
		}
	}

	@Test
	void aBusyModelUsesEveryCoreRefusesWhenFullAndSkipsWorkThatNobodyWaitsFor() {
		Invoker.of(this.context)
			.configure(
					name -> new BatchOptions(false, 256, 2 << 20, name.equals("gated") ? 2 : 100, null, Duration.ZERO));
		TfQueue gate = this.context.queue("gate", 1000, TensorSpec.of("x", DType.FLOAT32));
		GraphFunction slow = gated(gate);
		int cores = Runtime.getRuntime().availableProcessors();
		List<CompletableFuture<CallOutput>> running = new ArrayList<>();
		for (int core = 1; core <= cores; core++) {
			running.add(call(slow, 1).toFuture());
			await().until(() -> Thread.getAllStackTraces()
				.values()
				.stream()
				.filter(stack -> stack.length > 0 && stack[0].getMethodName().equals("TFE_Execute"))
				.count() == running.size());
		}
		assertThat(call(slow, CallOptions.single().withDeadline(Duration.ofMillis(20)), List.of(request(2))).block()
			.only()
			.error()).hasFieldOrPropertyWithValue("code", StatusCode.DEADLINE_EXCEEDED);
		Disposable cancelled = call(slow, 3, 4).subscribe();
		assertThat(call(slow, 5).block().error()).hasFieldOrPropertyWithValue("code", StatusCode.UNAVAILABLE);
		cancelled.dispose();
		assertThat(floats(rows(3).transform(TfOperators.infer(this.echo))).collectList().block()).containsExactly(0f,
				1f, 2f);
		IntStream.range(0, cores + 3).forEach(i -> gate.enqueue(row(0)));
		running.forEach(CompletableFuture::join);
		call(slow, 6).block();
		assertThat(gate.size()).isEqualTo(2);
	}

	@Test
	void aModelsDeadlineAppliesToStreams() {
		Invoker.of(this.context)
			.configure(name -> new BatchOptions(false, 256, 2 << 20, 100, null, Duration.ofMillis(50)));
		TfQueue gate = this.context.queue("gate", 1, TensorSpec.of("x", DType.FLOAT32));
		StepVerifier.create(rows(2).transform(TfOperators.infer(gated(gate))))
			.verifyErrorMatches(error -> error.getMessage().contains("deadline of 50 ms"));
		gate.close();
	}

	@Test
	void aUsersOwnFunctionGetsOneRowAtATimeWhateverGraphItShows() {
		GraphFunction shown = function("shown", (tf, x) -> x);
		GraphFunction own = new GraphFunction() {

			@Override
			public String name() {
				return "own";
			}

			@Override
			public FunctionSignature signature() {
				return shown.signature();
			}

			@Override
			public Tensors call(Tensors arguments) {
				return Tensors.of("rows", Tensor.of(new int[] { arguments.single().size() }));
			}

			@Override
			public Tensors call(Tensor... arguments) {
				return call(Tensors.of("x", arguments[0]));
			}

			@Override
			public FunctionGraph graph() {
				return shown.graph();
			}

		};
		assertEachRow(own, i -> Tensor.scalar(1));
	}

	@Test
	void theProofIsForEachTrace() {
		GraphFunction softmax = this.context.define("softmax")
			.input("x")
			.body((tf, in) -> tf.nn.softmax(in.<TFloat32>get(0)));
		Flux.range(0, 600)
			.map(i -> Tensors.of("x", Tensor.of(new float[] { i, 1 })))
			.transform(TfOperators.infer(softmax))
			.blockLast();
		assertThat(this.calls).hasValueLessThan(100);
		assertEachRow(softmax, i -> Tensor.scalar(1f));
	}

	@Test
	void codeThatReadsTheNumberOfRowsWhileTracingIsNotBatched() {
		assertEachRow(
				this.context.define("counted")
					.input("x")
					.body((tf, in) -> tf.math.mul(in.<TFloat32>get(0),
							tf.constant((float) Math.max(1, in.get(0).shape().get(0))))),
				i -> Tensor.scalar((float) i));
	}

	@Test
	void thePropertySettlesWhatIsUnknownButNotWhatIsMixed() {
		Invoker.of(this.context).configure(name -> new BatchOptions(false, 256, 2 << 20, 4096, true, Duration.ZERO));
		assertEachRow(function("running", (tf, x) -> tf.math.cumsum(x, tf.constant(0))), i -> Tensor.scalar((float) i));
		this.calls.set(0);
		assertEachRow(model("count_each"), i -> Tensor.scalar((long) i), i -> Tensors.of("n", Tensor.scalar((long) i)));
		assertThat(this.calls).hasValueLessThan(100);
	}

	@Test
	void rowsOfManyLengthsAreGroupedByShapeOrPaddedAndKeepTheirOrder() {
		List<Tensors> rows = IntStream.range(0, 1000)
			.mapToObj(i -> Tensors.of("x",
					Tensor.of(IntStream.rangeClosed(0, i * 7 % 20).map(j -> i + j).toArray()).cast(DType.FLOAT32)))
			.toList();
		List<Integer> batches = new ArrayList<>();
		for (Map<String, String> padding : List.of(Map.<String, String>of(), Map.of("x", "0"))) {
			Invoker.of(this.context)
				.configure(name -> new BatchOptions(false, 256, 2 << 20, 4096, null, Duration.ZERO, padding));
			GraphFunction sums = this.context.load(Path.of("../testdata/graphs/tf2")).function("running_sum");
			List<Tensors> alone = rows.stream().map(row -> sums.call(row.map(Rows::asBatch)).map(Rows::asRow)).toList();
			this.calls.set(0);
			assertThat(call(sums, CallOptions.single(), rows.stream().map(CallInput::row).toList()).block().outputs())
				.extracting(CallOutput::get)
				.isEqualTo(alone);
			batches.add(this.calls.getAndSet(0));
			assertThat(Flux.fromIterable(rows).transform(TfOperators.infer(sums)).collectList().block())
				.isEqualTo(alone);
			assertThat(this.calls).hasValueLessThan(300);
		}
		assertThat(batches).as("one for each length; then two for each full bucket, and one for the last")
			.containsExactly(20, 5);
	}

	private GraphFunction signature(String model, String name) {
		return this.context.load(Path.of("../testdata/rows", model)).function(name);
	}

	private static List<CallOutput> answerRows(GraphFunction function, Tensors... rows) {
		return call(function, CallOptions.single(), Stream.of(rows).map(CallInput::row).toList()).block().outputs();
	}

	private static Tensors ones(int ids, int mask) {
		return Tensors.of("x", ones(ids), "mask", ones(mask));
	}

	private static Tensor ones(int length) {
		return Tensor.of(LongStream.generate(() -> 1).limit(length).toArray());
	}

	private static List<String> outcomes(List<CallOutput> outputs) {
		return outputs.stream()
			.map(output -> (output.error() != null) ? "fails" : String.valueOf(output.get().single().toLong()))
			.toList();
	}

	@Test
	void paddingDoesNotMendARowThatFailsAlone() {
		for (Boolean independent : Arrays.asList(null, true)) {
			Invoker.of(this.context)
				.configure(name -> new BatchOptions(false, 256, 2 << 20, 4096, independent, Duration.ZERO,
						Map.of("x", "0", "mask", "0")));
			assertThat(outcomes(answerRows(signature("masked", "masked_sum"), ones(5, 3), ones(7, 7), ones(4, 1),
					ones(2, 2), ones(3, 6))))
				.containsExactly("fails", "7", "4", "2", "fails");
			assertThat(outcomes(answerRows(signature("masked", "third"), Tensors.of("x", ones(2)),
					Tensors.of("x", ones(3)), Tensors.of("x", ones(6)))))
				.containsExactly("fails", "1", "1");
		}
	}

	@Test
	void inputsWhoseLengthsAreUnrelatedAreStillPadded() {
		Invoker.of(this.context)
			.configure(name -> new BatchOptions(false, 256, 2 << 20, 4096, null, Duration.ZERO,
					Map.of("x", "0", "mask", "0")));
		assertThat(outcomes(answerRows(signature("masked", "two_sums"), ones(5, 3), ones(7, 2), ones(8, 7))))
			.containsExactly("2", "5", "1");
		assertThat(this.calls).hasValue(1);
	}

	@Test
	void rowsShareABatchWhileTheConditionOfTheirProofHolds() {
		GraphFunction bytes = signature("idioms", "proven_overflowing_cast");
		Tensors[] rows = Collections.nCopies(100, Tensors.of("x", Tensor.scalar(1f))).toArray(Tensors[]::new);
		assertThat(outcomes(answerRows(bytes, rows))).containsOnly("255");
		assertThat(this.calls).hasValue(1);
		String alone = String.valueOf(bytes.call(Tensor.of(new float[] { 1.01f })).single().toLong());
		Arrays.fill(rows, Tensors.of("x", Tensor.scalar(1.01f)));
		assertThat(outcomes(answerRows(bytes, rows))).containsOnly(alone);
	}

	@Test
	void aRequestIsNotSplitIfItsProofHasACondition() {
		GraphFunction bytes = signature("idioms", "proven_overflowing_cast");
		float[] values = new float[600];
		Arrays.fill(values, 1.01f);
		Tensor answer = answer(bytes, values);
		assertThat(this.calls).hasValue(1);
		assertThat(answer).isEqualTo(bytes.call(Tensor.of(values)).single());
	}

}
