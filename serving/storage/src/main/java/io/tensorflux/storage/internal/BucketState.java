package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IORunnable;
import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.support.ScratchFolder;
import io.tensorflux.repository.spi.ModelState;
import io.tensorflux.storage.internal.ObjectStore.StoredObject;

/**
 * A model's notes, as objects beside its versions. They come with the location's listing,
 * so asking for them costs no request. The cache keeps a copy, from which a restart
 * during an outage knows them.
 */
final class BucketState implements ModelState {

	/** Adding this note shows whether the credentials may write. */
	private static final String PROBE = "writable";

	private static final int MAX_NOTE_BYTES = 1 << 20;

	private final ObjectStore store;

	private final String prefix;

	private final String place;

	private final Path folder;

	private final ModelState copy;

	/** Gives the objects of the last listing, or null if that failed. */
	private final Supplier<@Nullable ListedNotes> listing;

	private long copiedListing = -1;

	private long failedListing = -1;

	private String failure = "";

	BucketState(ObjectStore store, String prefix, String place, Path folder, Supplier<@Nullable ListedNotes> listing) {
		this.store = store;
		this.prefix = prefix;
		this.place = place;
		this.folder = folder;
		this.copy = ModelState.in(folder);
		this.listing = listing;
	}

	@Override
	public synchronized Set<String> names() throws IOException {
		ListedNotes listed = this.listing.get();
		if (listed != null && listed.number() != this.copiedListing) {
			request(() -> copy(listed.objects()));
			this.copiedListing = listed.number();
		}
		return this.copy.names();
	}

	@Override
	public byte[] read(String name) throws IOException {
		return this.copy.read(name);
	}

	@Override
	public synchronized void add(String name, byte[] content) throws IOException {
		request(() -> {
			try (ScratchFolder scratch = ScratchFolder.temporary("tensorflux-note-")) {
				this.store.create(this.prefix + name, Files.write(scratch.path().resolve(name), content));
			}
			this.copy.add(name, content);
		});
	}

	/** An outage says nothing about rights, and must not keep the cache from serving. */
	@Override
	public void requireWritable() throws IOException {
		if (this.listing.get() != null) {
			add(PROBE, "Tensorflux keeps what it knows of this model here.".getBytes(StandardCharsets.UTF_8));
		}
	}

	@Override
	public String toString() {
		return this.place;
	}

	private void copy(List<StoredObject> objects) throws IOException {
		Set<String> gone = new HashSet<>(this.copy.names());
		for (StoredObject object : objects) {
			String name = object.key().startsWith(this.prefix) ? object.key().substring(this.prefix.length()) : "";
			if (name.matches("\\w[\\w.-]*") && object.size() <= MAX_NOTE_BYTES && !gone.remove(name)) {
				try (InputStream content = (object.size() != 0) ? this.store.read(object, 0, object.size())
						: InputStream.nullInputStream()) {
					this.copy.add(name, (object.size() < 0) ? content.readNBytes(MAX_NOTE_BYTES)
							: IOUtils.toByteArray(content, object.size()));
				}
			}
		}
		for (String name : gone) {
			Files.deleteIfExists(this.folder.resolve(name));
		}
	}

	/** Callers ask again at each poll, so after a failure the next listing is awaited. */
	private void request(IORunnable request) throws IOException {
		ListedNotes listed = this.listing.get();
		if (listed == null || listed.number() == this.failedListing) {
			throw new IOException((listed == null) ? "the store cannot be listed" : this.failure);
		}
		try {
			request.run();
		}
		catch (IOException | RuntimeException refused) {
			this.failedListing = listed.number();
			this.failure = ObjectStore.safeMessage(refused);
			throw new IOException(this.failure);
		}
	}

	/**
	 * The notes of all models below a location, as the listing of that number had them.
	 */
	record ListedNotes(long number, List<StoredObject> objects) {
	}

}
