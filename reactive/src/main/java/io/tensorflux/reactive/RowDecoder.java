package io.tensorflux.reactive;

import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.Reflection;

/** Turns one row of the outputs into a client method's result. */
final class RowDecoder {

	private final Function<Tensors, Object> decode;

	RowDecoder(Class<?> type, ServedFunction function, Mismatches mismatches) {
		List<TensorSpec> outputs = function.signature().outputs().stream().map(Rows::rowOf).toList();
		if (type == Tensors.class || type == void.class || type == Void.class) {
			this.decode = row -> row;
		}
		else if (type.isRecord()) {
			this.decode = record(type, outputs, function.id().version(), mismatches);
		}
		else {
			List<FieldCodec> lone = mismatches.bind(List.of(new ClientField("result", null, type)), outputs, true,
					false);
			this.decode = row -> lone.get(0).decode(row.get(lone.get(0).row.name()));
		}
	}

	Object decode(Tensors row) {
		return this.decode.apply(row);
	}

	private static Function<Tensors, Object> record(Class<?> type, List<TensorSpec> outputs, long version,
			Mismatches mismatches) {
		List<Function<Tensors, Object>> parts = new ArrayList<>();
		for (RecordComponent component : type.getRecordComponents()) {
			if (component.isAnnotationPresent(TfVersion.class)
					&& (component.getType() == long.class || component.getType() == Long.class)) {
				parts.add(row -> version);
			}
			else {
				mismatches.bind(List.of(ClientField.of(component)), outputs, false, false)
					.forEach(codec -> parts.add(row -> codec.decode(row.get(codec.row.name()))));
			}
		}
		Class<?>[] types = Arrays.stream(type.getRecordComponents())
			.map(RecordComponent::getType)
			.toArray(Class<?>[]::new);
		Constructor<?> constructor = Arrays.stream(type.getDeclaredConstructors())
			.filter(candidate -> Arrays.equals(candidate.getParameterTypes(), types))
			.findFirst()
			.orElseThrow();
		constructor.setAccessible(true);
		return row -> {
			Object[] values = new Object[parts.size()];
			Arrays.setAll(values, i -> parts.get(i).apply(row));
			return Objects.requireNonNull(Reflection.call(type.getName(), () -> constructor.newInstance(values)));
		};
	}

}
