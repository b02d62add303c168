package io.tensorflux.storage.internal;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

import io.tensorflux.ConfigurationException;
import io.tensorflux.repository.internal.RemoteStorage;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.repository.spi.StorageOptions;
import io.tensorflux.spi.DaemonThreads;

/** Makes the storage of an application. */
public final class StorageProvider implements RemoteStorage {

	@Override
	public ModelSources open(StorageOptions options) {
		return new Stores(options);
	}

	/**
	 * The locations that an application uses. Each has a thread that lists it, so that a
	 * slow store holds up no other.
	 */
	private static final class Stores implements ModelSources {

		private final StorageOptions options;

		private final VersionCache cache;

		private final Downloader downloader = new Downloader();

		private final Map<List<Object>, WatchedLocation> watched = new HashMap<>();

		private final List<ScheduledExecutorService> pollers = new ArrayList<>();

		Stores(StorageOptions options) {
			this.options = options;
			this.cache = new VersionCache(options.cache(), options.cacheBytes());
		}

		@Override
		public ModelSource model(String location) {
			return watch(location, false).model("");
		}

		@Override
		public RepositorySource repository(String location) {
			return watch(location, true);
		}

		@Override
		public synchronized void close() {
			this.pollers.forEach(ExecutorService::shutdownNow);
			this.downloader.close();
			this.watched.values().forEach(location -> location.store.close());
		}

		@SuppressWarnings("FutureReturnValueIgnored")
		private synchronized WatchedLocation watch(String text, boolean repository) {
			return this.watched.computeIfAbsent(List.of(text, repository), key -> {
				Location location = Location.parse(text);
				if (repository && location.scheme().startsWith("http")) {
					throw new ConfigurationException(
							"The repository " + location + " is a web address, which cannot be listed.",
							"Give it as one model's location, or use s3:// or gs://.");
				}
				WatchedLocation started = new WatchedLocation(location, repository, this.options.quietPeriod(),
						this.cache, this.downloader);
				started.refresh();
				long millis = this.options.pollInterval().toMillis();
				if (millis > 0) {
					ScheduledExecutorService poller = Executors
						.newSingleThreadScheduledExecutor(DaemonThreads.named("tensorflux-storage"));
					poller.scheduleWithFixedDelay(started::refresh, millis, millis, TimeUnit.MILLISECONDS);
					this.pollers.add(poller);
				}
				return started;
			});
		}

	}

}
