package io.tensorflux.storage.internal;

import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.FolderState;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelState;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.repository.spi.StorageOptions;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.Lease;
import io.tensorflux.storage.internal.ObjectStore.StoredObject;

/**
 * One location in a store, as it was last listed. One listing serves all models below it,
 * since each costs money. A listing that fails or is empty changes nothing but the fault.
 */
final class WatchedLocation implements RepositorySource {

	/** Older objects need no second listing, even if the clocks disagree a little. */
	private static final Duration LONG_AGO = Duration.ofMinutes(5);

	final ObjectStore store;

	private final StoreLocation location;

	private final boolean repository;

	private final StorageOptions options;

	private final VersionCache cache;

	private final Map<String, ModelLoadException> downloadFaults = new ConcurrentHashMap<>();

	private final Map<String, ModelState> states = new ConcurrentHashMap<>();

	private final AtomicBoolean polled = new AtomicBoolean();

	private final AtomicLong listingsBegun = new AtomicLong();

	private volatile Listing listing;

	WatchedLocation(StoreLocation location, boolean repository, StorageOptions options, VersionCache cache) {
		if (repository && location.isWeb()) {
			throw new ConfigurationException(
					"The repository " + location + " is a web address, which cannot be listed.",
					"Give it as one model's location, or use s3:// or gs://.");
		}
		this.store = ObjectStore.open(location);
		this.location = location;
		this.repository = repository;
		this.options = options;
		this.cache = cache;
		this.listing = new Listing(0, cache.remembered(location), List.of(), null);
	}

	@Override
	public Map<String, ModelSource> models() {
		Listing last = this.listing;
		if (last.fault() != null && last.versions().isEmpty()) {
			throw last.fault();
		}
		Map<String, ModelSource> models = new HashMap<>();
		last.versions().forEach(version -> models.put(version.model(), model(version.model())));
		return models;
	}

	ModelSource model(String name) {
		return new StoredModel(this, name);
	}

	@Override
	public void watchWith(ManagedRepository poller) {
		if (!this.polled.getAndSet(true)) {
			poller.poll(this.options.pollInterval(), this::refresh);
		}
	}

	void refreshIfNew() {
		if (this.listing.number() == 0) {
			refresh();
		}
	}

	/** A reload may list beside a poll. The listing that began last then counts. */
	@Override
	public void refresh() {
		long number = this.listingsBegun.incrementAndGet();
		List<StoredVersion> known = this.listing.versions();
		try {
			List<StoredObject> objects = this.store.list();
			List<StoredVersion> listed = listUntilSettled(objects, known);
			if (listed.isEmpty() && !known.isEmpty()) {
				throw new IOException("it holds no version any more");
			}
			if (!listed.equals(known)) {
				this.cache.remember(this.location, listed);
			}
			accept(number, listed,
					objects.stream().filter(object -> object.key().contains(ModelState.FOLDER + "/")).toList(), null);
			this.downloadFaults.keySet().retainAll(listed.stream().map(StoredVersion::id).toList());
		}
		catch (IOException | RuntimeException failure) {
			accept(number, null, List.of(), ObjectStore.unavailable("list " + this.location, failure));
		}
		catch (InterruptedException closing) {
			Thread.currentThread().interrupt();
		}
	}

	private synchronized void accept(long number, @Nullable List<StoredVersion> listed, List<StoredObject> notes,
			@Nullable ModelLoadException fault) {
		if (number > this.listing.number()) {
			this.listing = new Listing(number, Objects.requireNonNullElse(listed, this.listing.versions()), notes,
					fault);
		}
	}

	/**
	 * A version that is new or has changed counts once a second listing agrees. Until
	 * then it stays as it was known.
	 */
	private List<StoredVersion> listUntilSettled(List<StoredObject> objects, List<StoredVersion> known)
			throws IOException, InterruptedException {
		List<StoredVersion> first = StoredVersion.of(objects, this.location, this.repository);
		Set<String> seen = known.stream().map(StoredVersion::id).collect(Collectors.toSet());
		Instant longAgo = Instant.now().minus(LONG_AGO);
		if (first.stream()
			.filter(version -> !seen.contains(version.id()))
			.flatMap(version -> version.files().values().stream())
			.allMatch(object -> object.modified().isBefore(longAgo))) {
			return first;
		}
		Thread.sleep(this.options.quietPeriod().toMillis());
		Set<String> agreed = first.stream().map(StoredVersion::id).collect(Collectors.toSet());
		return StoredVersion.of(this.store.list(), this.location, this.repository)
			.stream()
			.flatMap(version -> agreed.contains(version.id()) ? Stream.of(version) : known.stream()
				.filter(earlier -> earlier.model().equals(version.model()) && earlier.number() == version.number()))
			.toList();
	}

