package io.tensorflux.binding.internal;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;

/**
 * Converts times: to ISO 8601 text for a string, and else to whole units since the start
 * of 1970 in UTC.
 */
final class TimeConversions {

	private static final List<Kind<?>> KINDS = List.of(
			new Kind<>(Instant.class, Instant::parse, time -> time, time -> time),
			new Kind<>(LocalDate.class, LocalDate::parse, date -> date.atStartOfDay().toInstant(ZoneOffset.UTC),
					TimeConversions::wholeDay),
			new Kind<>(OffsetDateTime.class, OffsetDateTime::parse, OffsetDateTime::toInstant,
					time -> time.atOffset(ZoneOffset.UTC)),
			new Kind<>(Duration.class, Duration::parse, Instant.EPOCH::plus,
					time -> Duration.between(Instant.EPOCH, time)));

	private TimeConversions() {
	}

	/** Returns nothing for a type that is no time. */
	static Optional<Conversion> conversion(Class<?> type, boolean input, @Nullable DType stored,
			@Nullable ChronoUnit unit) {
		return KINDS.stream()
			.filter(kind -> kind.type() == type)
			.findFirst()
			.map(kind -> conversion(kind, input, stored, unit));
	}

	private static <T> Conversion conversion(Kind<T> kind, boolean input, @Nullable DType stored,
			@Nullable ChronoUnit unit) {
		if (unit == null && (stored == null || stored == DType.STRING)) {
			return new Conversion(String.class, input ? Object::toString : text -> kind.parse().apply((String) text));
		}
		if (unit == null || unit.compareTo(ChronoUnit.DAYS) > 0) {
			throw new MisfitException("a time needs a unit of days or less, as in @TfUnit(ChronoUnit.SECONDS)");
		}
		return new Conversion(long.class, input ? time -> count(kind.toInstant().apply(kind.type().cast(time)), unit)
				: count -> kind.fromInstant().apply(Instant.EPOCH.plus((Long) count, unit)));
	}

	private static long count(Instant time, ChronoUnit unit) {
		return unit.between(Instant.EPOCH, time.truncatedTo(unit));
	}

	private static LocalDate wholeDay(Instant time) {
		if (!time.truncatedTo(ChronoUnit.DAYS).equals(time)) {
			throw new InvalidInputException("The time " + time + " is not the start of a day.",
					"Make the field an Instant.");
		}
		return LocalDate.ofInstant(time, ZoneOffset.UTC);
	}

	private record Kind<T>(Class<T> type, Function<String, T> parse, Function<T, Instant> toInstant,
			Function<Instant, T> fromInstant) {
	}

}
