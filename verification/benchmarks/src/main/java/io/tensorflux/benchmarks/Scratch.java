package io.tensorflux.benchmarks;

import java.net.URI;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.kafka.JavaProcess;
import io.tensorflux.server.ServerJar;

/** A temporary folder, and the ways in which the benchmarks start processes in it. */
final class Scratch implements AutoCloseable {

	/** The folder of this module, two above its classes. */
	static final Path MODULE = Path
		.of(URI.create(Scratch.class.getProtectionDomain().getCodeSource().getLocation().toString()))
		.resolve("../..")
		.normalize();

	static final List<String> JVM = List.of("-Xms512m", "-Xmx512m");

	final Path folder = Files.createTempDirectory("tensorflux-benchmark-");

	Scratch() throws IOException {
	}

	/** Returns a Fashion-MNIST image as JSON, as a client would send it. */
	static String row() {
		return JsonMapper.shared()
			.readTree(Path.of("testdata/golden/fashion_mlp.json"))
			.at("/request/inputs/pixels/0")
			.toString();
	}

	/** Returns a picture for {@code mobilenet_v2} as JSON. */
	static String image() {
		return array(array("[0.125,0.502,0.871]", 224), 224);
	}

	private static String array(String element, int count) {
		return "[" + String.join(",", Collections.nCopies(count, element)) + "]";
	}

	static String python() {
		return System.getenv().getOrDefault("PYTHON", "python3");
	}

	static Path mobilenet() {
		return ModelFolders.latest(Path.of(Objects.requireNonNull(System.getenv("MOBILENET"),
				"Set MOBILENET to the folder of mobilenet_v2, which testdata/make_models.py makes.")));
	}

	/**
	 * Returns the command for a class of ours. The heap is fixed and touched, so that
	 * resident memory shows what is native.
	 */
	static List<String> javaCommand(Class<?> main, List<String> arguments) {
		List<String> command = new ArrayList<>(
				List.of(JavaProcess.JAVA, "-XX:+AlwaysPreTouch", "-Dlogback.configurationFile=quiet-logback.xml"));
		command.addAll(JVM);
		Stream.of("models", "rounds")
			.filter(System.getProperties()::containsKey)
			.forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
		command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
		command.addAll(arguments);
		return command;
	}

	ServerJar server(String... arguments) throws IOException, InterruptedException {
		return server(JVM, arguments);
	}

	ServerJar server(List<String> jvm, String... arguments) throws IOException, InterruptedException {
		return new ServerJar(Path.of(""), this.folder, Map.of(), jvm, List.of(arguments)).listening();
	}

	JavaProcess peer(Class<?> main, String... arguments) throws IOException {
		return java(main, List.of("-Dlogback.configurationFile=quiet-logback.xml", "-cp",
				System.getProperty("java.class.path"), main.getName()), arguments);
	}

	/** Runs a main class of ours with the server's libraries and defaults. */
	JavaProcess onServerJar(Class<?> main, String... arguments) throws IOException {
		return java(main,
				List.of("-Dloader.path=verification/benchmarks/target/classes", "-Dloader.main=" + main.getName(),
						"-cp", "server/target/tensorflux-server.jar",
						"org.springframework.boot.loader.launch.PropertiesLauncher"),
				arguments);
	}

	private JavaProcess java(Class<?> main, List<String> launch, String... arguments) throws IOException {
		return new JavaProcess(this.folder.resolve(main.getSimpleName() + ".log"), Map.of(),
				Stream.of(JVM, launch, List.of(arguments)).flatMap(List::stream).toList());
	}

	@Override
	public void close() throws IOException {
		FileSystemUtils.deleteRecursively(this.folder);
	}

}
