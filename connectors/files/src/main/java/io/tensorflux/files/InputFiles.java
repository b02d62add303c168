package io.tensorflux.files;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;

import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.input.ChecksumInputStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.ScratchFolder;
import io.tensorflux.spi.BucketFiles;
import io.tensorflux.spi.BucketFiles.BucketFile;

/**
 * Finds the files behind the files, folders, patterns and archives that the user names.
 * Readers go through a file more than once, so what comes from a bucket or a pipe is
 * copied to a temporary folder when it is first read, and stays until this is closed.
 */
final class InputFiles implements Closeable {

	private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");

	final @Nullable FileFormat format;

	final @Nullable Charset encoding;

	final List<Part> parts = new ArrayList<>();

	/** Every file that is read, so that none is written over. */
	final Set<Location> found = new HashSet<>();

	private final List<Location> locations;

	/** What the names of all locations start with. */
	private final String sharedStart;

	private final Deque<Closeable> resources = new ArrayDeque<>();

	private @Nullable ScratchFolder scratch;

	private @Nullable BucketFiles buckets;

	private @Nullable Table table;

	/** The keys that every JSON row so far has left out, or null before the first. */
	private @Nullable Set<String> neverGiven;

	private boolean closed;

	InputFiles(List<Location> locations, @Nullable FileFormat format, @Nullable Charset encoding) {
		this.locations = locations;
		this.sharedStart = StringUtils.getCommonPrefix(locations.stream()
			.map(location -> location.text().replace(File.separatorChar, '/') + "/")
			.toArray(String[]::new));
		this.format = format;
		this.encoding = encoding;
	}

	/** Finds the files, has them checked, and opens them as one table. */
	Table open(ReadOptions options, Consumer<InputFiles> check) {
		try {
			List<String> notes = new ArrayList<>();
			List<Location> wanted = this.locations.stream().filter(place -> !PartChoice.isMarker(place)).toList();
			for (Location location : wanted.isEmpty() ? this.locations : wanted) {
				List<Part> all = find(location);
				// Patterns may overlap, and a row must not be scored twice.
				PartChoice.choose(location, all, this.format, notes)
					.stream()
					.filter(part -> this.found.add(new Location(part.name(), location.fileSystem())))
					.forEach(this.parts::add);
			}
			check.accept(this);
			Part first = this.parts.get(0);
			this.table = this.parts.stream().anyMatch(PictureTable::isPicture) ? new PictureTable(this.parts, options)
					: (this.parts.size() == 1 && first.partition().isEmpty()) ? Table.open(first, options)
							: new PartsTable(this.parts, options);
			this.table.notes.addAll(notes);
			return this.table;
		}
		catch (IOException | UncheckedIOException | IllegalArgumentException failure) {
			throw new TfException(StatusCode.UNAVAILABLE, this + " cannot be read: " + failure + ".",
					"Check the name and the rights, and for a bucket the credentials and the network.", failure);
		}
	}

	/** Returns the table of all parts. */
	Table table() {
		return Objects.requireNonNull(this.table);
	}

	/** Takes the keys that a row leaves out, and that count as missing numbers. */
	synchronized void noteMissingKeys(List<String> keys) {
		this.neverGiven = Objects.requireNonNullElseGet(this.neverGiven, () -> new HashSet<>(keys));
		this.neverGiven.retainAll(keys);
	}

	/** Returns the next rows, or none at the end. */
	List<FileRow> nextBlock() {
		List<FileRow> block = table().nextBlock();
		synchronized (this) {
			// A misspelt key must not pass for a number that is missing in every row.
			if (block.isEmpty() && this.neverGiven != null && !this.neverGiven.isEmpty()) {
				throw new InvalidInputException("No row has the keys " + this.neverGiven + " in " + this + ".",
						"Rename a key, say which to use, or write null for a missing number.");
			}
		}
		return block;
	}

	@Override
	public synchronized void close() {
		this.closed = true;
		this.resources.forEach(IOUtils::closeQuietly);
	}

	@Override
	public String toString() {
		return this.locations.get(0) + ((this.locations.size() > 1) ? " or another input" : "");
	}

	private List<Part> find(Location location) throws IOException {
		List<Part> files = location.isStandard() ? List.of(standardInput())
				: location.isInBucket() ? inBucket(location) : onDisk(location);
		boolean onlyArchives = files.stream().allMatch(InputFiles::isArchive);
		List<Part> parts = new ArrayList<>();
		for (Part part : files) {
			// An archive that merely lies in a folder of other files is left alone.
			boolean isInput = onlyArchives || part.toldFormat().isPresent();
			if (isArchive(part) && isInput) {
				this.found.add(new Location(part.name(), location.fileSystem()));
				parts.addAll(inArchive(part));
			}
			else {
				parts.add(part);
			}
		}
		parts.sort(Comparator.comparing(Part::name));
		return parts;
	}

	private Part standardInput() {
		// The shell may have connected it to a file.
		this.found.add(Location.of("/dev/stdin"));
		return Part.of(this, "standard input", "", 0, copy(file -> Files.copy(System.in, file)));
	}

