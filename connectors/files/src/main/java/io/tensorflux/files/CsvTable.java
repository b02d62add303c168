package io.tensorflux.files;

import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.TensorSpec;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.tables.internal.AnswerColumn.Kind;
import io.tensorflux.tables.internal.BlockSize;
import io.tensorflux.tables.internal.ColumnBinding;
import io.tensorflux.tables.internal.TableScorer;

/**
 * A file of separated values, as programs and spreadsheets write them. Cells pass through
 * as their text, apart from the model's own numbers in a format that has types.
 */
final class CsvTable extends Table {

	private final Deque<CsvLines.Line> firstLines = new ArrayDeque<>();

	private @Nullable CsvLines lines;

	private Layout layout = Layout.bad(this, List.of(), "");

	private char separator;

	/** The most cells that a row may have, if those past the last column are empty. */
	private int widest;

	private DecimalMark[] marks = {};

	/**
	 * The columns that are known to hold one number or boolean in each row, since an
	 * input takes them so.
	 */
	private final Map<Integer, TensorSpec> typed = new HashMap<>();

	CsvTable(Path path, ReadOptions options) {
		super(path, options);
	}

	@Override
	void start() throws IOException {
		CsvHeader header = CsvHeader.find(this.path, this.options);
		this.separator = header.separator();
		CsvLines all = own(new CsvLines(this.path, this.separator));
		this.lines = all;
		for (int above = 0; above <= header.linesAbove(); above++) {
			all.next();
		}
		if (header.linesAbove() > 0) {
			this.notes
				.add("The header is in line " + header.line().number + ", and what stands above it was passed over.");
		}
		BlockSize size = new BlockSize();
		for (CsvLines.Line line = nextLine(); line != null; line = nextLine()) {
			this.firstLines.add(line);
			if (size.isFullWith(Stream.of(line.cells).mapToLong(BlockSize::bytesOf).sum(), TableScorer.BLOCK_ROWS)) {
				break;
			}
		}
		// Spreadsheets add columns that have neither a name nor values.
		String[] names = header.line().cells;
		int width = Math.max(header.line().filled(),
				this.firstLines.stream()
					.mapToInt(CsvLines.Line::filled)
					.filter(filled -> filled <= names.length)
					.max()
					.orElse(0));
		this.widest = Math.max(names.length,
				this.firstLines.stream().mapToInt(line -> line.cells.length).min().orElse(0));
		this.layout = requireLayout(List.of(names).subList(0, width));
		this.marks = decimalMarks(this.layout.binding(), width);
		for (int input = 0; input < this.options.inputs().specs().size(); input++) {
			TensorSpec spec = this.options.inputs().specs().get(input);
			List<Integer> columns = this.layout.binding().columnsByInput().get(input);
			if (spec.type() != DType.STRING && spec.type() != DType.UINT64
					&& (columns.size() > 1 || Rows.rowOf(spec).shape().size() == 1)) {
				columns.forEach(column -> this.typed.put(column, TensorSpec.of(spec.name(),
						Objects.requireNonNull(spec.type()).isFloating() ? DType.FLOAT64 : spec.type())));
			}
		}
	}

	@Override
	@Nullable SourceRow next() {
		CsvLines.Line line = this.firstLines.isEmpty() ? nextLine() : this.firstLines.remove();
		if (line == null) {
			return null;
		}
		int width = this.layout.names.size();
		boolean fits = line.cells.length >= width && line.cells.length <= this.widest && line.filled() <= width;
		return new SourceRow(
				fits ? this.layout : Layout.bad(this, this.layout.names,
						"The row has %s cells, but the header has %s columns.%s".formatted(line.cells.length, width,
								(line.cells.length > width) ? " Put a cell that holds the separator in quotes." : "")),
				line.number, line.cells, line.quoted, 0);
	}

