import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lays out the files of the server's image, which Jib then packs. Its arguments are the
 * server's jar, a folder that stands for the image's root, and the model fashion_mlp.
 * <p>
 * A CDS archive fits only the JVM that made it, so the image gets a runtime that is cut
 * from the JDK that runs this program. Native libraries go into that runtime's own
 * folder, where the JVM looks first.
 */
final class ImageFiles {

	/**
	 * The JVM finds the archive's jars under the names that they had when it was made.
	 * This name is relative, so it holds both here and in the image's root.
	 */
	private static final String JAR = "opt/tensorflux/tensorflux-server.jar";

	/** The JVM also checks the jars' times, and Jib gives this one to all files. */
	private static final FileTime JIB_TIME = FileTime.fromMillis(1000);

	/** These are built into the runtime, so that JAVA_TOOL_OPTIONS can override them. */
	private static final List<String> JVM_OPTIONS = List.of("--enable-native-access=ALL-UNNAMED",
			// These libraries would otherwise look only in their jars.
			"-Dorg.bytedeco.javacpp.pathsFirst=true", "-Djna.nosys=false", "-Dorg.xerial.snappy.use.systemlib=true",
			// Caches go there, and nothing else need be writable.
			"-Duser.home=/tmp",
			// The optimising compiler spends a third of the start's CPU time on code that
			// never runs again. With ten times its thresholds, it waits for real traffic,
			// and the first answer on two cores comes after 3.9 s in place of 4.7.
			"-XX:Tier4InvocationThreshold=50000", "-XX:Tier4MinInvocationThreshold=6000",
			"-XX:Tier4CompileThreshold=150000", "-XX:Tier4BackEdgeThreshold=400000");

	private static final Pattern DEVELOPERS_MODULE = Pattern.compile("jdk\\.(compiler|javadoc|jdeps|jlink|jpackage"
			+ "|jshell|jconsole|jdi|editpad|hotspot.*|incubator.*|graal.*|internal\\.(ed|le|vm.*))");

	private static final Pattern NATIVE_LIBRARY = Pattern.compile(".*\\.(so(\\.\\d+)*|dll|pdb|dylib|jnilib|a)");

	/** Each jar spells the platform in its own way, in a folder's or a file's name. */
	private static final Map<String, String> PLATFORMS = Map.of("amd64",
			"(?i).*(linux[-/](x86[-_]64|amd64|x64)/|(epoll|linux)_x86_64\\.).*", "aarch64",
			"(?i).*(linux[-/](aarch64|arm64)/|(epoll|linux)_aarch_64\\.).*");

	private final Path root;

	private final Path runtime;

	private ImageFiles(Path root) {
		this.root = root;
		this.runtime = root.resolve(JAR).resolveSibling("java");
	}

	public static void main(String[] args) throws Exception {
		String platform = PLATFORMS.get(System.getProperty("os.arch"));
		if (platform == null || !System.getProperty("os.name").equals("Linux")) {
			throw new IllegalStateException("The image holds this JDK, so build it on Linux, on x86-64 or Arm.");
		}
		ImageFiles image = new ImageFiles(Files.createDirectories(Path.of(args[1])));
		Path folder = image.root.resolve(JAR).getParent();
		image.run(tool("java"), "-Djarmode=tools", "-jar", args[0], "extract", "--destination", folder.toString(),
				"--application-filename", "tensorflux-server.jar");
		image.linkRuntime();
		for (Path jar : find(folder, Pattern.compile(".*\\.jar"))) {
			image.moveLibrariesOut(jar, platform);
			Files.setLastModifiedTime(jar, JIB_TIME);
		}
		image.archiveClasses(args[2]);
	}