	private List<Part> onDisk(Location location) throws IOException {
		String text = location.text().replace(File.separatorChar, '/');
		String fixed = new File(text).exists() ? text : fixedStart(text);
		boolean isPattern = !fixed.equals(text);
		Path start = location.fileSystem()
			.getPath(isPattern ? fixed.substring(0, fixed.lastIndexOf('/') + 1) : location.text());
		if (!Files.exists(start)) {
			return List.of();
		}
		if (!isPattern && !Files.isDirectory(start)) {
			return List.of(Part.of(this, location.text(), below(text, ""), Files.size(start),
					Files.isRegularFile(start) ? () -> start : copy(file -> {
						try (InputStream pipe = Files.newInputStream(start)) {
							Files.copy(pipe, file);
						}
					})));
		}
		String pattern = isPattern ? text.substring(fixed.lastIndexOf('/') + 1) : "*";
		Predicate<String> matches = glob(pattern);
		int depth = pattern.contains("**") ? Integer.MAX_VALUE : pattern.split("/").length;
		List<Path> files = new ArrayList<>();
		try (Stream<Path> near = Files.walk(start, depth, FileVisitOption.FOLLOW_LINKS)) {
			for (Path match : near.skip(1).filter(path -> matches.test(relative(start, path))).toList()) {
				try (Stream<Path> all = Files.walk(match, FileVisitOption.FOLLOW_LINKS)) {
					all.filter(Files::isRegularFile).forEach(files::add);
				}
			}
		}
		List<Part> parts = new ArrayList<>();
		for (Path file : new LinkedHashSet<>(files)) {
			parts.add(Part.of(this, file.toString(), below(isPattern ? fixed : text + "/", relative(start, file)),
					Files.size(file), () -> file));
		}
		return parts;
	}

	private List<Part> inBucket(Location location) throws IOException {
		if (this.buckets == null) {
			this.buckets = own(Location.openBuckets());
		}
		String key = location.key();
		String fixed = fixedStart(key);
		List<BucketFile> listed = this.buckets.list(location.bucket(), fixed)
			.stream()
			.filter(object -> !object.key().endsWith("/"))
			.toList();
		boolean isFile = listed.stream().anyMatch(object -> object.key().equals(key) && object.size() != 0);
		String folder = (isFile || !fixed.equals(key)) ? fixed.substring(0, fixed.lastIndexOf('/') + 1)
				: key.replaceFirst("(?<=[^/])$", "/");
		Predicate<String> matches = isFile ? key::equals : fixed.equals(key) ? name -> name.startsWith(folder)
				: glob(key).or(glob(key.replaceFirst("/*$", "/**")));
		return listed.stream()
			.filter(object -> matches.test(object.key()))
			.map(object -> Part.of(this, location.bucket() + "/" + object.key(),
					below(location.bucket() + "/" + folder, object.key().substring(folder.length())), object.size(),
					copy(object::download)))
			.toList();
	}

	private List<Part> inArchive(Part archive) throws IOException {
		ZipFile zip = own(ZipFile.builder().setPath(Objects.requireNonNull(archive.file()).get()).get());
		String folder = archive.below().substring(0, archive.below().lastIndexOf('/') + 1);
		List<Part> parts = new ArrayList<>();
		for (ZipArchiveEntry entry : Collections.list(zip.getEntries())) {
			if (!entry.isDirectory()) {
				parts.add(new Part(this, archive.name() + "/" + entry.getName(),
						folder + entry.getName().replaceFirst("^\\./", ""), entry.getSize(),
						() -> ChecksumInputStream.builder()
							.setInputStream(zip.getInputStream(entry))
							.setChecksum(new CRC32())
							.setExpectedChecksumValue(entry.getCrc())
							.get(),
						null));
			}
		}
		return parts;
	}

	/**
	 * Returns a file's path below the folder that all locations share. So the files of a
	 * pattern keep their partitions also when the shell has spelt them out.
	 */
	private String below(String start, String relative) {
		String shared = StringUtils.getCommonPrefix(start, this.sharedStart);
		return start.substring(shared.lastIndexOf('/') + 1,
				relative.isEmpty() ? start.length() : start.lastIndexOf('/') + 1) + relative;
	}

	/** Returns what makes a temporary copy when it is first asked for. */
	private IOSupplier<Path> copy(IOConsumer<Path> writer) {
		return new IOSupplier<>() {
			private @Nullable Path file;

			@Override
			public synchronized Path get() throws IOException {
				if (this.file == null) {
					Path copy = scratch().resolve(UUID.randomUUID().toString());
					writer.accept(copy);
					this.file = copy;
				}
				return this.file;
			}
		};
	}

	private synchronized Path scratch() throws IOException {
		if (this.scratch == null) {
			this.scratch = ScratchFolder.temporary("tensorflux-input-");
			own((Closeable) this.scratch::close);
		}
		return this.scratch.path();
	}

	private synchronized <T extends Closeable> T own(T resource) throws IOException {
		if (this.closed) {
			resource.close();
			throw new IOException("The job has ended");
		}
		this.resources.push(resource);
		return resource;
	}

	private static boolean isArchive(Part part) {
		return Compression.ending(part.name()).equals("zip");
	}

	private static String fixedStart(String pattern) {
		return WILDCARD.split(pattern, 2)[0];
	}

	/** As in the shell, two stars also stand for no folder at all. */
	private static Predicate<String> glob(String pattern) {
		FileSystem local = FileSystems.getDefault();
		PathMatcher matcher = local.getPathMatcher("glob:" + pattern.replaceFirst("/+$", "").replace("**/", "{,**/}"));
		return name -> matcher.matches(local.getPath(name));
	}

	private static String relative(Path folder, Path file) {
		return folder.relativize(file).toString().replace(File.separatorChar, '/');
	}

}
