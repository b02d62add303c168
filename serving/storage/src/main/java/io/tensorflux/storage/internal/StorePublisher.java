package io.tensorflux.storage.internal;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

import io.tensorflux.TfException;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.spi.ModelPublisher;
import io.tensorflux.storage.internal.ObjectStore.StoredObject;

/**
 * Uploads an export. A store has no rename, so the order of the writes keeps readers from
 * half a version: a hidden object claims the number, and {@code saved_model.pb}, without
 * which nothing loads, comes last.
 */
public final class StorePublisher implements ModelPublisher {

	private static final String CLAIM = ".tensorflux-export-";

	@Override
	public URI publish(Path savedModel, URI address) {
		StoreLocation location = StoreLocation.parse(address.getScheme() + ":" + address.getSchemeSpecificPart());
		Path graph = savedModel.resolve("saved_model.pb");
		try (ObjectStore store = ObjectStore.open(location); Stream<Path> tree = Files.walk(savedModel)) {
			long version = 1 + store.list()
				.stream()
				.map(object -> ModelFolders.withoutExtension(object.key().replace(CLAIM, "").split("/", -1)[0]))
				.flatMapToLong(name -> ModelFolders.versionNumber(name).stream())
				.max()
				.orElse(0);
			List<Path> files = Stream
				.concat(tree.filter(file -> Files.isRegularFile(file) && !file.equals(graph)), Stream.of(graph))
				.toList();
			Path claim = Files.writeString(savedModel.resolveSibling("claim"), "This version's number is taken.");
			while (!store.create(CLAIM + version, claim)) {
				version++;
			}
			for (Path file : files) {
				upload(store, version + "/" + savedModel.relativize(file).toString().replace(File.separatorChar, '/'),
						file);
			}
			return URI.create(address.toString().replaceFirst("/*$", "/") + version);
		}
		catch (IOException failure) {
			TfException reason = ObjectStore.unavailable("export to " + location, failure);
			throw new TfException(reason.code(), reason.problem(),
					"Check the location, the credentials and the network.");
		}
	}

	/** A request that is repeated may find its own object there, but no other will do. */
	private static void upload(ObjectStore store, String key, Path file) throws IOException {
		if (store.create(key, file)) {
			return;
		}
		for (StoredObject found : store.list()) {
			if (found.key().equals(key) && found.size() == Files.size(file) && store.matches(found, file)) {
				return;
			}
		}
		throw new IOException("another writer has taken " + key);
	}

}