	/** Two listings have agreed on the version, so it counts as changed long ago. */
	private ModelSource.Version describe(StoredVersion version) {
		// What was taken on trust during an outage is admitted afresh after it.
		FolderState files = new FolderState(
				Map.of("objects", version.digest(), "unchecked", this.cache.isUnchecked(this.location, version)),
				Map.of(), Instant.EPOCH);
		return new ModelSource.Version(() -> files, () -> Optional.of(version.fingerprint()),
				threads -> fetch(version, threads));
	}

	private Lease<Path> fetch(StoredVersion version, ContextThreads threads) {
		try {
			Lease<Path> folder = this.cache.obtain(this.store, this.location, version, (target, room) -> {
				if (!StoredVersion.holdsModel(version.files().keySet())) {
					throw new ModelLoadException(StatusCode.NOT_FOUND, "Version " + version.number() + " in "
							+ model(version.model()) + " has no saved_model.pb or model.onnx.",
							"Let its upload finish.", null);
				}
				Downloader.download(this.store, version, target, room, threads);
			});
			this.downloadFaults.remove(version.id());
			return folder;
		}
		catch (IOException | InvalidPathException failure) {
			ModelLoadException reason = ObjectStore
				.unavailable("download version " + version.number() + " from " + model(version.model()), failure);
			this.downloadFaults.put(version.id(), reason);
			throw reason;
		}
	}

	/** The listing of an archive's address would not show objects beside it. */
	private Optional<ModelState> state(String model) {
		if (this.location.isArchive() || this.location.isWeb()) {
			return Optional.empty();
		}
		return Optional.of(this.states.computeIfAbsent((model.isEmpty() ? "" : model + "/") + ModelState.FOLDER + "/",
				prefix -> new BucketState(this.store, prefix, this.location + "/" + prefix,
						this.cache.notes(this.location, prefix), () -> {
							Listing last = this.listing;
							return (last.fault() == null) ? new BucketState.ListedNotes(last.number(), last.notes())
									: null;
						})));
	}

	private record Listing(long number, List<StoredVersion> versions, List<StoredObject> notes,
			@Nullable ModelLoadException fault) {
	}

	/** One model's part of the listing. */
	private record StoredModel(WatchedLocation place, String name) implements ModelSource {

		@Override
		public SortedMap<Long, Version> versions() {
			SortedMap<Long, Version> found = new TreeMap<>(Comparator.reverseOrder());
			own().forEach(version -> found.put(version.number(), this.place.describe(version)));
			if (found.isEmpty()) {
				throw Objects.requireNonNullElseGet(this.place.listing.fault(), () -> new ModelLoadException(
						StatusCode.NOT_FOUND, "There is no model at " + this + ".",
						"Give the prefix of a model's folder, or of numbered versions such as 1/saved_model.pb or 1/model.onnx.",
						null));
			}
			return found;
		}

		@Override
		public Optional<String> fault() {
			return Optional.ofNullable(this.place.listing.fault())
				.or(() -> own().flatMap(version -> Stream.ofNullable(this.place.downloadFaults.get(version.id())))
					.findFirst())
				.map(TfException::getMessage);
		}

		@Override
		public void refresh() {
			this.place.refresh();
		}

		@Override
		public void watchWith(ManagedRepository poller) {
			this.place.watchWith(poller);
		}

		@Override
		public Optional<ModelState> state() {
			return this.place.state(this.name);
		}

		@Override
		public boolean isEmpty() {
			return own().findAny().isEmpty();
		}

		@Override
		public String toString() {
			return this.place.location + (this.name.isEmpty() ? "" : "/" + this.name);
		}

		private Stream<StoredVersion> own() {
			return this.place.listing.versions().stream().filter(version -> version.model().equals(this.name));
		}

	}

}
