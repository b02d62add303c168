package io.tensorflux.spark;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.commons.io.FileUtils;
import org.apache.spark.launcher.JavaModuleOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.assertj.core.api.Assertions.within;

/**
 * Submits a job with the bundle, as a user would, to two executors in processes of their
 * own. Spark's class path has its own Jackson, and protobuf 2.5.
 */
class SparkIT {

	private static final Path TESTDATA = Path.of("../../testdata").toAbsolutePath();

	/** The cores of each executor, all of which one task takes. */
	private static final int CORES = Integer.getInteger("task.cores", 1);

	@TempDir
	Path scratch;

	@Test
	@Timeout(value = 6, unit = TimeUnit.MINUTES)
	void scoresInBatchAndInAStreamAndSurvivesTheLossOfAnExecutor() throws Exception {
		FileUtils.copyDirectory(TESTDATA.resolve("models/payment_risk").toFile(),
				this.scratch.resolve("models/payment_risk").toFile());
		Path home = Files.createDirectory(this.scratch.resolve("spark"));
		Files.createSymbolicLink(home.resolve("jars"), Path.of("target/spark-home/jars").toAbsolutePath());
		Files.createFile(home.resolve("RELEASE"));

		Map<String, String> printed = submit(home);

		float[] python = new ObjectMapper().convertValue(
				new ObjectMapper().readTree(TESTDATA.resolve("tables/answers.json").toFile()).get("probability"),
				float[].class);
		for (String job : List.of("batch", "stream", "survived")) {
			assertThat(new ObjectMapper().readValue(printed.get(job), float[].class)).as(job)
				.containsExactly(python, within(1e-6f));
		}
		assertThat(printed.get("columns")).endsWith("history:array<double>,flagged:boolean,probability:float>");
		assertThat(printed.get("refused")).contains("column 2 ('amount') is string");
		assertThat(printed.get("missing")).contains("No column gives the input online");
		assertThat(printed.get("kept")).isEqualTo(
				"[[001,null,In column 6 ('cost'): The value is missing. If a missing number means NaN to the model, use withMissingAsNaN.]]");
		assertThat(printed.get("outcomes")).matches("[6-9]\\d \\[]");
		assertThat(printed).as("only windows that the watermark has passed").containsEntry("windows", "[[3.0], [4.0]]");
		assertThat(printed).containsEntry("metadata",
				"[x, a.b, twin, twin, noted, y] {\"comment\":\"kept\"} [1,2,3,4,5,1.0]");
		assertThat(printed).containsEntry("vectors",
				"[[[1.0,2.0,3.0],[1.0,2.0,3.0]], [(3,[1],[5.0]),[0.0,5.0,0.0]], [(2,[],[]),[0.0,0.0]], [null,null]]");
		assertThat(printed.get("huge")).contains("1073741824 values are too many");
		assertThat(printed).containsEntry("declared", "[[null,NaN]]");
		assertThat(printed).containsEntry("failed", "true").containsEntry("alone", "[[[0.0,0.0]]]");
		assertThat(this.scratch.resolve("killed")).exists();
		try (Stream<Path> logs = Files.walk(home.resolve("work"))) {
			List<Path> executors = logs.filter(log -> log.endsWith("stderr")).toList();
			assertThat(executors.stream().map(SparkIT::loadsOfPaymentRisk)).hasSizeGreaterThan(1)
				.contains(1L)
				.allMatch(loads -> loads <= 1);
			assertThat(executors)
				.allSatisfy(log -> assertThat(log).content().doesNotContain("run on TensorFlow alone"));
		}
	}

	@Test
	void threadsFollowTheTasksCores() {
		assertThat(ExecutorModels.threadsFor(1, 8).intraOpThreads()).isOne();
		assertThat(ExecutorModels.threadsFor(4, 4).intraOpThreads()).isEqualTo(4);
	}

	@Test
	void theBundleHasJacksonAndItsOtherLibrariesOnlyUnderNamesOfItsOwn() throws IOException {
		try (JarFile jar = new JarFile(bundle().toFile())) {
			assertThat(jar.stream()
				.map(JarEntry::getName)
				.filter(name -> name.endsWith(".class") && !name.startsWith("META-INF/")))
				.contains("io/tensorflux/shaded/jackson/databind/ObjectMapper.class",
						"io/tensorflux/shaded/jackson/annotation/JsonProperty.class")
				.allMatch(name -> name
					.matches("(io/tensorflux|org/tensorflow|tensorflow|ai/onnxruntime|org/bytedeco|com/sun/jna)/.*"));
		}
	}

	private static Path bundle() throws IOException {
		try (Stream<Path> built = Files.list(Path.of("target"))) {
			return built.filter(jar -> jar.toString().endsWith("-bundle.jar"))
				.findFirst()
				.orElseThrow()
				.toAbsolutePath();
		}
	}

	private Map<String, String> submit(Path home) throws Exception {
		Path job = this.scratch.resolve("job.jar");
		ToolProvider.findFirst("jar")
			.orElseThrow()
			.run(System.out, System.err, "cf", job.toString(), "-C", "target/test-classes", ".");
		String nativeLibrary = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
			.filter(jar -> jar.matches(".*tensorflow-core-native-[\\d.]+-\\w+-\\w+\\.jar"))
			.findFirst()
			.orElseThrow();

		List<String> command = new ArrayList<>(
				List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Xmx768m",
						"-XX:TieredStopAtLevel=1"));
		command.addAll(List.of(JavaModuleOptions.defaultModuleOptionArray()));
		command.addAll(List.of("-cp", home.resolve("jars") + File.separator + "*",
				"org.apache.spark.deploy.SparkSubmit", "--master", "local-cluster[2," + CORES + ",1024]", "--conf",
				"spark.executor.cores=" + CORES, "--conf", "spark.task.cpus=" + CORES, "--conf",
				"spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=2", "--conf",
				"spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1", "--jars", bundle() + "," + nativeLibrary,
				"--class", SparkJob.class.getName(), job.toString(), TESTDATA.toString(), this.scratch.toString()));
		Path log = Path.of("target/spark-job.log");
		ProcessBuilder builder = new ProcessBuilder(command).directory(this.scratch.toFile())
			.redirectError(log.toFile())
			.redirectOutput(this.scratch.resolve("printed").toFile());
		builder.environment()
			.putAll(Map.of("SPARK_HOME", home.toString(), "SPARK_SCALA_VERSION", "2.13", "SPARK_LOCAL_IP",
					"127.0.0.1"));
		Process driver = builder.start();
		try {
			assertThat(driver.waitFor()).as("the exit status; see %s", log).isZero();
		}
		finally {
			driver.descendants().forEach(ProcessHandle::destroyForcibly);
			driver.destroyForcibly();
		}
		return Files.readAllLines(this.scratch.resolve("printed"))
			.stream()
			.filter(line -> line.matches("[a-z]+=.*"))
			.map(line -> line.split("=", 2))
			.collect(Collectors.toMap(parts -> parts[0], parts -> parts[1]));
	}

	private static long loadsOfPaymentRisk(Path log) {
		return Pattern.compile("Loaded model 'payment_risk' version 1, with " + CORES + " intra-op threads")
			.matcher(contentOf(log.toFile()))
			.results()
			.count();
	}

}
