package io.tensorflux.actuator.internal;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.tensorflux.TfException;
import io.tensorflux.internal.call.CallListener;
import io.tensorflux.internal.call.Origin;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the meters of each function in one registry, and removes them with its version.
 */
final class CallMeters implements CallListener {

	static final String CALLS = "tensorflux.calls";

	/** Code can define functions without end, so past this many they share one tag. */
	private static final int MAX_FUNCTIONS = 500;

	private static final Origin OTHER = Origin.traced("other");

	private static final String NONE = "none";

	private final Map<Origin, Meters> byOrigin = new ConcurrentHashMap<>();

	private final AtomicInteger functions = new AtomicInteger();

	private final MeterRegistry registry;

	CallMeters(MeterRegistry registry) {
		this.registry = registry;
	}

	/** Returns the keys and values of a function's tags, in turn. */
	static String[] tags(Origin origin) {
		return new String[] { "model", Objects.requireNonNullElse(origin.model(), NONE), "version",
				(origin.model() != null) ? Long.toString(origin.version()) : NONE, "function", origin.function() };
	}

	static String outcome(@Nullable Throwable failure) {
		if (!(failure instanceof TfException known)) {
			return (failure == null) ? "success" : "error";
		}
		return switch (known.code()) {
			case DEADLINE_EXCEEDED -> "timeout";
			case CANCELLED -> "cancelled";
			case UNAVAILABLE -> "refused";
			default -> "error";
		};
	}

	@Override
	public Call started(Origin origin, @Nullable Object parent) {
		Meters meters = meters(origin);
		long start = System.nanoTime();
		return (rows, failure) -> meters.called(System.nanoTime() - start, rows, outcome(failure));
	}

	@Override
	public void batched(Origin origin, int rows) {
		Meters meters = this.byOrigin.get(origin);
		if (meters != null) {
			meters.batchSize.record(rows);
		}
	}

	@Override
	public void queued(Origin origin, long rows) {
		Meters meters = this.byOrigin.get(origin);
		if (meters != null) {
			meters.queued.addAndGet(rows);
		}
	}

	@Override
	public void waited(Origin origin, long nanos) {
		Meters meters = this.byOrigin.get(origin);
		if (meters != null) {
			meters.queueWait.record(nanos, TimeUnit.NANOSECONDS);
		}
	}

	@Override
	public void traced(Origin origin) {
		Counter.builder("tensorflux.traces")
			.description("Times that a function was traced")
			.tag("function", meters(origin).origin.function())
			.register(this.registry)
			.increment();
	}

	@Override
	public void loaded(String model, long nanos, boolean admitted) {
		Timer.builder("tensorflux.loads")
			.description("Admissions of versions")
			.tags("model", model, "outcome", admitted ? "admitted" : "refused")
			.register(this.registry)
			.record(nanos, TimeUnit.NANOSECONDS);
	}

	@Override
	public void retired(String model, long version) {
		this.byOrigin.values()
			.removeIf(meters -> model.equals(meters.origin.model()) && meters.origin.version() == version
					&& meters.remove());
	}

	private Meters meters(Origin origin) {
		Meters known = this.byOrigin.get(origin);
		if (known != null) {
			return known;
		}
		boolean room = origin.model() != null
				|| this.functions.getAndUpdate(count -> Math.min(count + 1, MAX_FUNCTIONS)) < MAX_FUNCTIONS;
		return this.byOrigin.computeIfAbsent(room ? origin : OTHER, Meters::new);
	}

	/** The meters of one function of one version. */
	private final class Meters {

		final Origin origin;

		final AtomicLong queued = new AtomicLong();

		final DistributionSummary batchSize;

		final Timer queueWait;

		private final Counter rows;

		private final Counter refusals;

		private final Gauge queueLength;

		private final Map<String, Timer> calls = new ConcurrentHashMap<>();

		Meters(Origin origin) {
			MeterRegistry registry = CallMeters.this.registry;
			String[] tags = tags(origin);
			this.origin = origin;
			this.batchSize = DistributionSummary.builder("tensorflux.batch.size")
				.description("Rows in each batch")
				.tags(tags)
				.register(registry);
			this.queueWait = Timer.builder("tensorflux.queue.wait")
				.description("Time until a worker takes a call up")
				.tags(tags)
				.register(registry);
			this.queueLength = Gauge.builder("tensorflux.queue.length", this.queued, AtomicLong::get)
				.description("Rows that wait for a worker")
				.tags(tags)
				.register(registry);
			this.rows = Counter.builder("tensorflux.rows").description("Rows answered").tags(tags).register(registry);
			this.refusals = Counter.builder("tensorflux.refusals")
				.description("Calls refused because the queue was full or the model closed")
				.tags(tags)
				.register(registry);
		}

		void called(long nanos, long count, String outcome) {
			Timer timer = this.calls.get(outcome);
			((timer != null) ? timer
					: this.calls.computeIfAbsent(outcome,
							key -> Timer.builder(CALLS)
								.description("Users' calls, and batches of streams")
								.tags(tags(this.origin))
								.tag("outcome", key)
								.register(CallMeters.this.registry)))
				.record(nanos, TimeUnit.NANOSECONDS);
			this.rows.increment((double) count);
			if (outcome.equals("refused")) {
				this.refusals.increment();
			}
		}

		boolean remove() {
			Stream
				.concat(Stream.of(this.batchSize, this.queueWait, this.queueLength, this.rows, this.refusals),
						this.calls.values().stream())
				.forEach(CallMeters.this.registry::remove);
			return true;
		}

	}

}
