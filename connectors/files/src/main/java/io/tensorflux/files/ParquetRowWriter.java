package io.tensorflux.files;

import java.io.IOException;
import java.io.OutputStream;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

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

	private final MessageType schema;

	private final ParquetGroups writer;

	ParquetRowWriter(OutputStream out, Table table) throws IOException {
		this.columns = new WrittenColumns(table);
		List<String> names = WrittenColumns.distinct(this.columns.names);
		List<Type> fields = new ArrayList<>();
		for (int field = 0; field < names.size(); field++) {
			TypedColumn column = this.columns.passed.get(field);
			fields.add((column.stored() != null) ? column.stored()
					: type(names.get(field), Objects.requireNonNull(column.kind()), column.rank()));
		}
		this.columns.answers.forEach(answer -> fields.add(type(answer.name(), answer.kind(), answer.typedRank())));
		this.schema = new MessageType("row", fields);
		this.writer = new ParquetGroups(out, this.schema, table.typeNotes(this.columns.passed));
	}

	@Override
	public void write(SourceRow row, List<Object> answer) throws IOException {
		Group group = new SimpleGroup(this.schema);
		int passed = this.columns.passed.size();
		Group original = (PartitionTable.inFile(row).original() instanceof Group stored) ? stored : null;
		@Nullable Object[] cells = this.columns.arrange(row, row.layout().table().typedCells(row));
		for (int field = 0; field < passed; field++) {
			TypedColumn column = this.columns.passed.get(field);
			if (column.stored() != null && original != null && original.getType().containsField(column.name())) {
				copy(original, original.getType().getFieldIndex(column.name()), group, field, column);
			}
			else if (column.wouldChange(cells[field])) {
				throw otherType(column.name());
			}
			else {
				add(group, field, cells[field]);
			}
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
		else if (cell instanceof LocalDate day) {
			group.add(field, (int) day.toEpochDay());
		}
		else if (cell instanceof LocalDateTime time) {
			group.add(field, time.toInstant(ZoneOffset.UTC).toEpochMilli());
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

	private static void copy(Group from, int source, Group to, int field, TypedColumn column) {
		Type type = from.getType().getType(source);
		int count = from.getFieldRepetitionCount(source);
		if (!type.equals(column.stored())
				&& (count > 0 || !to.getType().getType(field).isRepetition(Type.Repetition.OPTIONAL))
				&& !TypedColumn.stored(type).optional().equals(column)) {
			throw otherType(column.name());
		}
		for (int index = 0; index < count; index++) {
			if (!type.isPrimitive()) {
				to.add(field, from.getGroup(source, index));
				continue;
			}
			switch (type.asPrimitiveType().getPrimitiveTypeName()) {
				case BOOLEAN -> to.add(field, from.getBoolean(source, index));
				case INT32 -> to.add(field, from.getInteger(source, index));
				case INT64 -> to.add(field, from.getLong(source, index));
				case FLOAT -> to.add(field, from.getFloat(source, index));
				case DOUBLE -> to.add(field, from.getDouble(source, index));
				case INT96 -> to.add(field, from.getInt96(source, index));
				case BINARY, FIXED_LEN_BYTE_ARRAY -> to.add(field, from.getBinary(source, index));
			}
		}
	}

}
