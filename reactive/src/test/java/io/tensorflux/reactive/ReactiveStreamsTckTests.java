package io.tensorflux.reactive;

import java.util.Arrays;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;
import reactor.core.publisher.Flux;

import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfQueue;
import io.tensorflux.TracedFunction;

/** Runs the TCK's rules, which are written for TestNG, on each operator and source. */
class ReactiveStreamsTckTests extends ReactiveTest {

	@TestFactory
	Stream<DynamicTest> eachOperatorFollowsTheRules() {
		TracedFunction range = this.context.define("range")
			.input("end", DType.INT64)
			.body((tf, in) -> DatasetOperand.range(tf, in.get(0)));
		Map<String, LongFunction<Flux<Tensors>>> operators = Map.of("infer",
				count -> source(count).transform(TfOperators.infer(this.echo)), "inferKeyed",
				count -> source(count)
					.transform(TfOperators.inferKeyed(this.echo, row -> row.single().toFloat() % 3, row -> row,
							KeyedState.variables()))
					.map(outcome -> outcome.answer().orElseThrow()),
				"apply", count -> source(count).transform(TfOperators.apply(this.echo)), "batch and unbatch",
				count -> source(count).transform(TfOperators.batch(3)).transform(TfOperators.unbatch()), "window",
				count -> source(count + 1).transform(TfOperators.window(2, 1)), "dataset",
				count -> TfOperators.from(range.dataset(Tensor.scalar(count))), "queue", this::queued);
		operators.values().forEach(operator -> operator.apply(5).blockLast());
		return operators.entrySet()
			.stream()
			.flatMap(operator -> Arrays.stream(PublisherVerification.class.getMethods())
				.filter(rule -> rule.getName().matches("(required|stochastic)_.*"))
				.map(rule -> DynamicTest.dynamicTest(operator.getKey() + " " + rule.getName(),
						() -> rule.invoke(verification(operator.getValue())))));
	}

	/**
	 * Each subscriber gets a queue of its own, filled one element ahead and then closed.
	 */
	private Flux<Tensors> queued(long count) {
		return Flux.defer(() -> {
			TfQueue queue = this.context.queue("q" + UUID.randomUUID(), 2, TensorSpec.of("x", DType.FLOAT32));
			AtomicLong left = new AtomicLong(count);
			Runnable refill = () -> {
				if (left.getAndDecrement() > 0) {
					queue.enqueue(row(1));
				}
				else {
					queue.close();
				}
			};
			refill.run();
			return TfOperators.from(queue).doOnNext(element -> refill.run());
		});
	}

	private static Flux<Tensors> source(long count) {
		return Flux
			.fromStream(() -> LongStream.range(0, (count < 0) ? Long.MAX_VALUE : count).mapToObj(ReactiveTest::row));
	}

	private PublisherVerification<Tensors> verification(LongFunction<Flux<Tensors>> operator) {
		Flux<Tensors> failing = Flux.<Tensors>error(new IllegalStateException())
			.transform(TfOperators.infer(this.echo));
		return new PublisherVerification<>(new TestEnvironment(2000, 30, 10), 200) {
			@Override
			public Publisher<Tensors> createPublisher(long count) {
				return operator.apply(count);
			}

			@Override
			public Publisher<Tensors> createFailedPublisher() {
				return failing;
			}
		};
	}

}
