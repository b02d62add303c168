package io.tensorflux.files;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.tables.internal.AnswerColumn.Kind;

/** Writes Parquet with Snappy. Columns from a Parquet file keep their stored types. */
final class ParquetRowWriter implements RowWriter {

	private final WrittenColumns columns;

	private final @Nullable MessageType stored;

	private final MessageType schema;

	private final ParquetGroups writer;

	ParquetRowWriter(OutputStream out, Table table) throws IOException {
		this.columns = new WrittenColumns(table);
		this.stored = (table instanceof ParquetTable parquet) ? parquet.schema : null;
		List<String> names = WrittenColumns.distinct(this.columns.names);
		List<Type> fields = new ArrayList<>();
		for (int field = 0; field < names.size(); field++) {
			TypedColumn column = this.columns.passed.get(field);
			fields.add((this.stored != null) ? this.stored.getType(field)
					: type(names.get(field), Objects.requireNonNull(column.kind()), column.rank()));
		}
		this.columns.answers.forEach(answer -> fields.add(type(answer.name(), answer.kind(), answer.typedRank())));
		this.schema = new MessageType("row", fields);
		this.writer = new ParquetGroups(out, this.schema,
				(table instanceof ParquetTable parquet) ? parquet.typeNotes : ParquetNotes.NONE);
	}

	@Override
	public void write(SourceRow row, List<Object> answer) throws IOException {
		Group group = new SimpleGroup(this.schema);
		int passed = this.columns.passed.size();
		if (this.stored == null) {
			@Nullable Object[] cells = this.columns.arrange(row, row.layout().table().typedCells(row));
			for (int field = 0; field < passed; field++) {
				if (this.columns.passed.get(field).wouldChange(cells[field])) {
					throw otherType(this.columns.names.get(field));
				}
				add(group, field, cells[field]);
			}
		}
		else if (row.original() instanceof Group original && original.getType().equals(this.stored)) {
			IntStream.range(0, passed).forEach(field -> copy(original, group, field));
		}
		else {
			throw new InvalidInputException("Its columns differ from those of the first file, which the output has.",
					"");
		}
		for (int output = 0; output < answer.size(); output++) {
			add(group, passed + output, this.columns.answers.get(output).typed(answer.get(output)));
		}
		this.writer.write(group);
	}

	@Override
	public void close() throws IOException {
		this.writer.close();
	}

	private static Type type(String name, Kind kind, int rank) {
		if (rank > 0) {
			return Types.optionalList().element(type("element", kind, rank - 1)).named(name);
		}
		return (switch (kind) {
			case BOOLEAN -> Types.optional(PrimitiveTypeName.BOOLEAN);
			case INT -> Types.optional(PrimitiveTypeName.INT32);
			case LONG -> Types.optional(PrimitiveTypeName.INT64);
			case UNSIGNED_LONG ->
				Types.optional(PrimitiveTypeName.INT64).as(LogicalTypeAnnotation.intType(Long.SIZE, false));
			case FLOAT -> Types.optional(PrimitiveTypeName.FLOAT);
			case DOUBLE -> Types.optional(PrimitiveTypeName.DOUBLE);
			case TEXT -> Types.optional(PrimitiveTypeName.BINARY).as(LogicalTypeAnnotation.stringType());
			case BYTES -> Types.optional(PrimitiveTypeName.BINARY);
		}).named(name);
	}

	private static void add(Group group, int field, @Nullable Object cell) {
		if (cell == null) {
			return;
		}
		Type type = group.getType().getType(field);
		if (!type.isPrimitive()) {
			Group list = group.addGroup(field);
			((cell instanceof List<?> parts) ? parts : List.of(cell)).forEach(part -> add(list.addGroup(0), 0, part));
			return;
		}
		PrimitiveTypeName stored = type.asPrimitiveType().getPrimitiveTypeName();
		if (stored == PrimitiveTypeName.BINARY) {
			group.add(field, (cell instanceof byte[] bytes && type.getLogicalTypeAnnotation() == null)
					? Binary.fromConstantByteArray(bytes) : Binary.fromString(JsonCells.text(cell)));
		}
		else if (stored == PrimitiveTypeName.BOOLEAN && cell instanceof Boolean truth) {
			group.add(field, truth.booleanValue());
		}
		else if (stored != PrimitiveTypeName.BOOLEAN && cell instanceof Number number) {
			switch (stored) {
				case INT32 -> group.add(field, number.intValue());
				case INT64 -> group.add(field, number.longValue());
				case FLOAT -> group.add(field, number.floatValue());
				default -> group.add(field, number.doubleValue());
			}
		}
		else {
			throw otherType(type.getName());
		}
	}

	private static InvalidInputException otherType(String column) {
		return new InvalidInputException(
				"Its column '" + column + "' has another type than in the first file, whose types the output has.", "");
	}

	private static void copy(Group from, Group to, int field) {
		Type type = from.getType().getType(field);
		for (int index = 0; index < from.getFieldRepetitionCount(field); index++) {
			if (!type.isPrimitive()) {
				to.add(field, from.getGroup(field, index));
				continue;
			}
			switch (type.asPrimitiveType().getPrimitiveTypeName()) {
				case BOOLEAN -> to.add(field, from.getBoolean(field, index));
				case INT32 -> to.add(field, from.getInteger(field, index));
				case INT64 -> to.add(field, from.getLong(field, index));
				case FLOAT -> to.add(field, from.getFloat(field, index));
				case DOUBLE -> to.add(field, from.getDouble(field, index));
				case INT96 -> to.add(field, from.getInt96(field, index));
				case BINARY, FIXED_LEN_BYTE_ARRAY -> to.add(field, from.getBinary(field, index));
			}
		}
	}

}
