package io.tensorflux.storage.internal;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.FolderState;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.spi.Lease;

/**
 * One location in a store, as it was last listed. One listing serves all models below it,
 * since each costs money. A listing that fails or is empty changes nothing but the fault.
 */
final class WatchedLocation implements RepositorySource {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	/**
	 * At start-up, objects that are older than this need no second look. It leaves room
	 * for clocks that disagree.
	 */
	private static final Duration LONG_AGO = Duration.ofMinutes(5);

	final ObjectStore store;

	private final Location location;

	private final boolean repository;

	private final Duration quietPeriod;

	private final VersionCache cache;

	private final Downloader downloader;

	private final Map<String, ModelLoadException> downloadFaults = new ConcurrentHashMap<>();

	private volatile List<StoredVersion> versions;

	private volatile @Nullable ModelLoadException fault;

	WatchedLocation(Location location, boolean repository, Duration quietPeriod, VersionCache cache,
			Downloader downloader) {
		this.store = ObjectStore.open(location);
		this.location = location;
		this.repository = repository;
		this.quietPeriod = quietPeriod;
		this.cache = cache;
		this.downloader = downloader;
		this.versions = cache.remembered(location);
	}

	@Override
	public Map<String, ModelSource> models() {
		ModelLoadException known = this.fault;
		if (known != null && this.versions.isEmpty()) {
			throw known;
		}
		return this.versions.stream()
			.map(StoredVersion::model)
			.distinct()
			.collect(Collectors.toMap(name -> name, this::model));
	}

	ModelSource model(String name) {
		return new Source(name);
	}

	@Override
	public synchronized void refresh() {
		try {
			List<StoredVersion> listed = settled(list());
			if (listed.isEmpty() && !this.versions.isEmpty()) {
				throw new IOException("it holds no version any more");
			}
			if (!listed.equals(this.versions)) {
				this.cache.remember(this.location, listed);
				this.versions = listed;
			}
			this.fault = null;
			this.downloadFaults.keySet().retainAll(listed.stream().map(StoredVersion::id).toList());
		}
		catch (IOException | RuntimeException failure) {
			ModelLoadException reason = Faults.unavailable("list " + this.location, failure);
			if (this.fault == null) {
				LOG.log(Level.ERROR, "A store has a fault, for which nothing is unloaded. " + reason.getMessage());
			}
			this.fault = reason;
		}
		catch (InterruptedException closing) {
			Thread.currentThread().interrupt();
		}
	}

	private List<StoredVersion> list() throws IOException {
		return StoredVersion.of(this.store.list(), this.location, this.repository);
	}

	/**
	 * A version that is new or has changed counts once a second listing agrees. Until
	 * then it is as it was.
	 */
	private List<StoredVersion> settled(List<StoredVersion> first) throws IOException, InterruptedException {
		Set<String> known = this.versions.stream().map(StoredVersion::id).collect(Collectors.toSet());
		Instant longAgo = Instant.now().minus(LONG_AGO);
		if (first.stream()
			.filter(version -> !known.contains(version.id()))
			.flatMap(version -> version.files().values().stream())
			.allMatch(object -> object.modified().isBefore(longAgo))) {
			return first;
		}
		Thread.sleep(this.quietPeriod.toMillis());
		Set<String> seen = first.stream().map(StoredVersion::id).collect(Collectors.toSet());
		return list().stream()
			.flatMap(version -> seen.contains(version.id()) ? Stream.of(version) : this.versions.stream()
				.filter(earlier -> earlier.model().equals(version.model()) && earlier.number() == version.number()))
			.toList();
	}

	private Lease<Path> fetch(StoredVersion version) {
		try {
			Lease<Path> folder = this.cache.obtain(this.location, version, (target, room) -> {
				if (!StoredVersion.holdsModel(version.files().keySet())) {
					throw new ModelLoadException(StatusCode.NOT_FOUND,
							"Version " + version.number() + " in " + model(version.model()) + " has no saved_model.pb.",
							"Let its upload finish.", null);
				}
				this.downloader.download(this.store, version, target, room);
			});
			this.downloadFaults.remove(version.id());
			return folder;
		}
		catch (IOException | InvalidPathException failure) {
			ModelLoadException reason = Faults
				.unavailable("download version " + version.number() + " from " + model(version.model()), failure);
			this.downloadFaults.put(version.id(), reason);
			throw reason;
		}
	}

	/** One model's part of the listing. */
	private final class Source implements ModelSource {

		private final String name;

		Source(String name) {
			this.name = name;
		}

		@Override
		public SortedMap<Long, Version> versions() {
			SortedMap<Long, Version> found = new TreeMap<>(Comparator.reverseOrder());
			own().forEach(version -> found.put(version.number(), new Listed(version)));
			if (found.isEmpty()) {
				throw Objects.requireNonNullElseGet(WatchedLocation.this.fault,
						() -> new ModelLoadException(StatusCode.NOT_FOUND, "There is no model at " + this + ".",
								"Give the prefix of a SavedModel, or of numbered versions such as 1/saved_model.pb.",
								null));
			}
			return found;
		}

		@Override
		public Optional<String> fault() {
			return Stream
				.concat(Stream.ofNullable(WatchedLocation.this.fault),
						own().flatMap(
								version -> Stream.ofNullable(WatchedLocation.this.downloadFaults.get(version.id()))))
				.findFirst()
				.map(TfException::getMessage);
		}

		@Override
		public void refresh() {
			WatchedLocation.this.refresh();
		}

		@Override
		public boolean isEmpty() {
			return own().findAny().isEmpty();
		}

		@Override
		public String toString() {
			return WatchedLocation.this.location + (this.name.isEmpty() ? "" : "/" + this.name);
		}

		private Stream<StoredVersion> own() {
			return WatchedLocation.this.versions.stream().filter(version -> version.model().equals(this.name));
		}

	}

	private final class Listed implements ModelSource.Version {

		private final StoredVersion version;

		Listed(StoredVersion version) {
			this.version = version;
		}

		/** It has settled already, so it counts as changed long ago. */
		@Override
		public FolderState files() {
			return new FolderState(Map.of("objects", this.version.digest()), Map.of(), Instant.EPOCH);
		}

		@Override
		public Lease<Path> fetch() {
			return WatchedLocation.this.fetch(this.version);
		}

	}

}
