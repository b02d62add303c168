package io.tensorflux.repository.internal;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongFunction;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.repository.spi.Rollout;
import io.tensorflux.serving.internal.RoutedFunction;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.VersionedModel;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.VersionSource;

/**
 * The published state of one model, as its callers see it. They read one immutable
 * {@link Routing}, so a swap is a single write.
 */
final class ServedModel implements VersionedModel {

	final VersionRequirements requirements = new VersionRequirements();

	final VersionStatuses statuses;

	final Rollout rollout;

	final CompatibilityNotes notes;

	/** Only {@link #publish} writes it. */
	volatile Routing routing = Routing.EMPTY;

	private final String name;

	private final Invoker invoker;

	/** The signatures that code has asked for as functions. */
	private final Set<String> askedFor = ConcurrentHashMap.newKeySet();

	/** Waits until the served versions meet a requirement, or throws. */
	private final Consumer<VersionRequirements.Requirement> enforce;

	ServedModel(String name, Invoker invoker, Rollout rollout, Consumer<VersionRequirements.Requirement> enforce,
			VersionStatuses statuses) {
		this.name = name;
		this.invoker = invoker;
		this.rollout = rollout;
		this.notes = new CompatibilityNotes(name);
		this.enforce = enforce;
		this.statuses = statuses;
	}

	boolean isServing() {
		return !this.routing.versions().isEmpty();
	}

	/** Swaps the routing. Each version that has left it is freed after its last call. */
	void publish(Routing next, Set<Long> listed, Set<Long> waiting, LongFunction<Optional<TfException>> refusals) {
		Routing earlier = this.routing;
		this.routing = next;
		for (AdmittedVersion old : earlier.all()) {
			if (!next.all().contains(old)) {
				old.gate().close();
			}
		}
		this.statuses.update(earlier, next, listed, waiting,
				version -> this.rollout.rejection(version)
					.filter(reason -> !next.versions().containsKey(version)
							|| this.rollout.isApproved(next.versions().get(version)))
					.<TfException>map(reason -> new ModelLoadException(StatusCode.FAILED_PRECONDITION,
							"Its rollout rejected it: " + reason,
							"Export a better one, or promote it through the actuator.", null))
					.or(() -> refusals.apply(version)));
		this.rollout.published(new Rollout.Versions(listed, next.live().orElse(null), next.candidate()));
	}

	@Override
	public Invoker invoker() {
		return this.invoker;
	}

	@Override
	public void require(Object key, VersionSelector selector, Consumer<ModelVersion> check) {
		this.enforce.accept(this.requirements.add(key, selector, check));
	}

	@Override
	public VersionSource source(VersionSelector selector) {
		return new Source(this, selector);
	}

	@Override
	public Map<String, Long> labels() {
		return this.routing.labels();
	}

	@Override
	public Map<Long, Integer> split() {
		return this.routing.weights();
	}

	@Override
	public long steadyVersion(long last) {
		Routing current = this.routing;
		return current.weights().containsKey(last) ? last : current.pick(name(), VersionSelector.DEFAULT).number();
	}

	@Override
	public String name() {
		return this.name;
	}

	@Override
	public List<ModelVersion> versions() {
		return this.routing.versions()
			.keySet()
			.stream()
			.<ModelVersion>map(version -> new View(this, new VersionSelector(version, "")))
			.toList();
	}

	@Override
	public ModelVersion version(long version) {
		if (version < 0) {
			throw this.routing.noVersion(this.name, version);
		}
		return view(new VersionSelector(version, ""));
	}

	@Override
	public ModelVersion label(String label) {
		return view(new VersionSelector(Long.MAX_VALUE, label));
	}

	@Override
	public GraphFunction function(String signature) {
		GraphFunction function = new RoutedFunction(this, VersionSelector.DEFAULT, signature);
		this.askedFor.add(signature);
		return function;
	}

	boolean wasAskedFor(String signature) {
		return this.askedFor.contains(signature);
	}

	@Override
	public String toString() {
		return "model '" + name() + "'";
	}

	/** A gate closes only after its version has left the routing, so this loop ends. */
	@Override
	public Lease<ModelVersion> lease(VersionSelector selector) {
		while (true) {
			Routing current = this.routing;
			AdmittedVersion candidate = current.candidate();
			AdmittedVersion picked = (candidate != null && selector.equals(VersionSelector.DEFAULT)
					&& this.rollout.drawsCanary(candidate.number())) ? candidate : current.pick(name(), selector);
			if (picked.gate().enter()) {
				return new Lease<>(picked.model(), picked.gate()::exit);
			}
		}
	}

	private ModelVersion view(VersionSelector selector) {
		lease(selector).close();
		return new View(this, selector);
	}

	/** Whichever version a number or label names at the time. */
	private record View(ServedModel model, VersionSelector selector) implements ModelVersion {

		@Override
		public String name() {
			return this.model.name();
		}

		@Override
		public long version() {
			return this.selector.label().isEmpty() ? this.selector.version()
					: this.model.lease(this.selector).use(ModelVersion::version);
		}

		@Override
		public List<String> signatureNames() {
			return this.model.lease(this.selector).use(ModelVersion::signatureNames);
		}

		@Override
		public GraphFunction function(String signature) {
			return new RoutedFunction(this.model, this.selector, signature);
		}

		@Override
		public void close() {
			// The repository frees its versions.
		}

		@Override
		public String toString() {
			return this.model + (this.selector.label().isEmpty() ? " version " + this.selector.version()
					: " label '" + this.selector.label() + "'");
		}

	}

	/** Leads traced functions to the versions of one selector. */
	private record Source(ServedModel model, VersionSelector selector) implements VersionSource {

		@Override
		public Lease<ModelVersion> lease() {
			return this.model.lease(this.selector);
		}

		@Override
		public void watch(Check check) {
			this.model.requirements.addWeakly(check, this.selector, this);
		}

		@Override
		public void unwatch(Check check) {
			this.model.requirements.find(check, this.selector).ifPresent(this.model.requirements::remove);
		}

		@Override
		public void require(Check check) {
			this.model.requirements.find(check, this.selector).ifPresent(this.model.enforce);
		}

	}

}
