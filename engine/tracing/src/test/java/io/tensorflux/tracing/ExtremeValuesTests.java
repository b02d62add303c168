package io.tensorflux.tracing;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import static org.assertj.core.api.Assertions.assertThat;

/** Runs {@link ExtremeCalls} in another process, since a missing check would end it. */
class ExtremeValuesTests {

	private static final Path PRLIMIT = Path.of("/usr/bin/prlimit");

	@TempDir
	Path folder;

	@Test
	void theOpsThatAbortedMostEasilySurvive() throws Exception {
		assertSurvives("(Fill|Transpose|RFFT|SparseFillEmptyRows|TensorListSplit) .*|.*> TensorListStack .*");
	}

	@Test
	@Tag("slow")
	void everyOpSurvives() throws Exception {
		assertSurvives(".*");
	}

	private void assertSurvives(String lines) throws Exception {
		List<String> command = new ArrayList<>();
		if (Files.isExecutable(PRLIMIT)) {
			command.addAll(List.of(PRLIMIT.toString(), "--core=0", "--data=" + (4L << 30) + ":"));
		}
		command.addAll(List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Xmx256m",
				"-XX:TieredStopAtLevel=1", "-XX:+SuppressFatalErrorMessage", "-cp",
				System.getProperty("java.class.path"), ExtremeCalls.class.getName(), lines));
		Path log = this.folder.resolve("calls.log");
		Process process = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
		try {
			// A kernel that never ends shows as a last call that is not followed by
			// another.
			process.waitFor(15, TimeUnit.MINUTES);
		}
		finally {
			process.destroyForcibly().waitFor();
		}
		List<String> output = Files.readAllLines(log, StandardCharsets.ISO_8859_1);
		assertThat(output.subList(Math.max(0, output.size() - 20), output.size())).contains(ExtremeCalls.DONE);
		assertThat(output.stream().filter(line -> line.startsWith(ExtremeCalls.FAULT))).isEmpty();
		assertThat(output.stream().filter(line -> line.contains(" on [")).count()).isGreaterThan(500);
		assertThat(process.exitValue()).isZero();
	}

}
