package io.tensorflux.repository.internal;

import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

import io.tensorflux.ModelVersion;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.VersionSource;

/**
 * The traced functions that apply one model, each of which must work with a version
 * before that gets its calls. A function is added while it is being traced, so nothing
 * here waits for the model's manager.
 */
final class DependentFunctions {

	private final Set<Dependent> dependents = ConcurrentHashMap.newKeySet();

	void add(VersionSource source, VersionSelector selector, VersionSource.Check check) {
		this.dependents.add(new Dependent(source, selector, check));
	}

	void remove(VersionSource source, VersionSource.Check check) {
		this.dependents.removeIf(dependent -> dependent.is(source, check));
	}

	/**
	 * Hands one function's requirement to the manager. A function that no version suits
	 * is forgotten, as it would refuse them all.
	 */
	void require(VersionSource source, VersionSource.Check check, Consumer<ClientRequirement> manager) {
		for (Dependent dependent : this.dependents) {
			if (dependent.is(source, check)) {
				this.dependents.remove(dependent);
				manager.accept(dependent.requirement());
				this.dependents.add(dependent);
				return;
			}
		}
	}

	/** Each runs its check once for a version, and remembers the outcome. */
	Stream<ClientRequirement> requirements() {
		this.dependents.removeIf(dependent -> dependent.check.get() == null);
		return this.dependents.stream().map(Dependent::requirement);
	}

	/**
	 * Runs the checks on the thread that loads a version, so that the manager need not
	 * wait for them.
	 */
	void prepare(ModelVersion loaded, ModelOptions options) {
		requirements().filter(requirement -> requirement.reaches(loaded.version(), true, options))
			.forEach(requirement -> {
				try {
					requirement.check().accept(loaded);
				}
				catch (TfException unfit) {
					// The manager hears of it if the version is to get this function's
					// calls.
				}
			});
	}

	private static final class Dependent {

		private final VersionSource source;

		private final VersionSelector selector;

		private final WeakReference<VersionSource.Check> check;

		private final Map<ModelVersion, Optional<TfException>> outcomes = Collections
			.synchronizedMap(new WeakHashMap<>());

		Dependent(VersionSource source, VersionSelector selector, VersionSource.Check check) {
			this.source = source;
			this.selector = selector;
			this.check = new WeakReference<>(check);
		}

		boolean is(VersionSource otherSource, VersionSource.Check otherCheck) {
			return this.source.equals(otherSource) && otherCheck.equals(this.check.get());
		}

		ClientRequirement requirement() {
			return new ClientRequirement(this.selector, version -> {
				if (!this.outcomes.containsKey(version)) {
					this.outcomes.put(version, run(version));
				}
				this.outcomes.getOrDefault(version, Optional.empty()).ifPresent(unfit -> {
					throw unfit;
				});
			});
		}

		private Optional<TfException> run(ModelVersion version) {
			try {
				Optional.ofNullable(this.check.get()).ifPresent(alive -> alive.check(this.source, version));
				return Optional.empty();
			}
			catch (TfException unfit) {
				return Optional.of(unfit);
			}
		}

	}

}
