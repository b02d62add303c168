package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.serving.internal.time.Clock;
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

	static final Duration LONGEST_TURN = Duration.ofSeconds(2);

	/**
	 * Freeing takes a core for a moment, which the next version's first calls need more.
	 */
	static final Duration FREEING_DELAY = Duration.ofSeconds(1);

	/**
	 * TensorFlow stops an initialiser soon after the timeout. One that goes on for this
	 * long is stuck.
	 */
	private static final Duration STUCK_AFTER = Duration.ofSeconds(5);

	final ManagedContext context;

	final Clock clock;

	private final Executor threads;

	private final Duration timeout;

	private final long maxUnpackedBytes;

	private final Admission admission;

	private final Deque<VersionLoad> waiting = new ArrayDeque<>();

	private final Set<VersionLoad> running = ConcurrentHashMap.newKeySet();

	private @Nullable VersionLoad turn;

	VersionLoader(ManagedContext context, RepositoryOptions options, Clock clock, Executor threads) {
		this.context = context;
		this.timeout = options.loadTimeout();
		this.maxUnpackedBytes = options.maxUnpackedBytes();
		this.clock = clock;
		this.threads = threads;
		this.admission = new Admission(context);
	}

	synchronized void submit(VersionLoad load) {
		this.waiting.add(load);
		startNext();
	}

	/**
	 * Runs the clean-up of a version that has answered its last call, away from that
	 * caller's thread.
	 */
	void freeSoon(Runnable free) {
		this.clock.schedule(FREEING_DELAY, () -> {
			if (tryExecute(free) != null) {
				freeSoon(free);
			}
		});
	}

	/** Describes each load that goes on although its timeout has passed. */
	List<String> stuckLoads() {
		long now = this.clock.nanoTime();
		return this.running.stream()
			.filter(load -> !this.timeout.isZero()
					&& Duration.ofNanos(now - load.startedAt()).compareTo(this.timeout.plus(STUCK_AFTER)) > 0)
			.map(load -> "the load of model '%s' version %s".formatted(load.name, load.version))
			.toList();
	}

	private synchronized void endTurn(VersionLoad load) {
		if (load.equals(this.turn)) {
			this.turn = null;
			startNext();
		}
	}

	private void startNext() {
		while (this.turn == null && !this.waiting.isEmpty()) {
			VersionLoad load = this.waiting.remove();
			if (load.start(this.clock.nanoTime())) {
				start(load);
			}
		}
	}

	private void start(VersionLoad load) {
		Clock.Timer deadline = this.timeout.isZero() ? () -> {
		} : this.clock.schedule(this.timeout, () -> timeOut(load));
		Throwable noThread = tryExecute(() -> run(load, deadline));
		if (noThread != null) {
			deadline.cancel();
			load.stopped();
			load.fail(new TfException(StatusCode.RESOURCE_EXHAUSTED, "No thread could load it: " + noThread + ".",
					"Raise the process's limits on threads and memory."), this.clock.nanoTime());
			return;
		}
		this.turn = load;
		this.clock.schedule(LONGEST_TURN, () -> endTurn(load));
	}

	private void run(VersionLoad load, Clock.Timer deadline) {
		this.running.add(load);
		try {
			LoadedVersion model = open(load);
			load.loaded(model);
			String detail = this.admission.examine(model, load.options);
			load.prepare.accept(model);
			load.succeed(detail, this.clock.nanoTime());
		}
		catch (RuntimeException | Error failure) {
			load.fail(failure, this.clock.nanoTime());
		}
		finally {
			deadline.cancel();
			load.stopped();
			this.running.remove(load);
			endTurn(load);
		}
		load.onEnd.run();
	}

	/**
	 * The files stay for as long as the model does, since an op may read an asset at any
	 * time.
	 */
	private LoadedVersion open(VersionLoad load) {
		Lease<Path> files = load.source.fetch();
		load.folder = files.get();
		try {
			LoadedVersion model = this.context.load(load.name, files.get(),
					new LoadOptions(load.options.tags(), this.timeout, this.maxUnpackedBytes));
			model.onFree(files::close);
			return model;
		}
		catch (RuntimeException | Error failure) {
			files.close();
			throw failure;
		}
	}

	private void timeOut(VersionLoad load) {
		TfException reason = new TfException(StatusCode.DEADLINE_EXCEEDED,
				"It did not load within " + this.timeout.toMillis() + " ms.",
				"Look for an initialiser or a warm-up request that does not end, or raise tensorflux.repository.load-timeout.");
		if (load.fail(reason, this.clock.nanoTime())) {
			// If no thread can be had, the next poll finds the failure.
			tryExecute(load.onEnd);
		}
	}

	/** Returns why no thread could be started, or null if one was. */
	private @Nullable Throwable tryExecute(Runnable task) {
		try {
			this.threads.execute(task);
			return null;
		}
		catch (RejectedExecutionException | OutOfMemoryError noThread) {
			return noThread;
		}
	}

}
