package io.tensorflux.actuator;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.jspecify.annotations.Nullable;

import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.internal.call.Origin;
import io.tensorflux.internal.context.DefaultContext;

/**
 * Times every call of a context as {@code tensorflux.calls}, tagged with model, version,
 * function and outcome.
 */
public final class TfMetrics implements MeterBinder {

	private static final String NONE = "none";

	private final TfContext context;

	/** Makes a binder for that context's calls. */
	public TfMetrics(TfContext context) {
		this.context = context;
	}

	@Override
	public void bindTo(MeterRegistry registry) {
		Map<Key, Timer> timers = new ConcurrentHashMap<>();
		DefaultContext.of(this.context)
			.addListener((origin, nanos, failure) -> timers
				.computeIfAbsent(new Key(origin, outcome(failure)), key -> timer(key, registry))
				.record(nanos, TimeUnit.NANOSECONDS));
	}

	private static Timer timer(Key key, MeterRegistry registry) {
		Origin origin = key.origin();
		return Timer.builder("tensorflux.calls")
			.description("Calls of models and traced functions")
			.tag("model", Objects.requireNonNullElse(origin.model(), NONE))
			.tag("version", (origin.model() != null) ? Long.toString(origin.version()) : NONE)
			.tag("function", origin.function())
			.tag("outcome", key.outcome())
			.register(registry);
	}

	private static String outcome(@Nullable Throwable failure) {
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

	private record Key(Origin origin, String outcome) {
	}

}
