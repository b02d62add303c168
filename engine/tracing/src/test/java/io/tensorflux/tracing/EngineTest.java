package io.tensorflux.tracing;

import java.util.ArrayList;
import java.util.List;

import org.junit.jupiter.api.AfterEach;

import io.tensorflux.Backend;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.internal.model.EngineTestSupport;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;

/** Gives each test a context of its own, and checks that closing it frees everything. */
public abstract class EngineTest extends EngineTestSupport {

	/** Suites that the optimiser makes slow use it only under {@code -Pfull}. */
	protected static final boolean FULL_PROFILE = Boolean.getBoolean("fullProfile");

	private final List<TfContext> contexts = new ArrayList<>();

	protected final TfContext context;

	protected EngineTest() {
		this(true);
	}

	protected EngineTest(boolean optimize) {
		this(SessionOptions.defaults().withBackend(Backend.TENSORFLOW).withOptimize(optimize));
	}

	protected EngineTest(Backend backend) {
		this(SessionOptions.defaults().withBackend(backend));
	}

	/** The back end is named, so that no stopwatch decides which graph a test runs. */
	private EngineTest(SessionOptions options) {
		this.context = open(TfContext.builder().session(options));
	}

	protected final TfContext open(TfContext.Builder builder) {
		TfContext other = builder.build();
		this.contexts.add(other);
		return other;
	}

	protected static long liveObjects(TfContext context) {
		return ManagedContext.of(context).liveObjects();
	}

	@AfterEach
	void closeContexts() {
		this.contexts.forEach(TfContext::close);
		this.contexts.forEach(closed -> assertThat(liveObjects(closed)).isZero());
	}

}
