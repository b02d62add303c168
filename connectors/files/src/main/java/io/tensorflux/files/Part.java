package io.tensorflux.files;

import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One file of an input.
 *
 * @param name its whole name, for messages
 * @param below its path below the folder or archive that holds the input, with slashes
 * @param file gives it as a local file, unless it lies in an archive
 */
record Part(InputFiles input, String name, String below, long size, IOSupplier<InputStream> stream,
		@Nullable IOSupplier<Path> file) {

	private static final Pattern ESCAPES = Pattern.compile("(%\\p{XDigit}{2})++");

	static Part of(InputFiles input, String name, String below, long size, IOSupplier<Path> file) {
		return new Part(input, name, below, size, () -> Files.newInputStream(file.get()), file);
	}

	/** Returns the format that its ending tells, or else that of its archive. */
	Optional<FileFormat> toldFormat() {
		return FileFormat.of(this.name)
			.or(() -> FileFormat.of(this.name.replaceFirst("(?is)(?<=\\.zip)/.*", ""))
				.filter(any -> this.file == null));
	}

	FileFormat format() {
		return toldFormat().or(() -> Optional.ofNullable(this.input.format))
			.or(() -> Optional.of(FileFormat.TFRECORD).filter(records -> FileFormat.isShard(this.name)))
			.orElseThrow(() -> FileFormat.untold(this.name));
	}

	/** Returns the columns that its folders give, which are named {@code NAME=VALUE}. */
	Map<String, @Nullable String> partition() {
		Map<String, @Nullable String> columns = new LinkedHashMap<>();
		for (String folder : FilenameUtils.getPath(this.below).split("/", -1)) {
			int equals = folder.indexOf('=');
			if (equals > 0) {
				String value = unescape(folder.substring(equals + 1));
				columns.put(unescape(folder.substring(0, equals)),
						value.equals("__HIVE_DEFAULT_PARTITION__") ? null : value);
			}
		}
		return columns;
	}

	/** Unlike in a URL, a plus and a lone percent sign stand for themselves. */
	private static String unescape(String text) {
		return ESCAPES.matcher(text)
			.replaceAll(found -> Matcher.quoteReplacement(URLDecoder.decode(found.group(), StandardCharsets.UTF_8)));
	}

}
