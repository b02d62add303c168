package io.tensorflux.files;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UnknownLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

import io.tensorflux.tables.internal.AnswerColumn.Kind;

/**
 * A column, for a format that must know its type before the first row.
 *
 * @param kind what its values are, or null while only nulls have been seen
 * @param rank how deep its lists are
 * @param fitsDouble false if it has an integer that a double would round
 * @param stored its type in Parquet, which counts before its kind
 */
record TypedColumn(String name, @Nullable Kind kind, int rank, boolean fitsDouble, @Nullable Type stored) {

	/** The rank of a column whose cells have no common type, and are written as text. */
	private static final int MIXED = -1;

	private static final long EXACT_IN_A_DOUBLE = 1L << 53;

	private static final Map<Class<?>, Kind> KINDS = Map.of(Boolean.class, Kind.BOOLEAN, Long.class, Kind.LONG,
			Float.class, Kind.FLOAT, Double.class, Kind.DOUBLE, String.class, Kind.TEXT, byte[].class, Kind.BYTES);

	TypedColumn(String name, @Nullable Kind kind, int rank) {
		this(name, kind, rank, true, null);
	}

	/** Arrow gives a column of nothing but nulls a type of its own. */
	static TypedColumn stored(Type type) {
		return new TypedColumn(type.getName(),
				(type.getLogicalTypeAnnotation() instanceof UnknownLogicalTypeAnnotation) ? null : Kind.TEXT, 0, true,
				type);
	}

	static TypedColumn text(String name) {
		return new TypedColumn(name, Kind.TEXT, 0);
	}

	/** Returns the narrowest column that holds that cell. */
	static TypedColumn of(String name, @Nullable Object cell) {
		if (cell instanceof LocalDate) {
			return stored(Types.optional(PrimitiveTypeName.INT32).as(LogicalTypeAnnotation.dateType()).named(name));
		}
		if (cell instanceof LocalDateTime) {
			return stored(Types.optional(PrimitiveTypeName.INT64)
				.as(LogicalTypeAnnotation.timestampType(false, LogicalTypeAnnotation.TimeUnit.MILLIS))
				.named(name));
		}
		if (cell instanceof List<?> list) {
			TypedColumn inner = list.stream()
				.map(part -> of(name, part))
				.reduce(new TypedColumn(name, null, 0), TypedColumn::merge);
			return (inner.rank == MIXED) ? inner
					: new TypedColumn(name, inner.kind, inner.rank + 1, inner.fitsDouble, null);
		}
		Kind kind = (cell != null) ? kindOf(cell) : null;
		return (cell != null && kind == null) ? new TypedColumn(name, Kind.TEXT, MIXED)
				: new TypedColumn(name, kind, 0, !(cell instanceof Number number) || fitsDouble(number), null);
	}

	/**
	 * Returns the narrowest column that holds the cells of both. A lone value among lists
	 * is taken as a list of one, since that is how a {@code tf.Example} holds such a
	 * list.
	 */
	TypedColumn merge(TypedColumn other) {
		if (this.stored != null || other.stored != null) {
			return (this.kind == null) ? other : (other.kind == null || optional().equals(other.optional())) ? this
					: new TypedColumn(this.name, Kind.TEXT, MIXED);
		}
		Set<Kind> kinds = Stream.of(this.kind, other.kind).filter(Objects::nonNull).collect(Collectors.toSet());
		Kind common = (kinds.size() < 2) ? kinds.stream().findAny().orElse(null)
				: Map.of(Set.of(Kind.LONG, Kind.DOUBLE), Kind.DOUBLE, Set.of(Kind.TEXT, Kind.BYTES), Kind.BYTES)
					.get(kinds);
		boolean bothFit = this.fitsDouble && other.fitsDouble;
		boolean mixed = this.rank == MIXED || other.rank == MIXED || (common == null && !kinds.isEmpty())
				|| (common == Kind.DOUBLE && !bothFit);
		return mixed ? new TypedColumn(this.name, Kind.TEXT, MIXED)
				: new TypedColumn(this.name, common, Math.max(this.rank, other.rank), bothFit, null);
	}

	/** Returns the column as it can be stored. */
	TypedColumn settled() {
		return new TypedColumn(this.name, Objects.requireNonNullElse(this.kind, Kind.TEXT), Math.max(0, this.rank),
				true, this.stored);
	}

	/** Returns the column for rows that may lack it. */
	TypedColumn optional() {
		Type type = this.stored;
		if (type == null || !type.isRepetition(Type.Repetition.REQUIRED)) {
			return this;
		}
		LogicalTypeAnnotation meaning = type.getLogicalTypeAnnotation();
		return stored(type.isPrimitive()
				? Types.optional(type.asPrimitiveType().getPrimitiveTypeName())
					.length(type.asPrimitiveType().getTypeLength())
					.as(meaning)
					.named(this.name)
				: Types.optionalGroup()
					.as(meaning)
					.addFields(type.asGroupType().getFields().toArray(Type[]::new))
					.named(this.name));
	}

	/** Tells whether storing the cell here would round or cut one of its numbers. */
	boolean wouldChange(@Nullable Object cell) {
		if (this.stored != null) {
			return (cell == null) ? this.stored.isRepetition(Type.Repetition.REQUIRED)
					: !this.stored.equals(of(this.name, cell).stored);
		}
		if (cell instanceof Temporal) {
			return this.kind != Kind.TEXT;
		}
		if (cell instanceof List<?> list) {
			return list.stream().anyMatch(this::wouldChange);
		}
		return cell instanceof Number number && ((this.kind == Kind.DOUBLE) ? !fitsDouble(number)
				: (this.kind == Kind.LONG || this.kind == Kind.FLOAT) && kindOf(number) != this.kind);
	}

	private static @Nullable Kind kindOf(Object cell) {
		return (cell instanceof JsonNumber number) ? number.kind() : KINDS.get(cell.getClass());
	}

	/** A decimal fraction is taken to mean the nearest double, as everywhere in JSON. */
	private static boolean fitsDouble(Number number) {
		Kind kind = kindOf(number);
		return (kind != Kind.LONG) ? kind != null
				: -EXACT_IN_A_DOUBLE <= number.longValue() && number.longValue() <= EXACT_IN_A_DOUBLE;
	}

}
