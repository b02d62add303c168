package io.tensorflux.monitoring.internal;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.internal.support.PrivateFiles;
import io.tensorflux.monitoring.LoggedCall;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.monitoring.spi.RequestLogOptions;
import io.tensorflux.repository.internal.Sample;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/**
 * Writes one model's log as JSON Lines, in files of a bounded size and number. Each line
 * is also an admission sample. One thread at a time may use it.
 */
final class RequestLogFiles implements RequestLogSink {

	private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmssSSSSSS", Locale.ROOT)
		.withZone(ZoneOffset.UTC);

	private final Path folder;

	private final RequestLogOptions options;

	private final String prefix;

	private @Nullable Path current;

	private long size;

	RequestLogFiles(String model, Path folder, RequestLogOptions options) {
		this.folder = folder;
		this.options = options;
		this.prefix = URLEncoder.encode(model, StandardCharsets.UTF_8) + "-requests-";
	}

	@Override
	public void write(LoggedCall call) {
		byte[] line = line(call);
		try {
			if (this.current == null || !Files.exists(this.current)
					|| this.size + line.length > this.options.maxFileBytes()) {
				this.current = begin();
				this.size = 0;
			}
			append(this.current, line);
			this.size += line.length;
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
	}

	private byte[] line(LoggedCall call) {
		ByteArrayOutputStream line = new ByteArrayOutputStream();
		StoredJson.MAPPER.writeValue(line,
				new Line(Sample.LOG_FORMAT, call.time(), call.model(), call.version(), call.traceId(),
						new TreeSet<>(this.options.exclude()),
						object("signature_name", call.signature(), "inputs", byName(call.inputs())),
						object("outputs", byName(call.outputs()))));
		line.write('\n');
		return line.toByteArray();
	}

	private static JsonBody.Part byName(Tensors tensors) {
		return json -> PredictJson.writeInputs(json, tensors);
	}

	/** A line that only partly fits on the disk is removed, to keep the file valid. */
	private static void append(Path file, byte[] line) throws IOException {
		// The file is made again if another replica has just deleted it.
		try (FileChannel out = FileChannel.open(file, Set.of(StandardOpenOption.CREATE, StandardOpenOption.APPEND),
				PrivateFiles.attributes(file))) {
			long end = out.size();
			try {
				Channels.newOutputStream(out).write(line);
			}
			catch (IOException full) {
				out.truncate(end);
				throw full;
			}
		}
	}

	/** Makes a new file, and deletes the oldest ones beyond the limit. */
	private Path begin() throws IOException {
		Path file = PrivateFiles.createFolder(this.folder).resolve(this.prefix + TIME.format(Instant.now()) + ".jsonl");
		Files.createFile(file, PrivateFiles.attributes(file));
		Pattern ours = Pattern.compile(Pattern.quote(this.prefix) + "\\d{8}T\\d{12}\\.jsonl");
		try (Stream<Path> files = Files.list(this.folder)) {
			for (Path old : files
				.filter(other -> !other.equals(file) && ours.matcher(String.valueOf(other.getFileName())).matches())
				.sorted(Comparator.reverseOrder())
				.skip(this.options.maxFiles() - 1L)
				.toList()) {
				Files.deleteIfExists(old);
			}
		}
		return file;
	}

	@JsonInclude(JsonInclude.Include.NON_EMPTY)
	private record Line(int logFormat, Instant time, String model, long version, @Nullable String traceId,
			Set<String> excluded, ObjectNode request, ObjectNode response) {
	}

}
