package io.tensorflux.files;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;

import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.Float16LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UUIDLogicalTypeAnnotation;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.codecs.spi.Utf8;

/** Turns Parquet's stored values into the Java values that they stand for. */
final class ParquetValues {

	private static final long JULIAN_DAY_OF_1970 = 2_440_588;

	private ParquetValues() {
	}

	static @Nullable Object field(Group group, int field) {
		int count = group.getFieldRepetitionCount(field);
		if (group.getType().getType(field).isRepetition(Type.Repetition.REPEATED)) {
			return IntStream.range(0, count).mapToObj(index -> value(group, field, index)).toList();
		}
		return (count == 0) ? null : value(group, field, 0);
	}

	private static Object value(Group group, int field, int index) {
		Type type = group.getType().getType(field);
		if (!type.isPrimitive()) {
			return nested(group.getGroup(field, index));
		}
		LogicalTypeAnnotation logical = type.getLogicalTypeAnnotation();
		boolean unsigned = logical instanceof IntLogicalTypeAnnotation integer && !integer.isSigned();
		return switch (type.asPrimitiveType().getPrimitiveTypeName()) {
			case BOOLEAN -> group.getBoolean(field, index);
			case FLOAT -> group.getFloat(field, index);
			case DOUBLE -> group.getDouble(field, index);
			case INT32 -> whole(
					unsigned ? Integer.toUnsignedLong(group.getInteger(field, index)) : group.getInteger(field, index),
					logical);
			case INT64 -> unsigned ? new BigDecimal(Long.toUnsignedString(group.getLong(field, index)))
					: whole(group.getLong(field, index), logical);
			case INT96 -> {
				NanoTime time = NanoTime.fromBinary(group.getInt96(field, index));
				yield Instant.EPOCH.plus(time.getJulianDay() - JULIAN_DAY_OF_1970, ChronoUnit.DAYS)
					.plusNanos(time.getTimeOfDayNanos());
			}
			case BINARY, FIXED_LEN_BYTE_ARRAY -> binary(group.getBinary(field, index).getBytes(), logical);
		};
	}

	private static Object nested(Group group) {
		GroupType type = group.getType();
		LogicalTypeAnnotation logical = type.getLogicalTypeAnnotation();
		int count = group.getFieldRepetitionCount(0);
		if (logical instanceof ListLogicalTypeAnnotation) {
			// Older writers repeat the element itself, and newer ones a wrapper of it.
			Type repeated = type.getType(0);
			boolean wrapped = !repeated.isPrimitive() && repeated.asGroupType().getFieldCount() == 1
					&& !repeated.getName().equals("array") && !repeated.getName().equals(type.getName() + "_tuple");
			List<@Nullable Object> list = new ArrayList<>(count);
			for (int index = 0; index < count; index++) {
				list.add(wrapped ? field(group.getGroup(0, index), 0) : value(group, 0, index));
			}
			return list;
		}
		Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
		if (logical instanceof MapLogicalTypeAnnotation) {
			IntStream.range(0, count)
				.mapToObj(index -> group.getGroup(0, index))
				.forEach(entry -> map.put(field(entry, 0),
						(entry.getType().getFieldCount() > 1) ? field(entry, 1) : null));
		}
		else {
			IntStream.range(0, type.getFieldCount())
				.forEach(field -> map.put(type.getFieldName(field), field(group, field)));
		}
		return map;
	}

	private static Object whole(long value, @Nullable LogicalTypeAnnotation logical) {
		if (logical instanceof DecimalLogicalTypeAnnotation decimal) {
			return BigDecimal.valueOf(value, decimal.getScale());
		}
		if (logical instanceof TimestampLogicalTypeAnnotation timestamp) {
			Instant instant = Instant.EPOCH.plus(value, ChronoUnit.valueOf(timestamp.getUnit().name()));
			return timestamp.isAdjustedToUTC() ? instant : LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
		}
		if (logical instanceof TimeLogicalTypeAnnotation time) {
			return LocalTime.MIDNIGHT.plus(value, ChronoUnit.valueOf(time.getUnit().name()));
		}
		return (logical instanceof DateLogicalTypeAnnotation) ? LocalDate.ofEpochDay(value) : (Object) value;
	}

	private static Object binary(byte[] bytes, @Nullable LogicalTypeAnnotation logical) {
		if (logical instanceof DecimalLogicalTypeAnnotation decimal) {
			return new BigDecimal(new BigInteger(bytes), decimal.getScale());
		}
		if (logical instanceof UUIDLogicalTypeAnnotation) {
			return new UUID(ByteBuffer.wrap(bytes).getLong(), ByteBuffer.wrap(bytes).getLong(Long.BYTES));
		}
		if (logical instanceof Float16LogicalTypeAnnotation) {
			return Tensor.of(DType.FLOAT16, ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN), 1).toFloatArray()[0];
		}
		return (logical != null) ? Utf8.textIfPossible(bytes) : bytes;
	}

}
