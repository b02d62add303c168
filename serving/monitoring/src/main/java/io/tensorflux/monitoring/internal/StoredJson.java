package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.UUID;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.support.PrivateFiles;

/** The JSON of verdicts, baselines and request logs. Applications cannot change it. */
final class StoredJson {

	static final JsonMapper MAPPER = JsonMapper.builder()
		.disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
		.enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
		.changeDefaultNullHandling(usual -> JsonSetter.Value.construct(Nulls.FAIL, Nulls.FAIL))
		.build();

	private StoredJson() {
	}

	/**
	 * Writes a file for its owner alone. It is there whole or not at all, since a server
	 * may be watching its folder.
	 */
	static void write(Path file, Object content) throws IOException {
		Path draft = file.toAbsolutePath().resolveSibling(UUID.randomUUID() + ".tmp");
		Files.createDirectories(Objects.requireNonNull(draft.getParent()));
		try {
			Files.move(Files.write(Files.createFile(draft, PrivateFiles.attributes(draft)),
					MAPPER.writeValueAsBytes(content)), file, StandardCopyOption.ATOMIC_MOVE);
		}
		finally {
			Files.deleteIfExists(draft);
		}
	}

}
