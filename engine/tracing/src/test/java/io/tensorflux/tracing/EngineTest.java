package io.tensorflux.tracing;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.AfterEach;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.Backend;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

/** Gives each test a context of its own, and checks that closing it frees everything. */
public abstract class EngineTest {

	protected static final Path DATA = Path.of("../../testdata");

	/** Its back end is named, so that no stopwatch decides which graph a test runs. */
	protected final TfContext context = TfContext.builder()
		.session(SessionOptions.defaults().withBackend(Backend.TENSORFLOW))
		.build();

	private final List<TfContext> contexts = new ArrayList<>(List.of(this.context));

	protected TfContext open(TfContext.Builder builder) {
		TfContext other = builder.build();
		this.contexts.add(other);
		return other;
	}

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

	protected static long liveObjects(TfContext context) {
		return ManagedContext.of(context).liveObjects();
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
		await().until(() -> Thread.getAllStackTraces()
			.values()
			.stream()
			.filter(stack -> stack.length > 0 && stack[0].getMethodName().equals(method))
			.count() >= count);
	}

	@AfterEach
	void closeContexts() {
		this.contexts.forEach(TfContext::close);
		this.contexts.forEach(closed -> assertThat(liveObjects(closed)).isZero());
	}

}
