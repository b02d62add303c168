package io.tensorflux.benchmarks;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.tensorflux.kafka.JavaProcess;

/** Runs {@link SparkSides} on Spark's own class path. */
final class SparkThroughput {

	/** Spark reaches into these packages of the JDK. */
	private static final List<String> OPENED = List.of("java.lang", "java.lang.invoke", "java.nio", "java.net",
			"java.util", "sun.nio.ch");

	private SparkThroughput() {
	}

	static void run() throws Exception {
		// The old protobuf is left out, because the peer's TF Java could not run beside
		// it.
		String classPath;
		try (Stream<Path> spark = Files.list(Path.of("connectors/spark/target/spark-home/jars"))) {
			classPath = Stream
				.concat(Stream.concat(spark.map(Path::toString).filter(jar -> !jar.contains("protobuf-java-2")),
						Stream.of("connectors/spark/target/classes", "connectors/tables/target/classes")),
						Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
							.filter(jar -> !jar.contains("logback") && !jar.contains("-to-slf4j")))
				.collect(Collectors.joining(File.pathSeparator));
		}
		try (Scratch scratch = new Scratch();
				JavaProcess driver = new JavaProcess(scratch.folder.resolve("spark.log"),
						Map.of("SPARK_LOCAL_IP", "127.0.0.1"),
						Stream
							.concat(OPENED.stream().map(name -> "--add-opens=java.base/" + name + "=ALL-UNNAMED"),
									Stream.of("-Xms2g", "-Xmx2g", "-cp", classPath,
											"io.tensorflux.benchmarks.SparkSides", scratch.folder.toString()))
							.toList())) {
			if (driver.exitStatus() != 0) {
				throw new IllegalStateException(driver.output());
			}
			driver.output().lines().filter(line -> line.startsWith("Spark,")).forEach(System.out::println);
		}
	}

}
