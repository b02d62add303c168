package io.tensorflux.kafka;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A JVM of our own, with its output in a file. Closing kills it. */
public final class JavaProcess implements AutoCloseable {

	public static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();

	private final Process process;

	private final Path log;

	public JavaProcess(Path log, Map<String, String> variables, List<String> arguments) throws IOException {
		ProcessBuilder builder = new ProcessBuilder(Stream.concat(Stream.of(JAVA), arguments.stream()).toList());
		builder.environment().putAll(variables);
		this.log = log;
		this.process = builder.redirectErrorStream(true)
			.redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
			.start();
		Runtime.getRuntime().addShutdownHook(new Thread(this.process::destroyForcibly));
	}

	public static int freePort() throws IOException {
		try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
			return probe.getLocalPort();
		}
	}

	/** Waits until it listens on that port of the loopback address. */
	public JavaProcess listening(int port) throws IOException, InterruptedException {
		for (long end = System.nanoTime() + TimeUnit.MINUTES.toNanos(2); this.process.isAlive()
				&& System.nanoTime() < end;) {
			try {
				new Socket(InetAddress.getLoopbackAddress(), port).close();
				return this;
			}
			catch (ConnectException notYet) {
				Thread.sleep(100);
			}
		}
		close();
		throw new IllegalStateException("The process did not start listening:\n" + output());
	}

	public String output() throws IOException {
		return new String(Files.readAllBytes(this.log), StandardCharsets.UTF_8);
	}

	/** Sends SIGTERM. */
	public void terminate() {
		this.process.destroy();
	}

	public int exitStatus() throws InterruptedException {
		return this.process.waitFor();
	}

	public long pid() {
		return this.process.pid();
	}

	/** Sends SIGKILL, and waits. */
	@Override
	public void close() {
		this.process.destroyForcibly().onExit().join();
	}

}
