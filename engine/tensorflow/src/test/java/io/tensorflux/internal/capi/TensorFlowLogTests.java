package io.tensorflux.internal.capi;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.Memory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.model.ModelRuntime;
import io.tensorflux.internal.support.ErrorText;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

/** The log belongs to the process, so each test starts one. */
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class TensorFlowLogTests {

	private static final String CARD = "4111-1111";

	@TempDir
	private Path scratch;

	@Test
	void linesReachOurLogOnceAndWithoutValues() throws Exception {
		Output output = run(Calls.class);
		assertThat(output.status).as(output.errors).isZero();
		assertThat(output.errors).isEmpty();
		assertThat(output.printed).doesNotContain(CARD)
			.containsPattern("FINE TensorFlow at cpu_feature_guard.cc:\\d+: This TensorFlow binary")
			.containsPattern("FINE TensorFlow at op_kernel.cc:\\d+: It logged a line")
			.containsPattern("FINE TensorFlow at mlir_graph_optimization_pass.cc:\\d+: MLIR V1")
			.containsOnlyOnce("INFO A print op")
			.containsOnlyOnce("WARNING TensorFlow at port.cc:7: from Abseil");
		assertThat(output.printed.lines()).hasSizeLessThan(20);
	}

	@Test
	void valuesAreShownOnRequest() throws Exception {
		Output output = run(Calls.class, "-D" + ErrorText.LOG_VALUES + "=true");
		assertThat(output.printed).contains("A print op: saw [\"" + CARD, "Could not parse example input");
		assertThat(output.errors).contains("saw [" + CARD);
	}

	@Test
	void aStuckAppenderHoldsUpNeitherCallsNorTheExit() throws Exception {
		Output output = run(StuckAppender.class, "-D" + ErrorText.LOG_VALUES + "=true");
		assertThat(output.status).as(output.errors).isZero();
		assertThat(output.printed).contains("all answered");
	}

	@ParameterizedTest
	@ValueSource(strings = { "tsl", "abseil" })
	void theLastWordsOfAnAbortAreSeen(String logger) throws Exception {
		Output output = run(Aborts.class, "-Dlogger=" + logger);
		assertThat(output.status).isNotZero();
		assertThat(output.errors).contains("last words");
	}

	private Output run(Class<?> main, String... options) throws Exception {
		Path printed = this.scratch.resolve("printed");
		Path errors = this.scratch.resolve("errors");
		ProcessBuilder builder = new ProcessBuilder(
				Stream
					.of(List.of("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh",
							Path.of(System.getProperty("java.home"), "bin", "java").toString(),
							"-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED"),
							(Runtime.version().feature() >= 24) ? List.of("--sun-misc-unsafe-memory-access=allow")
									: List.<String>of(),
							List.of(options), List.of("-cp", System.getProperty("java.class.path"), main.getName()))
					.flatMap(List::stream)
					.toList())
			.redirectOutput(printed.toFile())
			.redirectError(errors.toFile());
		builder.environment().keySet().removeIf(name -> name.startsWith("TF_") || name.contains("JAVA_"));
		Process process = builder.start();
		try {
			return new Output(process.waitFor(), Files.readString(printed), Files.readString(errors));
		}
		finally {
			process.destroyForcibly();
		}
	}

	private record Output(int status, String printed, String errors) {
	}

	/** What the processes have in common. */
	static class Child {

		private static final Logger LOG = Logger.getLogger("io.tensorflux.native");

		static void append(Consumer<LogRecord> appender) {
			LOG.setLevel(Level.ALL);
			LOG.setUseParentHandlers(false);
			LOG.addHandler(new Handler() {
				@Override
				public void publish(LogRecord line) {
					appender.accept(line);
				}

				@Override
				public void flush() {
				}

				@Override
				public void close() {
				}
			});
		}

		static ModelVersion load() {
			return new ModelRuntime(SessionOptions.defaults()).load(Path.of("../../testdata/quoting"));
		}

		static void fail(ModelVersion model, String signature) {
			assertThatExceptionOfType(TfException.class)
				.isThrownBy(() -> model.function(signature).call(Tensor.of(new String[] { CARD })))
				.withMessageContaining(CARD);
		}

		static Function nativeFunction(String symbol) {
			return com.sun.jna.NativeLibrary
				.getInstance("libtensorflow_framework.so.2", Map.of(Library.OPTION_OPEN_FLAGS, 5))
				.getFunction(symbol);
		}

		/** Does what the macro {@code LOG} does. */
		static void logThroughAbseil(int severity, String text) {
			String message = "_ZN4absl12lts_2023080212log_internal10LogMessage";
			try (Memory object = new Memory(64); Memory file = new Memory(64); Memory words = new Memory(64)) {
				file.setString(0, "tensorflow/core/util/port.cc");
				words.setString(0, text);
				nativeFunction(message + "C1EPKciNS0_11LogSeverityE")
					.invokeVoid(new Object[] { object, file, 7, severity });
				nativeFunction(message + "lsESt17basic_string_viewIcSt11char_traitsIcEE")
					.invokeVoid(new Object[] { object, (long) text.length(), words });
				nativeFunction(message + "D1Ev").invokeVoid(new Object[] { object });
			}
		}

	}

	static final class Calls extends Child {

		public static void main(String[] args) {
			List<String> lines = new CopyOnWriteArrayList<>();
			append(line -> lines.add(line.getLevel() + " " + line.getMessage()));
			ModelVersion model = load();
			// Nothing that native code still calls may be collected.
			System.gc();
			for (int i = 0; i < 20; i++) {
				Stream.of("serving_default", "known", "parses", "matches").forEach(signature -> fail(model, signature));
				model.function("prints").call(Tensor.of(new String[] { CARD }));
			}
			logThroughAbseil(1, "from Abseil");
			await().until(() -> lines.toString().contains("from Abseil"));
			lines.forEach(System.out::println);
		}

	}

	static final class StuckAppender extends Child {

		public static void main(String[] args) throws InterruptedException {
			append(line -> await().forever().until(() -> false));
			ModelVersion model = load();
			CountDownLatch answered = new CountDownLatch(1000);
			for (int i = 0; i < 2; i++) {
				new Thread(() -> {
					while (true) {
						fail(model, "parses");
						answered.countDown();
					}
				}).start();
			}
			answered.await();
			System.out.println("all answered");
			System.exit(0);
		}

	}

	static final class Aborts extends Child {

		public static void main(String[] args) {
			NativeLibrary.load(false);
			if (System.getProperty("logger").equals("abseil")) {
				logThroughAbseil(3, "last words");
			}
			else {
				nativeFunction("TF_Log").invokeVoid(new Object[] { 3, "last words" });
			}
		}

	}

}
