package io.tensorflux.reactive;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TensorSpec;

/**
 * A record component or a parameter of a client.
 *
 * @param name its Java name
 * @param exact the name in its {@link TfName}
 * @param type its type
 */
record ClientField(String name, @Nullable String exact, Class<?> type) {

	static ClientField of(AnnotatedElement element, String name, Class<?> type) {
		TfName annotation = element.getAnnotation(TfName.class);
		return new ClientField(name, (annotation != null) ? annotation.value() : null, type);
	}

	static ClientField of(RecordComponent component) {
		return of(component, component.getName(), component.getType());
	}

	/**
	 * Finds its tensor: by the same name, or else by the only one that differs just in
	 * case and punctuation.
	 */
	Optional<TensorSpec> match(List<TensorSpec> specs) {
		List<TensorSpec> similar = specs.stream()
			.filter(spec -> this.exact == null && plain(spec.name()).equals(plain(this.name)))
			.toList();
		return specs.stream()
			.filter(spec -> spec.name().equals(Objects.requireNonNullElse(this.exact, this.name)))
			.findFirst()
			.or(() -> (similar.size() == 1) ? Optional.of(similar.get(0)) : Optional.empty());
	}

	static String plain(String name) {
		return name.replaceAll("[^\\p{L}\\d]", "").toLowerCase(Locale.ROOT);
	}

	@Override
	public String toString() {
		return this.type.getSimpleName() + " " + this.name;
	}
}
