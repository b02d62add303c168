package io.tensorflux.storage.internal;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

import io.tensorflux.repository.internal.RemoteStorage;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.repository.spi.StorageOptions;

/** Opens the object stores and web addresses that an application names. */
public final class StorageProvider implements RemoteStorage {

	@Override
	public ModelSources open(StorageOptions options) {
		VersionCache cache = new VersionCache(options.cache(), options.cacheBytes());
		Map<List<Object>, WatchedLocation> opened = new ConcurrentHashMap<>();
		Map<String, StoredFile> files = new ConcurrentHashMap<>();
		return new ModelSources() {

			@Override
			public ModelSource model(String location) {
				return listed(location, false).model("");
			}

			@Override
			public RepositorySource repository(String location) {
				return listed(location, true);
			}

			@Override
			public byte[] read(String location) {
				return files.computeIfAbsent(location, text -> new StoredFile(StoreLocation.parse(text), cache)).read();
			}

			@Override
			public void close() {
				files.values().forEach(file -> file.store.close());
				opened.values().forEach(location -> location.store.close());
			}

			private WatchedLocation listed(String text, boolean repository) {
				WatchedLocation location = opened.computeIfAbsent(List.of(text, repository),
						key -> new WatchedLocation(StoreLocation.parse(text), repository, options, cache));
				location.refreshIfNew();
				return location;
			}

		};
	}

}
