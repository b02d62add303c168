package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.util.Arrays;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;

/**
 * A small file in a store, such as a server's config. The cache keeps a copy, so that a
 * restart during an outage finds it.
 */
final class StoredFile {

	private static final System.Logger LOG = System.getLogger(StoredFile.class.getName());

	private static final int MAX_BYTES = 16 << 20;

	final ObjectStore store;

	private final StoreLocation location;

	private final VersionCache cache;

	private byte @Nullable [] last;

	StoredFile(StoreLocation location, VersionCache cache) {
		this.store = ObjectStore.open(location);
		this.location = location;
		this.cache = cache;
	}

	synchronized byte[] read() {
		try (InputStream in = this.store.readNamed()) {
			byte[] content = in.readNBytes(MAX_BYTES);
			if (in.read() >= 0) {
				throw new IOException("it has more than " + MAX_BYTES + " bytes");
			}
			if (!Arrays.equals(content, this.last)) {
				keep(content);
			}
			this.last = content;
			return content;
		}
		catch (IOException | RuntimeException failure) {
			return copy(ObjectStore.unavailable("read " + this.location, failure));
		}
	}

	private void keep(byte[] content) {
		try {
			this.cache.replace(this.cache.copy(this.location), content);
		}
		catch (IOException unwritable) {
			LOG.log(Level.WARNING, "The cache cannot keep a copy of " + this.location + ": " + unwritable);
		}
	}

	private byte[] copy(ModelLoadException fault) {
		try {
			byte[] content = (this.last != null) ? this.last : Files.readAllBytes(this.cache.copy(this.location));
			LOG.log(Level.WARNING, fault.problem() + " What was last read stays in use.");
			return content;
		}
		catch (IOException none) {
			throw fault;
		}
	}

}