	private void linkRuntime() throws IOException, InterruptedException {
		String modules = ModuleFinder.ofSystem()
			.findAll()
			.stream()
			.map(module -> module.descriptor().name())
			.filter(DEVELOPERS_MODULE.asMatchPredicate().negate())
			.collect(Collectors.joining(","));
		run(tool("jlink"), "--add-modules", modules, "--no-header-files", "--no-man-pages",
				"--add-options= " + String.join(" ", JVM_OPTIONS), "--output", this.runtime.toString());
		// A distribution's JDK reads pictures with the system's libraries, which the base
		// image may have in other versions.
		Path libraries = this.runtime.resolve("lib");
		Process ldd = new ProcessBuilder("ldd", "libjavajpeg.so", "liblcms.so").directory(libraries.toFile()).start();
		Matcher needed = Pattern.compile("(lib(?:jpeg|lcms2)\\S+) => (/\\S+)")
			.matcher(new String(ldd.getInputStream().readAllBytes()));
		while (needed.find()) {
			Files.copy(Path.of(needed.group(2)), libraries.resolve(needed.group(1)));
		}
	}

	/** Unpacks this platform's native libraries, and deletes all from the jar. */
	private void moveLibrariesOut(Path jar, String platform) throws IOException {
		try (FileSystem entries = FileSystems.newFileSystem(jar)) {
			for (Path library : find(entries.getPath("/"), NATIVE_LIBRARY)) {
				if (library.toString().matches(platform)) {
					Files.copy(library, this.runtime.resolve("lib/" + library.getFileName()));
				}
				Files.delete(library);
			}
		}
	}

	/** Makes the runtime's default archive from the classes that a first answer needs. */
	private void archiveClasses(String model) throws IOException, InterruptedException {
		String java = this.runtime.resolve("bin/java").toString();
		Path classes = this.root.resolveSibling("classes.lst");
		int port;
		try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
			port = free.getLocalPort();
		}
		Process server = start(java, "-XX:DumpLoadedClassList=" + classes, "-XX:TieredStopAtLevel=1", "-jar", JAR,
				"--server.address=127.0.0.1", "--rest_api_port=" + port, "--port=0", "--model_name=m",
				"--model_base_path=" + model, "--tensorflux.repository.remember-live=false");
		try {
			predict(server, port);
		}
		finally {
			server.destroy();
			server.waitFor();
		}
		run(java, "-Xshare:dump", "-Xlog:all=error", "-XX:SharedClassListFile=" + classes, "-cp", JAR);
	}

	private static void predict(Process server, int port) throws IOException, InterruptedException {
		HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/v1/models/m:predict"))
			.header("Content-Type", "application/json")
			.POST(HttpRequest.BodyPublishers.ofString("{\"instances\":[" + Collections.nCopies(784, 0.5) + "]}"))
			.build();
		HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
		while (!server.waitFor(200, TimeUnit.MILLISECONDS)) {
			try {
				HttpResponse<String> reply = client.send(request, HttpResponse.BodyHandlers.ofString());
				if (reply.statusCode() != 200) {
					throw new IllegalStateException("The image's server did not predict: " + reply.body());
				}
				return;
			}
			catch (ConnectException stillStarting) {
				// The port opens once the model is admitted.
			}
		}
		throw new IllegalStateException("The image's server did not start. Its log is above.");
	}

	private static List<Path> find(Path folder, Pattern name) throws IOException {
		try (Stream<Path> files = Files.walk(folder)) {
			return files.filter(file -> name.matcher(file.toString()).matches() && Files.isRegularFile(file)).toList();
		}
	}

	private static String tool(String name) {
		return Path.of(System.getProperty("java.home"), "bin", name).toString();
	}

	private Process start(String... command) throws IOException {
		ProcessBuilder process = new ProcessBuilder(command).directory(this.root.toFile()).inheritIO();
		// The builder's own settings must not shape the archive.
		process.environment().keySet().retainAll(List.of("PATH", "LANG"));
		return process.start();
	}

	private void run(String... command) throws IOException, InterruptedException {
		if (start(command).waitFor() != 0) {
			throw new IllegalStateException("This command failed: " + String.join(" ", command));
		}
	}

}
