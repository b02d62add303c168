package io.tensorflux.files;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;

/**
 * Several files as one table. One is open at a time, and each row belongs to the table of
 * its own file, so the files may have their columns in any order.
 */
final class PartsTable extends Table {

	private static final int MAX_NOTES = 10;

	/** A file of no more white space than this counts as empty. */
	private static final int BLANK_BYTES = 16;

	private final List<Part> parts;

	private final Iterator<Part> waiting;

	/** The columns that folders give, and whether all their values are integers. */
	private final Map<String, Boolean> partitions = new LinkedHashMap<>();

	private final Map<DecimalMark, String> marks = new LinkedHashMap<>();

	private final double totalBytes;

	private long doneBytes;

	private Table current;

	PartsTable(List<Part> parts, ReadOptions options) {
		super(new OpenedFile(parts.get(0)), options);
		this.parts = parts;
		this.waiting = parts.iterator();
		this.totalBytes = Math.max(1, parts.stream().mapToLong(Part::size).sum());
		parts.forEach(part -> part.partition()
			.forEach((name, value) -> this.partitions.merge(name, value == null || value.matches("0|-?[1-9]\\d{0,17}"),
					Boolean::logicalAnd)));
		Table first = openNext(this.waiting);
		if (first == null) {
			throw new InvalidInputException("All files of " + parts.get(0).input() + " are empty.", "");
		}
		this.current = first;
		this.file.own(() -> this.current.file.close());
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		return this.current.next();
	}

	@Override
	List<FileRow> nextBlock() {
		List<FileRow> block = this.current.nextBlock();
		while (block.isEmpty()) {
			this.current.file.close();
			requireOneMark();
			this.doneBytes += this.current.file.part.size();
			this.current.notes.stream()
				.limit(Math.max(0, MAX_NOTES - this.notes.size()))
				.forEach(note -> this.notes.add(this.current.file + ": " + note));
			Table next = openNext(this.waiting);
			if (next == null) {
				return block;
			}
			this.current = next;
			block = next.nextBlock();
		}
		this.fraction = Math.max(0,
				(this.doneBytes + this.current.fraction * this.current.file.part.size()) / this.totalBytes);
		return block;
	}

	/** Opens each file once more, since any of them may bring a new column. */
	@Override
	List<TypedColumn> columns() {
		Map<String, TypedColumn> columns = new LinkedHashMap<>();
		Iterator<Part> all = this.parts.iterator();
		for (Table part = openNext(all); part != null; part = openNext(all)) {
			part.file.close();
			List<TypedColumn> own = part.columns();
			Iterator<String> keys = WrittenColumns.distinct(own.stream().map(TypedColumn::name).toList()).iterator();
			own.forEach(column -> columns.merge(keys.next(), column.optional(), TypedColumn::merge));
		}
		return List.copyOf(columns.values());
	}

	/** Takes those of the first part whose columns have all kept their types. */
	@Override
	ParquetNotes typeNotes(List<TypedColumn> written) {
		Iterator<Part> all = this.parts.stream().filter(part -> part.format() == FileFormat.PARQUET).iterator();
		for (Table part = openNext(all); part != null; part = openNext(all)) {
			part.file.close();
			ParquetNotes notes = part.typeNotes(written);
			if (!notes.equals(ParquetNotes.NONE)) {
				return notes;
			}
		}
		return ParquetNotes.NONE;
	}

	/** Otherwise 1.250 could be a fraction in one part, and thousands in the next. */
	private void requireOneMark() {
		this.current.markBasis()
			.forEach((mark, cell) -> this.marks.putIfAbsent(mark, "in " + this.current.file + ", " + cell));
		if (this.marks.size() > 1) {
			throw new InvalidInputException(
					"The decimal mark is unclear: " + String.join(", but ", this.marks.values()) + ".",
					DecimalMark.HOW_TO_NAME);
		}
	}

	private @Nullable Table openNext(Iterator<Part> parts) {
		while (parts.hasNext()) {
			Part part = parts.next();
			if (!isBlank(part)) {
				return this.partitions.isEmpty() ? open(part, this.options)
						: new PartitionTable(part, this.partitions, this.options);
			}
		}
		return null;
	}

	/** Spark writes a file also for a task that has no rows. */
	private static boolean isBlank(Part part) {
		try (OpenedFile file = new OpenedFile(part)) {
			byte[] start = file.bytes().readNBytes(BLANK_BYTES);
			return start.length < BLANK_BYTES && new String(start, StandardCharsets.UTF_8).isBlank();
		}
		catch (IOException failure) {
			throw explain(part.name() + " cannot be read. ", failure);
		}
	}

}
