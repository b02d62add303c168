package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import org.assertj.core.api.ThrowableAssert;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

/** Finds the test data, and has the assertions and threads that all engine tests use. */
public abstract class EngineTestSupport {

	protected static final Path DATA = Path.of("../../testdata");

	protected static Path model(String name) {
		return DATA.resolve("models").resolve(name);
	}

	protected static Path graph(String name) {
		return DATA.resolve("graphs").resolve(name);
	}

	protected static JsonNode json(String file) {
		return JsonMapper.shared().readTree(DATA.resolve(file));
	}

	protected static float[] floats(JsonNode node) {
		return node.isArray()
				? Tensor.concat(node.valueStream().map(child -> Tensor.of(floats(child))).toList()).toFloatArray()
				: new float[] { (float) node.doubleValue() };
	}

	protected static Tensor vector(float... values) {
		return Tensor.of(values);
	}

	protected static void assertFails(ThrowableAssert.ThrowingCallable code, StatusCode status, String... mentions) {
		assertThatExceptionOfType(TfException.class).isThrownBy(code)
			.satisfies(failure -> assertThat(failure.code()).as(failure.getMessage()).isEqualTo(status))
			.withMessageContainingAll(mentions);
	}

	/** Runs the task on that many threads at once. */
	protected static <T> List<T> together(int threads, IntFunction<T> task) {
		CyclicBarrier start = new CyclicBarrier(threads);
		return IntStream.range(0, threads).mapToObj(index -> background(() -> {
			start.await();
			return task.apply(index);
		})).toList().stream().map(CompletableFuture::join).toList();
	}

	protected static <T> CompletableFuture<T> background(Callable<T> task) {
		CompletableFuture<T> result = new CompletableFuture<>();
		new Thread(() -> {
			try {
				result.complete(task.call());
			}
			catch (Throwable failure) {
				result.completeExceptionally(failure);
			}
		}).start();
		return result;
	}

	protected static void awaitNativeCalls(String method, int count) {
		await().pollInterval(Duration.ofMillis(10))
			.until(() -> Thread.getAllStackTraces()
				.values()
				.stream()
				.filter(stack -> stack.length > 0 && stack[0].getMethodName().equals(method))
				.count() >= count);
	}

}
