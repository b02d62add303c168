package io.tensorflux.repository.internal;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.UnknownNameException;
import io.tensorflux.serving.internal.RoutedFunction;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.VersionedModel;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.VersionSource;

/** A model of the repository, as its callers see it. */
final class ServedModel implements VersionedModel {

	private final ModelVersionManager manager;

	private final Invoker invoker;

	ServedModel(ModelVersionManager manager, Invoker invoker) {
		this.manager = manager;
		this.invoker = invoker;
	}

	@Override
	public Invoker invoker() {
		return this.invoker;
	}

	@Override
	public void require(Object key, VersionSelector selector, Consumer<ModelVersion> check) {
		this.manager.require(key, new ClientRequirement(selector, check));
	}

	@Override
	public VersionSource source(VersionSelector selector) {
		return new Source(this, selector);
	}

	@Override
	public Map<String, Long> labels() {
		return this.manager.routing().labels();
	}

	@Override
	public Map<Long, Integer> split() {
		return this.manager.routing().weights();
	}

	@Override
	public String name() {
		return this.manager.name;
	}

	@Override
	public List<ModelVersion> versions() {
		return this.manager.routing()
			.versions()
			.keySet()
			.stream()
			.<ModelVersion>map(version -> new View(this, new VersionSelector(version, "")))
			.toList();
	}

	@Override
	public ModelVersion version(long version) {
		if (version < 0) {
			throw new UnknownNameException("The model '%s' is not serving a version %s.".formatted(name(), version),
					this.manager.routing().versions().keySet());
		}
		return view(new VersionSelector(version, ""));
	}

	@Override
	public ModelVersion label(String label) {
		return view(new VersionSelector(Long.MAX_VALUE, label));
	}

	@Override
	public GraphFunction function(String signature) {
		return new RoutedFunction(this, VersionSelector.DEFAULT, signature);
	}

	@Override
	public String toString() {
		return "model '" + name() + "'";
	}

	/**
	 * A version closes only after it has left the routing, so the next try finds another.
	 */
	@Override
	public Lease<ModelVersion> lease(VersionSelector selector) {
		while (true) {
			Routing routing = this.manager.routing();
			AdmittedVersion candidate = routing.candidate();
			AdmittedVersion picked = (candidate != null && selector.equals(VersionSelector.DEFAULT)
					&& this.manager.rollout.drawsCanary(candidate.model().version())) ? candidate
							: routing.pick(name(), selector);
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
			this.model.manager.dependents.add(this, this.selector, check);
		}

		@Override
		public void unwatch(Check check) {
			this.model.manager.dependents.remove(this, check);
		}

		@Override
		public void require(Check check) {
			this.model.manager.dependents.require(this, check,
					requirement -> this.model.manager.requireOnce(requirement));
		}

	}

}
