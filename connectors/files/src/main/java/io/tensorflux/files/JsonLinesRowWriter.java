package io.tensorflux.files;

import java.io.OutputStream;
import java.util.List;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

import io.tensorflux.tables.internal.AnswerColumn;

/** Writes each row as one object, with its own keys and then the answer's. */
final class JsonLinesRowWriter implements RowWriter {

	private final JsonGenerator json;

	private @Nullable RowLayout layout;

	private List<String> keys = List.of();

	JsonLinesRowWriter(OutputStream out) {
		this.json = JsonCells.generator(out);
	}

	@Override
	public void write(SourceRow row, List<Object> answer) {
		if (!row.layout().equals(this.layout)) {
			this.layout = row.layout();
			List<String> passed = WrittenColumns.distinct(row.layout().names());
			List<AnswerColumn> answers = row.layout().table().options.signature().answerColumns(passed);
			this.keys = Stream.concat(passed.stream(), answers.stream().map(AnswerColumn::name)).toList();
		}
		int passed = row.layout().names().size();
		@Nullable Object[] cells = row.layout().table().typedCells(row);
		this.json.writeStartObject();
		for (int column = 0; column < this.keys.size(); column++) {
			JsonCells.write(this.json.writeName(this.keys.get(column)),
					(column < passed) ? cells[column] : answer.get(column - passed));
		}
		this.json.writeEndObject().writeRaw('\n');
	}

	@Override
	public void close() {
		this.json.close();
	}

}
