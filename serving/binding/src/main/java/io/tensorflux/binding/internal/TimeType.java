package io.tensorflux.binding.internal;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;

/**
 * A Java type for times. It is converted to ISO 8601 text for a string, and else to whole
 * units since the start of 1970 in UTC.
 */
record TimeType<T>(Class<T> type, Function<String, T> parse, Function<T, Instant> toInstant,
		Function<Instant, T> fromInstant) {

	static final List<TimeType<?>> ALL = List.of(
			new TimeType<>(Instant.class, Instant::parse, time -> time, time -> time),
			new TimeType<>(LocalDate.class, LocalDate::parse, date -> date.atStartOfDay().toInstant(ZoneOffset.UTC),
					TimeType::wholeDay),
			new TimeType<>(OffsetDateTime.class, OffsetDateTime::parse, OffsetDateTime::toInstant,
					time -> time.atOffset(ZoneOffset.UTC)),
			new TimeType<>(Duration.class, Duration::parse, Instant.EPOCH::plus,
					time -> Duration.between(Instant.EPOCH, time)));

	Conversion conversion(boolean input, @Nullable DType stored, @Nullable ChronoUnit unit) {
		if (unit == null && (stored == null || stored == DType.STRING)) {
			return new Conversion(String.class, input ? Object::toString : text -> this.parse.apply((String) text));
		}
		if (unit == null || unit.compareTo(ChronoUnit.DAYS) > 0) {
			throw new MisfitException("a time needs a unit of days or less, as in @TfUnit(ChronoUnit.SECONDS)");
		}
		return new Conversion(long.class, input
				? time -> unit.between(Instant.EPOCH, this.toInstant.apply(this.type.cast(time)).truncatedTo(unit))
				: count -> this.fromInstant.apply(Instant.EPOCH.plus((Long) count, unit)));
	}

	private static LocalDate wholeDay(Instant time) {
		if (!time.truncatedTo(ChronoUnit.DAYS).equals(time)) {
			throw new InvalidInputException("The time " + time + " is not the start of a day.",
					"Make the field an Instant.");
		}
		return LocalDate.ofInstant(time, ZoneOffset.UTC);
	}

}
