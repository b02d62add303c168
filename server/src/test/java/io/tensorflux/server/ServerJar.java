package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import io.tensorflux.kafka.JavaProcess;

/** The server's jar, running. */
public final class ServerJar implements AutoCloseable {

	public final int port;

	public final int grpcPort;

	public final JavaProcess process;

	/** Starts it from a checkout's root, and does not wait for it. */
	public ServerJar(Path root, Path scratch, Map<String, String> variables, List<String> jvm, List<String> arguments)
			throws IOException {
		this.port = JavaProcess.freePort();
		this.grpcPort = JavaProcess.freePort();
		this.process = new JavaProcess(scratch.resolve("server-" + this.port + ".log"), variables, Stream
			.of(jvm, List.of("-jar", root.resolve("server/target/tensorflux-server.jar").toString()), arguments,
					List.of("--server.address=127.0.0.1", "--rest_api_port=" + this.port, "--port=" + this.grpcPort))
			.flatMap(List::stream)
			.toList());
	}

	public ServerJar listening() throws IOException, InterruptedException {
		this.process.listening(this.port);
		return this;
	}

	@Override
	public void close() {
		this.process.close();
	}

}
