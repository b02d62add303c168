package io.tensorflux.internal.threads;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

import io.tensorflux.spi.ContextThreads;

/** Starts every thread of a context, and ends them when the context closes. */
public final class BoundedThreads implements ContextThreads {

	public static final ContextThreads WITHOUT_CONTEXT = new BoundedThreads(false);

	private static final System.Logger LOG = System.getLogger(BoundedThreads.class.getName());

	private static final Duration GRACE = Duration.ofSeconds(2);

	/** Each repeated task uses one thread at most, and only while it runs. */
	private static final int MAX_POLLING_THREADS = 256;

	private final Map<String, ExecutorService> pools = new ConcurrentHashMap<>();

	private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

	private final Queue<Runnable> closeActions = new ConcurrentLinkedQueue<>();

	private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1,
			task -> newThread("timer", task), new ThreadPoolExecutor.DiscardPolicy());

	private final boolean owned;

	private volatile boolean closing;

	/** Threads that have no owner to close them end as soon as they are idle. */
	public BoundedThreads(boolean owned) {
		this.owned = owned;
		// A cancelled deadline would otherwise keep its call's tensors until it was due.
		this.timer.setRemoveOnCancelPolicy(true);
		limitIdleTime(this.timer);
	}

	@Override
	public ExecutorService pool(String name, int maxThreads, int maxWaiting) {
		ExecutorService known = this.pools.get(name);
		return (known != null) ? known : addPool(name, maxThreads, maxWaiting);
	}

	private synchronized ExecutorService addPool(String name, int maxThreads, int maxWaiting) {
		ThreadPoolExecutor pool = new ThreadPoolExecutor((maxWaiting == 0) ? 0 : maxThreads, maxThreads, 1,
				TimeUnit.MINUTES, (maxWaiting == 0) ? new SynchronousQueue<>() : new LinkedBlockingQueue<>(maxWaiting),
				task -> newThread(name, task), (task, refusing) -> {
					throw new RejectedExecutionException(refusing.isShutdown() ? "The TfContext is closed"
							: "All %s threads named tensorflux-%s are busy".formatted(maxThreads, name));
				});
		limitIdleTime(pool);
		if (this.timer.isShutdown()) {
			pool.shutdown();
		}
		return this.pools.computeIfAbsent(name, absent -> pool);
	}

	private void limitIdleTime(ThreadPoolExecutor pool) {
		if (!this.owned) {
			pool.setKeepAliveTime(1, TimeUnit.SECONDS);
			pool.allowCoreThreadTimeOut(true);
		}
	}

	private Thread newThread(String name, Runnable task) {
		Thread thread = new Thread(task, "tensorflux-" + name);
		thread.setDaemon(true);
		this.threads.removeIf(old -> old.getState() == Thread.State.TERMINATED);
		this.threads.add(thread);
		return thread;
	}

	@Override
	public ScheduledExecutorService timer() {
		if (this.owned) {
			// The thread starts now, since under load there may be none left to start.
			this.timer.prestartCoreThread();
		}
		return this.timer;
	}

	@Override
	public Future<?> repeat(Duration firstDelay, Duration interval, Runnable task) {
		RepeatedTask repeated = new RepeatedTask(interval, () -> runLogged(task));
		repeated.startAfter(firstDelay);
		return repeated;
	}

	@Override
	public void onClose(Runnable action) {
		if (this.owned) {
			this.closeActions.add(action);
		}
		if (this.closing) {
			runCloseActions();
		}
	}

	/** Ends all threads. One of them may call this, and then ends after its task. */
	public void close() {
		this.closing = true;
		runCloseActions();
		synchronized (this) {
			this.timer.shutdownNow();
			this.pools.values().forEach(ExecutorService::shutdown);
		}
		awaitOtherThreads().forEach(Thread::interrupt);
	}

	private void runCloseActions() {
		for (Runnable action = this.closeActions.poll(); action != null; action = this.closeActions.poll()) {
			runLogged(action);
		}
	}

	/** Returns the threads that are still running after the time of grace. */
	private List<Thread> awaitOtherThreads() {
		List<Thread> others = this.threads.stream().filter(thread -> !thread.equals(Thread.currentThread())).toList();
		long end = System.nanoTime() + GRACE.toNanos();
		try {
			for (Thread thread : others) {
				TimeUnit.NANOSECONDS.timedJoin(thread, end - System.nanoTime());
			}
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
		}
		return others.stream().filter(Thread::isAlive).toList();
	}

	private static void runLogged(Runnable task) {
		try {
			task.run();
		}
		catch (RuntimeException | Error failure) {
			LOG.log(Level.ERROR, "A background task failed", failure);
		}
	}

	/** Waits on the timer, and runs on a thread that it may block. */
	private final class RepeatedTask extends FutureTask<Boolean> {

		private final Duration interval;

		RepeatedTask(Duration interval, Runnable task) {
			super(task, true);
			this.interval = interval;
		}

		@SuppressWarnings("FutureReturnValueIgnored")
		void startAfter(Duration delay) {
			timer().schedule(this::start, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
		}

		private void start() {
			try {
				pool("poll", MAX_POLLING_THREADS, 0).execute(this);
			}
			catch (RejectedExecutionException | OutOfMemoryError noThread) {
				startAfter(this.interval);
			}
		}

		@Override
		public void run() {
			if (runAndReset()) {
				startAfter(this.interval);
			}
		}

	}

}
