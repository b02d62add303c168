package io.tensorflux.serving.internal;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.SignatureChanges;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.VersionSource;

/**
 * How a function was derived from a signature, so that it can be derived from each
 * version. As a check, it keeps out the versions from which it cannot.
 */
final class Derivation implements UnaryOperator<GraphFunction>, VersionSource.Check {

	private final String signature;

	private final UnaryOperator<GraphFunction> before;

	/** The name of the step, and its arguments. */
	private final List<?> key;

	private final Function<FunctionGraph, GraphFunction> step;

	/** What its callers rely on, once it has been derived. */
	private volatile @Nullable DeclaredSignature promised;

	/**
	 * Describes one step.
	 * @param before gives the function that the step starts from
	 */
	Derivation(String signature, UnaryOperator<GraphFunction> before, List<?> key,
			Function<FunctionGraph, GraphFunction> step) {
		this.signature = signature;
		this.before = before;
		this.key = key;
		this.step = step;
	}

	/**
	 * Derives it from what is served, and has later versions checked. After a restart, a
	 * version that it once kept out is served again, so an older one may have to return.
	 */
	void follow(VersionSource source) {
		try {
			source.lease().use(this::promise);
			source.watch(this);
		}
		catch (TfException misfit) {
			source.watch(this);
			try {
				source.require(this);
			}
			catch (TfException noneFits) {
				throw misfit;
			}
			source.lease().use(this::promise);
		}
	}

	/** The result is attached to the version's function, and so ends with the version. */
	@Override
	public GraphFunction apply(GraphFunction original) {
		GraphFunction start = this.before.apply(original);
		return ((ManagedFunction) start).attachment(Derived.class, Derived::new).functions.computeIfAbsent(this.key,
				absent -> this.step.apply(start.graph()));
	}

	@Override
	public void check(VersionSource source, ModelVersion candidate) {
		List<String> changes;
		try {
			DeclaredSignature derived = describe(candidate);
			changes = SignatureChanges.between(Objects.requireNonNullElse(this.promised, derived), derived);
		}
		catch (TfException failure) {
			throw refusal(failure.problem());
		}
		if (!changes.isEmpty()) {
			throw refusal("In that function, " + String.join("; ", changes) + ".");
		}
	}

	private DeclaredSignature promise(ModelVersion version) {
		DeclaredSignature derived = describe(version);
		this.promised = derived;
		return derived;
	}

	private DeclaredSignature describe(ModelVersion version) {
		return SignatureChanges.declared((ManagedFunction) apply(version.function(this.signature)));
	}

	private ModelLoadException refusal(String problem) {
		return new ModelLoadException(StatusCode.FAILED_PRECONDITION,
				"It would break the function that was derived from '%s' by %s %s. %s".formatted(this.signature,
						this.key.get(0), this.key.get(1), problem),
				"Export a version whose layers have the same names and sizes, or change that code first.", null);
	}

	/** The functions that have been derived from one function, by their steps. */
	private static final class Derived {

		final Map<List<?>, GraphFunction> functions = new ConcurrentHashMap<>();

	}

}
