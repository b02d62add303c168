package io.tensorflux.files;

import java.io.IOException;
import java.io.StringWriter;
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
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.TensorSpec;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.tables.internal.AnswerColumn.Kind;
import io.tensorflux.tables.internal.TableRow;
import io.tensorflux.tables.internal.TableScorer;

/**
 * A file of separated values, as programs and spreadsheets write them. Cells pass through
 * as their text, apart from the model's own numbers in a format that has types.
 */
final class CsvTable extends Table {

	private final Deque<CsvLines.Line> firstLines = new ArrayDeque<>();

	private final CsvLines lines;

	private final RowLayout layout;

	private final char separator;

	/** The most cells that a row may have, if those past the last column are empty. */
	private final int widest;

	private final DecimalMark[] marks;

	/** The columns that an input takes as one number or boolean in each row. */
	private final Map<Integer, TensorSpec> typed = new HashMap<>();

	CsvTable(OpenedFile file, ReadOptions options) throws IOException {
		super(file, options);
		CsvHeader header = CsvHeader.find(file.part, options);
		this.separator = header.separator();
		this.lines = new CsvLines(file, this.separator);
		for (int above = 0; above <= header.linesAbove(); above++) {
			this.lines.next(false);
		}
		if (header.linesAbove() > 0) {
			this.notes
				.add("The header is in line " + header.line().number() + ", and what stands above it was passed over.");
		}
		LongPredicate endsBlock = TableScorer.blockEnd(() -> TableScorer.BLOCK_ROWS);
		for (CsvLines.Line line = nextLine(); line != null; line = nextLine()) {
			this.firstLines.add(line);
			if (endsBlock.test(Stream.of(line.cells()).mapToLong(TableRow::bytesOf).sum())) {
				break;
			}
		}
		// Spreadsheets add columns that have neither a name nor values.
		String[] names = header.line().cells();
		IntStream filled = this.firstLines.stream().mapToInt(CsvLines.Line::filled);
		int width = filled.filter(cells -> cells <= names.length).reduce(header.line().filled(), Math::max);
		this.widest = Math.max(names.length,
				this.firstLines.stream().mapToInt(line -> line.cells().length).min().orElse(0));
		this.layout = RowLayout.of(this, List.of(names).subList(0, width));
		Map<Integer, Set<DecimalMark>> shown = new HashMap<>();
		for (int input = 0; input < options.inputs().specs().size(); input++) {
			TensorSpec spec = options.inputs().specs().get(input);
			DType type = Objects.requireNonNull(spec.type());
			List<Integer> columns = this.layout.requireBinding().columnsByInput().get(input);
			for (int column : (type == DType.STRING) ? List.<Integer>of() : columns) {
				shown.put(column, marksShown(column, width));
				if (type != DType.UINT64 && (columns.size() > 1 || Rows.rowOf(spec).shape().size() == 1)) {
					this.typed.put(column, TensorSpec.of(spec.name(), type.isFloating() ? DType.FLOAT64 : type));
				}
			}
		}
		// A column's own numbers decide its mark, or else those of the other inputs do.
		DecimalMark ofFile = decide(shown.values().stream().flatMap(Set::stream).collect(Collectors.toSet()),
				(this.separator == ';') ? DecimalMark.UNKNOWN : DecimalMark.USUAL);
		this.marks = new DecimalMark[width];
		Arrays.setAll(this.marks, column -> decide(shown.getOrDefault(column, Set.of()), ofFile));
	}

	@Override
	@Nullable SourceRow next() {
		CsvLines.Line line = this.firstLines.isEmpty() ? nextLine() : this.firstLines.remove();
		if (line == null) {
			return null;
		}
		int width = this.layout.names().size();
		int cells = line.cells().length;
		RowLayout layout = this.layout;
		if (cells < width || cells > this.widest || line.filled() > width) {
			layout = RowLayout.bad(this, layout.names(), "The row has " + cells + " cells, but the header has " + width
					+ " columns." + ((cells > width) ? " Put a cell that holds the separator in quotes." : ""));
		}
		return new SourceRow(layout, line.number(), line.cells(), line.quoted(), 0);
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
		return CellParser.forInput(cell, input, this.marks[column]);
	}

	@Override
	List<TypedColumn> columns() {
		return IntStream.range(0, this.layout.names().size())
			.mapToObj(column -> new TypedColumn(this.layout.names().get(column), kind(column), 0))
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

	/** If a missing number means NaN, a line of nothing but separators is a row. */
	private CsvLines.@Nullable Line nextLine() {
		return this.lines.next(this.options.missing().isNaN());
	}

	private Kind kind(int column) {
		return switch (Optional.ofNullable(this.typed.get(column)).map(TensorSpec::type).orElse(DType.STRING)) {
			case STRING -> Kind.TEXT;
			case BOOL -> Kind.BOOLEAN;
			case FLOAT64 -> Kind.DOUBLE;
			default -> Kind.LONG;
		};
	}

	@Override
	String spell(SourceRow row) {
		StringWriter text = new StringWriter();
		CsvRowWriter.csv(this.separator).bufferSize(0).build(text).writeRecord((String[]) row.cells());
		return text.toString().substring(0, text.getBuffer().length() - 1);
	}

	private Set<DecimalMark> marksShown(int column, int width) {
		return DecimalMark.shownBy(this.firstLines.stream()
			.filter(line -> line.cells().length >= width && line.filled() <= width)
			.map(line -> line.cells()[column].strip())
			.toList());
	}

	private DecimalMark decide(Set<DecimalMark> shown, DecimalMark otherwise) {
		return Objects.requireNonNullElse(this.options.decimalMark(),
				(shown.size() > 1) ? DecimalMark.UNKNOWN : shown.stream().findAny().orElse(otherwise));
	}

}
