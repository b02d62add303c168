package io.tensorflux.internal.ort;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import org.junit.jupiter.api.Test;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.spi.Optimizable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

/** What ONNX Runtime does to a whole process, so each test starts one. */
class OrtProcessTests {

	private static final String CLASS_PATH = System.getProperty("java.class.path");

	@Test
	void withoutTheLibraryModelsRunOnTensorFlowAndALineSaysSo() throws Exception {
		String without = Stream.of(CLASS_PATH.split(File.pathSeparator))
			.filter(entry -> !entry.contains("onnxruntime"))
			.collect(Collectors.joining(File.pathSeparator));
		assertThat(run(without, Serves.class)).containsOnlyOnce("ONNX Runtime is not on the class path")
			.contains("for one row on TensorFlow", "answered");
	}

	@Test
	void itSharesTheApplicationsEnvironmentAndOutlivesItsShutdownHook() throws Exception {
		assertThat(run(CLASS_PATH, UsesItToo.class)).contains("for one row on ONNX Runtime",
				"answered while the JVM ends");
	}

	@Test
	void itsLogGoesThroughOursWithoutTheText() throws Exception {
		assertThat(run(CLASS_PATH, Logs.class)).contains("SEVERE: ONNX Runtime at ", "It logged a line")
			.doesNotContain("onnxruntime:", "4111");
	}

	private static String run(String classPath, Class<?> main) throws Exception {
		Process process = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
				"-XX:TieredStopAtLevel=1", "-cp", classPath, main.getName())
			.redirectErrorStream(true)
			.start();
		String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
		assertThat(process.waitFor()).as(output).isZero();
		return output;
	}

	static final class Serves {

		public static void main(String[] args) {
			serve(Backend.AUTO, "answered");
		}

		static void serve(Backend backend, String message) {
			try (TfContext context = TfContext.builder()
				.session(SessionOptions.defaults().withBackend(backend))
				.build()) {
				GraphFunction model = context.load(Path.of("../../testdata/optimizer/convolutional")).function();
				model.call(Tensor.zeros(DType.FLOAT32, 1, 12, 12, 3));
				System.out.println(((Optimizable) model).optimization() + "\n" + message);
			}
		}

	}

	/** Our own sessions log only what is fatal, so this one is the application's. */
	static final class Logs {

		public static void main(String[] args) throws Exception {
			Locale.setDefault(Locale.ROOT);
			assertThat(OrtLibrary.whyUnavailable()).isEmpty();
			OrtEnvironment environment = OrtEnvironment.getEnvironment();
			try (OrtSession session = environment.createSession("../../testdata/onnx/lookup/model.onnx")) {
				String input = session.getInputNames().iterator().next();
				assertThatExceptionOfType(OrtException.class)
					.isThrownBy(
							() -> session.run(Map.of(input, OnnxTensor.createTensor(environment, new long[] { 4111 }))))
					.withMessageContaining("4111");
			}
			await().until(() -> Thread.getAllStackTraces()
				.keySet()
				.stream()
				.noneMatch(thread -> thread.getName().equals("tensorflux-native-log")));
		}

	}

	static final class UsesItToo {

		public static void main(String[] args) {
			OrtEnvironment.getEnvironment("the application's");
			Serves.serve(Backend.ONNX, "answered");
			Runtime.getRuntime()
				.addShutdownHook(new Thread(() -> Serves.serve(Backend.ONNX, "answered while the JVM ends")));
		}

	}

}
