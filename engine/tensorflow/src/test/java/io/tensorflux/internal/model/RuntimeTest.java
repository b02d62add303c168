package io.tensorflux.internal.model;

import java.util.ArrayList;
import java.util.List;

import org.junit.jupiter.api.AfterEach;

import io.tensorflux.Backend;
import io.tensorflux.SessionOptions;

import static org.assertj.core.api.Assertions.assertThat;

/** Gives each test a runtime of its own, and checks that closing it frees everything. */
public abstract class RuntimeTest extends EngineTestSupport {

	private final List<ModelRuntime> runtimes = new ArrayList<>();

	protected final Backend backend;

	protected final ModelRuntime runtime;

	protected RuntimeTest() {
		this(Backend.TENSORFLOW, true);
	}

	protected RuntimeTest(boolean optimize) {
		this(Backend.TENSORFLOW, optimize);
	}

	protected RuntimeTest(Backend backend) {
		this(backend, true);
	}

	private RuntimeTest(Backend backend, boolean optimize) {
		this.backend = backend;
		this.runtime = open(optimize);
	}

	/** The back end is named, so that no stopwatch decides which graph a test runs. */
	protected final ModelRuntime open(boolean optimize) {
		ModelRuntime opened = new ModelRuntime(
				SessionOptions.defaults().withBackend(this.backend).withOptimize(optimize));
		this.runtimes.add(opened);
		return opened;
	}

	@AfterEach
	void closeRuntimes() {
		this.runtimes.forEach(ModelRuntime::close);
		assertThat(this.runtimes).extracting(ModelRuntime::liveObjects).containsOnly(0L);
	}

}
