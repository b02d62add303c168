package io.tensorflux.reactive;

import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

import org.junit.jupiter.api.AfterEach;
import reactor.core.publisher.Flux;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;

/**
 * Gives each test a context, and the sizes of the batches that its function was called
 * with.
 */
abstract class ReactiveTest {

	final TfContext context = TfContext.create();

	/** Answers each row with itself, checked to be finite. */
	final GraphFunction echo = this.context.define("echo")
		.input("x")
		.body((tf, in) -> tf.debugging.checkNumerics(in.get(0), "bad row"));

	final AtomicInteger calls = new AtomicInteger();

	ReactiveTest() {
		ManagedContext.of(this.context).addListener(new CallListener() {
			@Override
			public void batched(FunctionId id, int rows) {
				ReactiveTest.this.calls.incrementAndGet();
			}
		});
	}

	static Tensors row(float value) {
		return Tensors.of("x", Tensor.scalar(value));
	}

	static Flux<Tensors> rows(int count) {
		return Flux.range(0, count).map(ReactiveTest::row);
	}

	static Flux<Float> floats(Flux<Tensors> answers) {
		return answers.map(answer -> answer.single().toFloat());
	}

	GraphFunction model(String name) {
		return this.context.load(Path.of("../testdata/models", name)).function();
	}

	@AfterEach
	void close() {
		this.context.close();
	}

}
