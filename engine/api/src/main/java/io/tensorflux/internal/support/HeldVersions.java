package io.tensorflux.internal.support;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelVersion;
import io.tensorflux.TfException;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.VersionSource;

/**
 * The versions of models that one thread's work uses. A model may be swapped at any
 * moment, but a function that applies it must be traced, judged and run with one and the
 * same version. So the first use of a model picks its version, which is then held until
 * the outermost piece of work ends.
 */
public final class HeldVersions {

	private static final ThreadLocal<@Nullable HeldVersions> CURRENT = new ThreadLocal<>();

	private final Map<VersionSource, Lease<ModelVersion>> leases = new HashMap<>();

	/** What each trace that is being made has used, from the innermost outwards. */
	private final Deque<Map<VersionSource, ModelVersion>> traces = new ArrayDeque<>(1);

	private HeldVersions() {
	}

	/** Runs work during which each model keeps one version. */
	public static <T extends @Nullable Object> T during(Supplier<T> work) {
		return (CURRENT.get() != null) ? work.get() : new HeldVersions().run(work);
	}

	/** Runs work as if the source already served that version. */
	public static <T extends @Nullable Object> T trying(VersionSource source, ModelVersion candidate,
			Supplier<T> work) {
		HeldVersions held = new HeldVersions();
		held.leases.put(source, Lease.permanent(candidate));
		return held.run(work);
	}

	/** Runs the code of a trace, and puts each version that it uses into the map. */
	public static <T> T tracing(Map<VersionSource, ModelVersion> used, Supplier<T> code) {
		return during(() -> {
			current().traces.push(used);
			try {
				return code.get();
			}
			finally {
				current().traces.pop();
			}
		});
	}

	public static boolean isTracing() {
		HeldVersions held = CURRENT.get();
		return held != null && !held.traces.isEmpty();
	}

	/** Tells whether this thread is inside {@link #during}. */
	public static boolean isActive() {
		return CURRENT.get() != null;
	}

	/**
	 * Returns the version to use, and throws if the model has none. Call it inside
	 * {@link #during}.
	 */
	public static ModelVersion get(VersionSource source) {
		HeldVersions held = current();
		ModelVersion version = held.leases.computeIfAbsent(source, VersionSource::lease).get();
		held.traces.forEach(used -> used.put(source, version));
		return version;
	}

	/** Is like {@link #get}, but returns nothing for a model that is not being served. */
	public static Optional<ModelVersion> find(VersionSource source) {
		try {
			return Optional.of(get(source));
		}
		catch (TfException notServed) {
			return Optional.empty();
		}
	}

	private static HeldVersions current() {
		return Objects.requireNonNull(CURRENT.get());
	}

	private <T extends @Nullable Object> T run(Supplier<T> work) {
		HeldVersions outer = CURRENT.get();
		CURRENT.set(this);
		try {
			return work.get();
		}
		finally {
			CURRENT.set(outer);
			this.leases.values().forEach(Lease::close);
		}
	}

}
