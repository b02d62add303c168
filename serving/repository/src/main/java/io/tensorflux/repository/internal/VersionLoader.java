package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.repository.spi.VersionHooks;
import io.tensorflux.serving.internal.Clock;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;

/**
 * Loads and checks versions, each on a thread of its own and within the load timeout.
 * <p>
 * Loads take turns, because each needs memory and a core. But a turn lasts a few seconds
 * at most, after which the next load starts beside it. So a load that is slow, or never
 * ends, holds up no other model.
 */
final class VersionLoader {

	private static final Duration LONGEST_TURN = Duration.ofSeconds(2);

	/** Freeing waits this long, to leave the core to the next version's first calls. */
	private static final Duration FREEING_DELAY = Duration.ofSeconds(1);

	/** A load is stuck if TensorFlow has not stopped it this long after the timeout. */
	private static final Duration STUCK_AFTER = Duration.ofSeconds(5);

	final ManagedContext context;

	final RepositoryOptions options;

	final VersionHooks hooks;

	final Clock clock;

	/** The loads that a thread is at work on, which may be so after a timeout. */
	final Set<VersionLoad> running = ConcurrentHashMap.newKeySet();

	private final Executor threads;

	private final Deque<VersionLoad> waiting = new ArrayDeque<>();

	private @Nullable VersionLoad turn;

	VersionLoader(ManagedContext context, RepositoryOptions options, VersionHooks hooks, Clock clock,
			Executor threads) {
		this.context = context;
		this.options = options;
		this.hooks = hooks;
		this.clock = clock;
		this.threads = threads;
	}

	boolean isQuietSince(long nanoTime) {
		return this.clock.nanoTime() - nanoTime >= this.options.quietPeriod().toNanos();
	}

	VersionLoad submit(VersionLoad.Request request) {
		VersionLoad load = new VersionLoad(request);
		synchronized (this) {
			this.waiting.add(load);
		}
		passTurnOn(null);
		return load;
	}

	/** Frees a version after its last call, but not on that caller's thread. */
	void freeSoon(Runnable free) {
		this.clock.schedule(FREEING_DELAY, () -> execute(free, noThread -> freeSoon(free)));
	}

	/** Describes each load that goes on although its timeout has passed. */
	List<String> stuckLoads() {
		Duration timeout = this.options.loadTimeout();
		return this.running.stream()
			.filter(load -> !timeout.isZero()
					&& load.busyTime(this.clock.nanoTime()).compareTo(timeout.plus(STUCK_AFTER)) > 0)
			.map(load -> "the load of model '%s' version %s".formatted(load.request.name(), load.request.version()))
			.toList();
	}

	/** Starts the next load if the given one has the turn. Null stands for none. */
	private void passTurnOn(@Nullable VersionLoad from) {
		VersionLoad next;
		synchronized (this) {
			if (!Objects.equals(from, this.turn)) {
				return;
			}
			this.waiting.removeIf(load -> load.discarded.isDone());
			next = this.waiting.poll();
			this.turn = next;
		}
		if (next != null) {
			start(next);
		}
	}

	private void start(VersionLoad load) {
		load.startedAt = this.clock.nanoTime();
		this.running.add(load);
		Duration timeout = this.options.loadTimeout();
		if (!timeout.isZero()) {
			enforceTimeoutAfter(timeout, load);
		}
		this.clock.schedule(LONGEST_TURN, () -> passTurnOn(load));
		execute(() -> run(load), noThread -> {
			stop(load);
			fail(load, new TfException(StatusCode.RESOURCE_EXHAUSTED, "No thread could load it: " + noThread + ".",
					"Raise the process's limits on threads and memory."));
		});
	}

	private void run(VersionLoad load) {
		VersionLoad.Request request = load.request;
		try {
			Lease<Path> files = request.source().fetch().apply(this.context.threads());
			load.folder = files.get();
			LoadOptions limits = new LoadOptions(request.options().tags(), this.options.loadTimeout(),
					this.options.maxUnpackedBytes());
			Examined examined = load.pace.run(() -> examine(load, files, limits));
			LoadedVersion model = examined.model();
			request.prepare().accept(model);
			this.hooks.prepare(model);
			load.end(model, examined.detail(), null, this.clock.nanoTime());
		}
		catch (RuntimeException | Error failure) {
			fail(load, failure);
		}
		finally {
			stop(load);
		}
	}

	@SuppressWarnings("FutureReturnValueIgnored")
	private Examined examine(VersionLoad load, Lease<Path> files, LoadOptions limits) {
		VersionLoad.Request request = load.request;
		LoadedVersion model = files.map(folder -> this.context.load(request.name(), folder, limits)).get();
		// The files stay as long as the model, since an op may read an asset later.
		model.onFree(files::close);
		// Freeing the model is also what ends the checks of a discarded load.
		load.discarded.thenRun(model::free);
		return new Examined(model, new Admission(this.context, model, request.options())
			.examine(() -> this.context.load(request.name(), files.get(), limits)));
	}

	/**
	 * Fails a load at its timeout, which moves back by as long as the load has rested.
	 */
	private void enforceTimeoutAfter(Duration delay, VersionLoad load) {
		Duration timeout = this.options.loadTimeout();
		load.deadline = this.clock.schedule(delay, () -> {
			Duration left = timeout.minus(load.busyTime(this.clock.nanoTime()));
			if (left.compareTo(Duration.ZERO) > 0 && this.running.contains(load)) {
				enforceTimeoutAfter(left, load);
			}
			else {
				fail(load, new TfException(StatusCode.DEADLINE_EXCEEDED,
						"It did not load within " + timeout.toMillis() + " ms.",
						"Look for an initialiser or a warm-up request that does not end, or raise tensorflux.repository.load-timeout."));
			}
		});
	}

	private void stop(VersionLoad load) {
		this.running.remove(load);
		load.deadline.cancel();
		passTurnOn(load);
	}

	private void fail(VersionLoad load, Throwable failure) {
		load.end(null, "", failure, this.clock.nanoTime());
	}

	private void execute(Runnable task, Consumer<Throwable> ifNoThread) {
		try {
			this.threads.execute(task);
		}
		catch (RejectedExecutionException | OutOfMemoryError noThread) {
			ifNoThread.accept(noThread);
		}
	}

	private record Examined(LoadedVersion model, String detail) {
	}

}
