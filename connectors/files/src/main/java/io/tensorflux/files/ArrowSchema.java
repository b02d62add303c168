package io.tensorflux.files;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import com.google.flatbuffers.FlatBufferBuilder;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.FloatingPoint;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.KeyValue;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.MetadataVersion;
import org.apache.arrow.flatbuf.Precision;
import org.apache.arrow.flatbuf.Schema;
import org.apache.parquet.schema.Type;

import static org.apache.arrow.flatbuf.Type.Binary;
import static org.apache.arrow.flatbuf.Type.Bool;
import static org.apache.arrow.flatbuf.Type.Utf8;

/**
 * The schema that Arrow stores in a Parquet file for the types that Parquet lacks, such
 * as time zones, durations and categories. Arrow ignores one that lacks a column.
 */
final class ArrowSchema {

	/** A message starts with a marker and its length. */
	private static final int PREFIX = 8;

	/** The columns that are categories. */
	final Set<String> categorical = new HashSet<>();

	private final byte[] stored;

	/** Where each column's description starts in the stored bytes. */
	private final Map<String, Integer> places = new HashMap<>();

	ArrowSchema(String base64) {
		this.stored = Base64.getDecoder().decode(base64);
		ByteBuffer bytes = ByteBuffer.wrap(this.stored).order(ByteOrder.LITTLE_ENDIAN).position(PREFIX);
		Fields fields = new Fields();
		Message.getRootAsMessage(bytes).header(fields);
		for (int column = 0; column < fields.count(); column++) {
			Field field = new Field().__assign(fields.place(column), bytes);
			this.places.put(field.name(), fields.place(column));
			if (field.dictionary() != null) {
				this.categorical.add(field.name());
			}
		}
	}

	/**
	 * Returns the schema of those columns. It holds the stored bytes whole and points
	 * into them, so that any type survives, also one that Arrow has yet to define.
	 */
	String describe(List<Type> columns, Map<String, String> metadata) {
		FlatBufferBuilder out = new FlatBufferBuilder();
		out.prep(Long.BYTES, this.stored.length);
		int storedAt = out.createByteVector(this.stored) - Integer.BYTES;
		int[] fields = columns.stream().mapToInt(column -> {
			Integer place = this.places.get(column.getName());
			return (place != null) ? storedAt - place : field(out, column);
		}).toArray();
		int[] pairs = metadata.entrySet()
			.stream()
			.mapToInt(pair -> KeyValue.createKeyValue(out, out.createString(pair.getKey()),
					out.createString(pair.getValue())))
			.toArray();
		int schema = Schema.createSchema(out, Endianness.Little, Schema.createFieldsVector(out, fields),
				Schema.createCustomMetadataVector(out, pairs), 0);
		out.finish(Message.createMessage(out, MetadataVersion.V5, MessageHeader.Schema, schema, 0, 0));
		byte[] message = out.sizedByteArray();
		ByteBuffer framed = ByteBuffer.allocate(PREFIX + message.length).order(ByteOrder.LITTLE_ENDIAN);
		return Base64.getEncoder().encodeToString(framed.putInt(-1).putInt(message.length).put(message).array());
	}

	/** Describes a column of one of the types that answers have. */
	private static int field(FlatBufferBuilder out, Type column) {
		int[] children = column.isPrimitive() ? new int[0]
				: new int[] { field(out, column.asGroupType().getType(0).asGroupType().getType(0)) };
		boolean annotated = column.getLogicalTypeAnnotation() != null;
		Described type = !column.isPrimitive() ? plain(out, org.apache.arrow.flatbuf.Type.List)
				: switch (column.asPrimitiveType().getPrimitiveTypeName()) {
					case BOOLEAN -> plain(out, Bool);
					case INT32 -> integer(out, Integer.SIZE, true);
					case INT64 -> integer(out, Long.SIZE, !annotated);
					case FLOAT -> floating(out, Precision.SINGLE);
					case DOUBLE -> floating(out, Precision.DOUBLE);
					default -> plain(out, annotated ? Utf8 : Binary);
				};
		return Field.createField(out, out.createString(column.getName()), true, type.kind, type.offset, 0,
				Field.createChildrenVector(out, children), 0);
	}

	private static Described plain(FlatBufferBuilder out, byte kind) {
		out.startTable(0);
		return new Described(kind, out.endTable());
	}

	private static Described integer(FlatBufferBuilder out, int bits, boolean signed) {
		return new Described(org.apache.arrow.flatbuf.Type.Int, Int.createInt(out, bits, signed));
	}

	private static Described floating(FlatBufferBuilder out, short precision) {
		return new Described(org.apache.arrow.flatbuf.Type.FloatingPoint,
				FloatingPoint.createFloatingPoint(out, precision));
	}

	private record Described(byte kind, int offset) {
	}

	/** Reads a schema for where its fields lie, which Arrow's own class does not tell. */
	private static final class Fields extends com.google.flatbuffers.Table {

		private static final int SLOT = 6;

		int count() {
			return __vector_len(__offset(SLOT));
		}

		int place(int column) {
			return __indirect(__vector(__offset(SLOT)) + Integer.BYTES * column);
		}

	}

}
