package io.tensorflux.serving.spi;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

import org.junit.jupiter.api.Test;
import org.tensorflow.types.TInt32;

import io.tensorflux.DatasetOperand;
import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

/**
 * Deploys an application as a servlet container does. A native library belongs to one
 * class loader, so the bindings of TensorFlow and JNA stay in the container's.
 */
class RedeploymentTests {

	@Test
	void aClosedApplicationLeavesNoThreadAndItsClassLoaderIsCollected() throws Exception {
		// JavaCPP starts its thread here, so that thread belongs to the container.
		new Application().call();
		Set<Thread> before = Thread.getAllStackTraces().keySet();
		Reference<ClassLoader> loader = deployAndClose();
		Set<Thread> left = new HashSet<>(Thread.getAllStackTraces().keySet());
		left.removeAll(before);
		// A thread of TensorFlow's process-wide pools becomes visible once it has checked
		// a size.
		left.removeIf(thread -> thread.getName().equals("tensorflow"));
		assertThat(left).isEmpty();
		// JDK 17 remembers the last types that a record's equals and hashCode were linked
		// for.
		assertThat(new ContainersRecord(Thread.State.NEW)).isEqualTo(new ContainersRecord(Thread.State.NEW))
			.hasSameHashCodeAs(new ContainersRecord(Thread.State.NEW))
			.hasToString("ContainersRecord[state=NEW]");
		await().until(() -> {
			System.gc();
			return loader.get() == null;
		});
	}

	private static Reference<ClassLoader> deployAndClose() throws Exception {
		ClassLoader loader = new ApplicationLoader();
		Class<?> type = loader.loadClass(Application.class.getName());
		assertThat(type.getClassLoader()).isSameAs(loader);
		FutureTask<?> run = new FutureTask<>((Callable<?>) type.getConstructor().newInstance());
		Thread main = new Thread(run);
		main.setContextClassLoader(loader);
		main.start();
		main.join();
		assertThat(run.get().toString()).contains("tensorflux-timer", "tensorflux-serving", "tensorflux-watchdog",
				"tensorflux-audit");
		return new WeakReference<>(loader);
	}

	/** Uses all that needs a thread, and returns the names of the threads that it had. */
	public static class Application implements Callable<Set<String>> {

		@Override
		public Set<String> call() throws InterruptedException {
			// A named back end is used, and so audited, whatever the stopwatch says.
			try (TfContext context = TfContext.builder()
				.session(SessionOptions.defaults().withBackend(Backend.ONNX))
				.build()) {
				GraphFunction loop = context.load(Path.of("../../testdata/models/count_to")).function();
				assertThat(count(loop, 3, Duration.ofMinutes(1)).get().single().toLong()).isEqualTo(3);
				assertThat(count(loop, Long.MAX_VALUE, Duration.ofMillis(50)).error()).hasMessageContaining("50 ms");
				// The iteration is left open, so that only the context can free it.
				assertThat(context.define("endless")
					.body((tf, in) -> DatasetOperand.range(tf, tf.constant(Long.MAX_VALUE)))
					.dataset()
					.iterator()).hasNext();
				// The kernel that checks sizes belongs to this class loader too.
				GraphFunction fill = context.define("fill")
					.input("size", DType.INT32, 1)
					.body((tf, in) -> tf.fill(in.<TInt32>get(0), tf.constant(1f)));
				assertThatThrownBy(() -> fill.call(Tensor.of(new int[] { Integer.MAX_VALUE })))
					.hasMessageContaining("max-tensor-size");
				awaitAudit(context);
				return Thread.getAllStackTraces().keySet().stream().map(Thread::getName).collect(Collectors.toSet());
			}
		}

		private static CallOutput count(GraphFunction loop, long end, Duration deadline) {
			return Invoker.of(loop)
				.prepare(CallTarget.of(loop), CallOptions.single().withDeadline(deadline),
						version -> List.of(CallInput.arguments(Tensors.of("n", Tensor.scalar(end)))))
				.await()
				.only();
		}

		private static void awaitAudit(TfContext context) throws InterruptedException {
			CountDownLatch audited = new CountDownLatch(1);
			ManagedContext.of(context).addListener(new CallListener() {

				@Override
				public void audited(FunctionId id, boolean agreed) {
					audited.countDown();
				}

			});
			context.load(Path.of("../../testdata/outcomes/scalar_input"))
				.function()
				.call(Tensors.of("x", Tensor.of(new float[] { 1, 2 }, 1, 2)).with("z", Tensor.scalar(0.5f)));
			assertThat(audited.await(1, TimeUnit.MINUTES)).isTrue();
		}

	}

	private record ContainersRecord(Thread.State state) {
	}

	/** Defines our classes and TF Java's a second time, and shares all others. */
	private static final class ApplicationLoader extends ClassLoader {

		ApplicationLoader() {
			super(RedeploymentTests.class.getClassLoader());
		}

		@Override
		protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {

			if (!name
				.matches("io\\.tensorflux\\..*|org\\.tensorflow\\.(?!internal\\.c_api|exceptions|proto|ndarray).*")) {
				return super.loadClass(name, resolve);
			}
			Class<?> loaded = findLoadedClass(name);
			if (loaded != null) {
				return loaded;
			}
			try (InputStream file = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
				if (file == null) {
					throw new ClassNotFoundException(name);
				}
				byte[] bytes = file.readAllBytes();
				return defineClass(name, bytes, 0, bytes.length);
			}
			catch (IOException unreadable) {
				throw new ClassNotFoundException(name, unreadable);
			}
		}

	}

}
