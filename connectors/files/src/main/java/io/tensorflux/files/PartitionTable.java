package io.tensorflux.files;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.tables.internal.AnswerColumn.Kind;
import io.tensorflux.tables.internal.TableSignature;

/**
 * A file's rows, followed by the columns that the names of its folders give. A column
 * that the file has itself is taken from the file.
 */
final class PartitionTable extends Table {

	private final Table inner;

	private final Map<String, @Nullable String> values;

	/** The names of the columns, and whether they hold integers. */
	private final Map<String, Boolean> partitions;

	/**
	 * The latest layout of the file's own rows, and the same with the further columns.
	 */
	private @Nullable RowLayout innerLayout;

	private @Nullable RowLayout layout;

	PartitionTable(Part part, Map<String, Boolean> partitions, ReadOptions options) {
		this(open(part, options.withSignature(withoutFed(options.signature(), List.copyOf(partitions.keySet())))),
				partitions, options);
	}

	private PartitionTable(Table inner, Map<String, Boolean> partitions, ReadOptions options) {
		super(inner.file, options);
		this.inner = inner;
		this.values = inner.file.part.partition();
		this.partitions = partitions;
	}

	/** Returns the row as its file has it. */
	static SourceRow inFile(SourceRow row) {
		return (row.original() instanceof SourceRow inner) ? inner : row;
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		SourceRow row = this.inner.next();
		if (row == null) {
			this.notes.addAllAbsent(this.inner.notes);
			return null;
		}
		if (this.layout == null || !row.layout().equals(this.innerLayout)) {
			this.innerLayout = row.layout();
			this.layout = extend(row.layout());
		}
		int own = row.layout().names().size();
		@Nullable Object[] cells = Arrays.copyOf(row.cells(), this.layout.names().size(), Object[].class);
		for (int column = own; column < cells.length; column++) {
			cells[column] = this.values.get(this.layout.names().get(column));
		}
		return new SourceRow(this.layout, row.line(), cells, row, row.bytes());
	}

	@Override
	@Nullable Object value(SourceRow row, int column, TensorSpec input) {
		SourceRow own = inFile(row);
		return (column < own.layout().names().size() || !feedsInputs()) ? this.inner.value(own, column, input)
				: super.value(row, column, input);
	}

	@Override
	@Nullable Object[] typedCells(SourceRow row) {
		SourceRow own = inFile(row);
		@Nullable Object[] cells = Arrays.copyOf(this.inner.typedCells(own), row.cells().length, Object[].class);
		for (int column = own.layout().names().size(); column < cells.length; column++) {
			Object cell = row.cells()[column];
			cells[column] = (cell != null && isInteger(row.layout().names().get(column)))
					? Long.valueOf(cell.toString()) : cell;
		}
		return cells;
	}

	@Override
	List<TypedColumn> columns() {
		List<TypedColumn> own = this.inner.columns();
		return Stream
			.concat(own.stream(),
					further(own.stream().map(TypedColumn::name).toList())
						.map(name -> new TypedColumn(name, isInteger(name) ? Kind.LONG : Kind.TEXT, 0)))
			.toList();
	}

	@Override
	ParquetNotes typeNotes(List<TypedColumn> written) {
		return this.inner.typeNotes(written);
	}

	@Override
	Map<DecimalMark, String> markBasis() {
		return this.inner.markBasis();
	}

	@Override
	String spell(SourceRow row) {
		return this.inner.spell(inFile(row));
	}

	@Override
	double fractionRead() throws IOException {
		return this.inner.fractionRead();
	}

	private RowLayout extend(RowLayout own) {
		List<String> names = Stream.concat(own.names().stream(), further(own.names())).toList();
		try {
			return (own.problem() == null && feedsInputs()) ? RowLayout.of(this, names)
					: new RowLayout(this, names, own.binding(), own.problem());
		}
		catch (InvalidInputException unbound) {
			return RowLayout.bad(this, names, String.valueOf(unbound.getMessage()));
		}
	}

	private Stream<String> further(List<String> own) {
		return this.partitions.keySet().stream().filter(name -> !own.contains(name));
	}

	private boolean isInteger(String name) {
		return this.partitions.getOrDefault(name, false);
	}

	private boolean feedsInputs() {
		return this.inner.options.inputs().specs().size() < this.options.inputs().specs().size();
	}

	/** The file itself need not have the inputs that these columns give. */
	private static TableSignature withoutFed(TableSignature all, List<String> names) {
		Predicate<TensorSpec> isFed = input -> only(all, List.of(input)).countNamedInputs(names) > 0;
		return only(all, all.inputs().specs().stream().filter(isFed.negate()).toList());
	}

	private static TableSignature only(TableSignature all, List<TensorSpec> inputs) {
		Map<String, List<String>> chosen = new HashMap<>(all.chosen());
		chosen.keySet().retainAll(inputs.stream().map(TensorSpec::name).toList());
		return new TableSignature(new InputSpecs(inputs, all.inputs().optional(), all.inputs().ragged()), all.outputs(),
				chosen);
	}

}
