package io.tensorflux.autoconfigure;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The native library loads once in a process, so each case starts an application in a JVM
 * of its own.
 */
class NativeLibraryFailureTests {

	@Test
	void aMissingLibraryIsExplained() throws Exception {
		assertThat(start(entry -> !entry.matches(".*tensorflow-core-native-[\\d.]+-.*")))
			.contains("APPLICATION FAILED TO START", "is not on the class path", "with the classifier");
	}

	@Test
	void anUnwritableCacheIsExplained(@TempDir Path folder) throws Exception {
		Path file = Files.createFile(folder.resolve("not-a-folder"));
		assertThat(start(entry -> true, "-Duser.home=" + file, "-Djava.io.tmpdir=" + file))
			.contains("APPLICATION FAILED TO START", "writable", "org.bytedeco.javacpp.cachedir");
	}

	private static String start(Predicate<String> onClassPath, String... options) throws Exception {
		List<String> command = new ArrayList<>(
				List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-XX:TieredStopAtLevel=1"));
		command.addAll(List.of(options));
		command.addAll(List.of("-cp",
				Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
					.filter(onClassPath)
					.collect(Collectors.joining(File.pathSeparator)),
				Application.class.getName()));
		Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
		String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
		assertThat(process.waitFor()).as(output).isOne();
		return output;
	}

	static class Application {

		public static void main(String[] args) {
			SpringApplication.run(TensorfluxAutoConfiguration.class, "--spring.main.web-application-type=none");
		}

	}

}