	@Override
	@Nullable Object value(SourceRow row, int column, TensorSpec input) {
		Object cell = row.cells()[column];
		if (input.type() == DType.STRING && cell instanceof String text) {
			String bare = text.strip();
			Shape shape = Rows.rowOf(input).shape();
			if ((bare.startsWith("[") && shape.numDimensions() > 0 && shape.size() != 1)
					|| bare.startsWith("{\"b64\"")) {
				cell = JsonCells.parse(bare);
			}
			else if (bare.isEmpty() && this.options.inputs().optional().contains(input.name())) {
				cell = null;
			}
			else if (row.original() instanceof BitSet quoted && !quoted.get(column)) {
				cell = bare;
			}
		}
		return Cells.forInput(cell, input, this.marks[column]);
	}

	@Override
	double fractionRead() throws IOException {
		return Objects.requireNonNull(this.lines).file.fraction();
	}

	@Override
	List<Column> columns() {
		return IntStream.range(0, this.layout.names.size())
			.mapToObj(column -> new Column(this.layout.names.get(column), kind(column), 0))
			.toList();
	}

	@Override
	@Nullable Object[] typedCells(SourceRow row) {
		@Nullable Object[] cells = Arrays.copyOf(row.cells(), row.cells().length, Object[].class);
		this.typed.forEach((column, spec) -> {
			Object value = value(row, column, spec);
			while (value instanceof List<?> single) {
				value = single.get(0);
			}
			if (value instanceof Number number && kind(column) != Kind.DOUBLE) {
				value = (kind(column) == Kind.BOOLEAN) ? (Object) (number.intValue() == 1)
						: (Object) number.longValue();
			}
			cells[column] = value;
		});
		return cells;
	}

	/** Where a missing number has a meaning, so has a row in which all are missing. */
	private CsvLines.@Nullable Line nextLine() {
		return Objects.requireNonNull(this.lines).next(this.options.missing().isNaN());
	}

	private Kind kind(int column) {
		DType type = Optional.ofNullable(this.typed.get(column)).map(TensorSpec::type).orElse(DType.STRING);
		return switch (type) {
			case STRING -> Kind.TEXT;
			case BOOL -> Kind.BOOLEAN;
			case FLOAT64 -> Kind.DOUBLE;
			default -> Kind.LONG;
		};
	}

	@Override
	String spell(SourceRow row) {
		StringWriter text = new StringWriter();
		CsvWriter.builder()
			.fieldSeparator(this.separator)
			.lineDelimiter(LineDelimiter.LF)
			.bufferSize(0)
			.build(text)
			.writeRecord(Stream.of(row.cells()).map(String::valueOf).toList());
		return text.toString().substring(0, text.getBuffer().length() - 1);
	}

	/**
	 * A column's own numbers decide. Where they show nothing, those of the other inputs
	 * do.
	 */
	private DecimalMark[] decimalMarks(ColumnBinding binding, int width) {
		Map<Integer, Set<DecimalMark>> shown = new HashMap<>();
		for (int input = 0; input < binding.columnsByInput().size(); input++) {
			if (this.options.inputs().specs().get(input).type() != DType.STRING) {
				binding.columnsByInput()
					.get(input)
					.forEach(column -> shown.put(column,
							DecimalMark.shownBy(this.firstLines.stream()
								.filter(line -> line.cells.length >= width && line.filled() <= width)
								.map(line -> line.cells[column].strip())
								.toList())));
			}
		}
		DecimalMark ofFile = decide(shown.values().stream().flatMap(Set::stream).collect(Collectors.toSet()),
				(this.separator == ';') ? DecimalMark.UNKNOWN : DecimalMark.USUAL);
		return IntStream.range(0, width)
			.mapToObj(column -> Objects.requireNonNullElse(this.options.decimalMark(),
					decide(shown.getOrDefault(column, Set.of()), ofFile)))
			.toArray(DecimalMark[]::new);
	}

	private static DecimalMark decide(Set<DecimalMark> shown, DecimalMark otherwise) {
		return (shown.size() > 1) ? DecimalMark.UNKNOWN : shown.stream().findAny().orElse(otherwise);
	}

}
