package io.tensorflux.benchmarks;

import java.util.List;

import io.tensorflux.kafka.JavaProcess;
import io.tensorflux.server.ServerJar;

/**
 * One row of {@code fashion_mlp} a request: the server, a WebFlux controller and FastAPI
 * in turn.
 */
final class HttpLoad {

	private static final int SECONDS = 2;

	private static final int ROUNDS = 7;

	private HttpLoad() {
	}

	@SuppressWarnings("try")
	static void run() throws Exception {
		int controller = JavaProcess.freePort();
		int fastApi = JavaProcess.freePort();
		Process python = new ProcessBuilder(Scratch.python(), "verification/benchmarks/peer_fastapi.py",
				Integer.toString(fastApi))
			.redirectErrorStream(true)
			.redirectOutput(ProcessBuilder.Redirect.DISCARD)
			.start();
		try (Scratch scratch = new Scratch();
				ServerJar ours = scratch.server("--model_name=fashion_mlp",
						"--model_base_path=testdata/models/fashion_mlp", "--enable_batching");
				JavaProcess peer = scratch
					.peer(PeerController.class, "--server.address=127.0.0.1", "--server.port=" + controller,
							"--spring.netty.leak-detection=disabled")
					.listening(controller)) {
			Wrk wrk = new Wrk(scratch);
			wrk.warm(ours.process, ours.port, 64, "fashion_mlp");
			wrk.warm(peer, controller, 64, "fashion_mlp");
			wrk.run(fastApi, "fashion_mlp", 64, SECONDS);
			List<Wrk.Load> busy = wrk.medians(List.of(ours.port, controller, fastApi), 64, ROUNDS, SECONDS);
			Figures.report("HTTP, 64 connections", busy.get(0).each(), "a WebFlux controller", busy.get(1).each(), 3);
			Figures.report("HTTP, 64 connections", busy.get(0).each(), "FastAPI", busy.get(2).each(), 6);
			Figures.report("HTTP, 64 connections, p99", busy.get(0).p99(), "a WebFlux controller", busy.get(1).p99(),
					1);
			Figures.report("HTTP, 64 connections, p99", busy.get(0).p99(), "FastAPI", busy.get(2).p99(), 1);
			wrk.warm(ours.process, ours.port, 1, "fashion_mlp");
			wrk.warm(peer, controller, 1, "fashion_mlp");
			List<Wrk.Load> calm = wrk.medians(List.of(ours.port, controller), 1, ROUNDS, 1);
			Figures.report("HTTP, one connection, median", calm.get(0).median(), "a WebFlux controller",
					calm.get(1).median(), 2);
		}
		finally {
			python.destroy();
		}
	}

}
