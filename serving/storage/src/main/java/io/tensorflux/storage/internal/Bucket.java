package io.tensorflux.storage.internal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A store whose objects can also be replaced and deleted. */
interface Bucket extends ObjectStore {

	/** The name of the metadata that holds an object's mark. */
	String MARK = "tensorflux";

	/** Lists the objects whose keys start so. */
	List<StoredObject> list(String start) throws IOException;

	/** Returns an object's mark, or else an empty text. */
	String mark(String key) throws IOException;

	void put(String key, Path file, String mark) throws IOException;

	void delete(String key) throws IOException;

}
