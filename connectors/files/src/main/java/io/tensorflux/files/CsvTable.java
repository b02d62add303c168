package io.tensorflux.files;

import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;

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

	private static final Object[] NO_CELLS = {};

	/** A block is read ahead, since its later rows may show the decimal mark. */
	private final Deque<CsvLine> ahead = new ArrayDeque<>();

	private final CsvLines lines;

	private final RowLayout layout;

	private final char separator;

	/** The most cells that a row may have, if those past the last column are empty. */
	private final int widest;

	private final DecimalEvidence evidence;

	/** The columns that an input takes as one number or boolean in each row. */
	private final Map<Integer, TensorSpec> typed = new HashMap<>();

	CsvTable(OpenedFile file, ReadOptions options) throws IOException {
		super(file, options);
		CsvHeader header = CsvHeader.find(file.part, options);
		this.separator = header.separator();
		this.lines = new CsvLines(file, this.separator);
		for (int above = 0; above <= header.linesAbove(); above++) {
			this.lines.next();
		}
		this.lines.width = header.line().size();
		if (header.linesAbove() > 0) {
			this.notes
				.add("The header is in line " + header.line().number() + ", and what stands above it was passed over.");
		}
		readAhead();
		// Spreadsheets add columns that have neither a name nor values.
		String[] names = header.line().cells();
		IntStream filled = this.ahead.stream().mapToInt(CsvLine::filled);
		int width = filled.filter(cells -> cells <= names.length).reduce(header.line().filled(), Math::max);
		this.widest = Math.max(names.length, this.ahead.stream().mapToInt(line -> line.size()).min().orElse(0));
		this.layout = RowLayout.of(this, List.of(names).subList(0, width));
		this.evidence = new DecimalEvidence(this.layout.names(), this.separator);
		for (int input = 0; input < options.inputs().specs().size(); input++) {
			TensorSpec spec = options.inputs().specs().get(input);
			DType type = Objects.requireNonNull(spec.type());
			List<Integer> columns = this.layout.requireBinding().columnsByInput().get(input);
			for (int column : (type == DType.STRING) ? List.<Integer>of() : columns) {
				boolean isOneValue = columns.size() > 1 || Rows.rowOf(spec).shape().size() == 1;
				this.evidence.modelTakes(column, !isOneValue);
				if (type != DType.UINT64 && isOneValue) {
					this.typed.put(column, TensorSpec.of(spec.name(), type.isFloating() ? DType.FLOAT64 : type));
				}
			}
		}
		weighAhead();
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		if (this.ahead.isEmpty()) {
			readAhead();
			weighAhead();
		}
		CsvLine line = this.ahead.poll();
		if (line == null) {
			return null;
		}
		int width = this.layout.names().size();
		int cells = line.size();
		RowLayout layout = this.layout;
		if (!fitsHeader(line)) {
			layout = RowLayout.bad(this, layout.names(), "The row has " + cells + " cells, but the header has " + width
					+ " columns." + ((cells > width) ? " Put a cell that holds the separator in quotes." : ""));
		}
		return new SourceRow(layout, line.number(), NO_CELLS, line, bytesOf(line));
	}

	@Override
	@Nullable Object value(SourceRow row, int column, TensorSpec input) {
		CsvLine line = (CsvLine) Objects.requireNonNull(row.original());
		DecimalMark mark = Objects.requireNonNullElse(this.options.decimalMark(), this.evidence.markAt(row.line()));
		if (input.type() == DType.FLOAT32 && mark.takesPointAsDecimal()) {
			float simple = CellParser.shortDecimal(line.text(), line.start(column), line.ends()[column]);
			if (!Float.isNaN(simple)) {
				return simple;
			}
		}
		Object cell = line.cell(column);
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
			else if (!line.quoted().get(column)) {
				cell = bare;
			}
		}
		return CellParser.forInput(cell, input, mark);
	}

	@Override
	Map<DecimalMark, String> markBasis() {
		return this.evidence.basis();
	}

	@Override
	List<TypedColumn> columns() {
		return IntStream.range(0, this.layout.names().size())
			.mapToObj(column -> new TypedColumn(this.layout.names().get(column), kind(column), 0))
			.toList();
	}

	@Override
	@Nullable Object[] typedCells(SourceRow row) {
		@Nullable Object[] texts = row.cells();
		@Nullable Object[] cells = Arrays.copyOf(texts, texts.length, Object[].class);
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

	private void readAhead() throws IOException {
		LongPredicate endsBlock = TableScorer.blockEnd(() -> TableScorer.BLOCK_ROWS);
		for (CsvLine line = this.lines.next(); line != null; line = this.lines.next()) {
			this.ahead.add(line);
			if (endsBlock.test(bytesOf(line))) {
				return;
			}
		}
		if (this.lines.passedOver > 0) {
			this.notes.add("Blank lines were passed over, " + this.lines.passedOver + " in all.");
			this.lines.passedOver = 0;
		}
	}

	/** A mark that the user names needs no evidence, and each number is held to it. */
	private void weighAhead() {
		if (this.options.decimalMark() == null) {
			this.evidence.weigh(this.ahead.stream().filter(this::fitsHeader).toList());
		}
	}

	private boolean fitsHeader(CsvLine line) {
		int width = this.layout.names().size();
		return line.size() >= width && line.size() <= this.widest && (line.size() == width || line.filled() <= width);
	}

	/** Tells whether a line's text is also how its row is written with that separator. */
	boolean isWrittenAsIs(CsvLine line, char separator) {
		return line.isPlain() && separator == this.separator && line.size() == this.layout.names().size();
	}

	/** Counts the cells too, since a row's values become objects as it is scored. */
	private static long bytesOf(CsvLine line) {
		return line.text().length() + line.size() * TableRow.bytesOf(0);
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

}
