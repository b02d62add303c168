package io.tensorflux.binding.internal;

import java.lang.reflect.Field;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedField;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.AnnotatedMethod;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.introspect.ClassIntrospector;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.binding.spi.DeclaredType;

/**
 * Finds a bean's properties with Jackson. It takes the place of Jackson's own reader of
 * annotations, since what a class says about JSON must not change what a model gets.
 */
final class BeanIntrospector extends NopAnnotationIntrospector {

	private static final long serialVersionUID = 1L;

	/** Kotlin adds a suffix to the accessors of a value class. */
	private static final Pattern ACCESSOR = Pattern.compile("(get|is|set)(\\p{Lu}[^-$]*)(-.*)?");

	private final Class<?> beanClass;

	private BeanIntrospector(Class<?> beanClass) {
		this.beanClass = beanClass;
	}

	static List<BeanPropertyDefinition> properties(DeclaredType type) {
		MapperConfig<?> config = JsonMapper.builder()
			.annotationIntrospector(new BeanIntrospector(type.raw()))
			.disable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
			.build()
			.serializationConfig();
		ClassIntrospector classes = config.classIntrospectorInstance().forOperation(config);
		return classes.introspectForSerialization(type.resolved(), classes.introspectClassAnnotations(type.resolved()))
			.findProperties();
	}

	/** Names a property after its field, which Kotlin may call {@code isOnline}. */
	@Override
	public @Nullable String findImplicitPropertyName(MapperConfig<?> config, AnnotatedMember member) {
		Matcher name = ACCESSOR.matcher(member.getName());
		if (!(member instanceof AnnotatedMethod method) || !name.matches()
				|| name.group(1).equals("set") != (method.getParameterCount() > 0)) {
			return null;
		}
		List<String> fields = FieldUtils.getAllFieldsList(this.beanClass).stream().map(Field::getName).toList();
		String plain = StringUtils.uncapitalize(name.group(2));
		return Stream.of(plain, name.group(2), "is" + name.group(2)).filter(fields::contains).findFirst().orElse(plain);
	}

	/** A public field is a property even if it is transient. */
	@Override
	public @Nullable PropertyName findNameForSerialization(MapperConfig<?> config, Annotated member) {
		return (member instanceof AnnotatedField field && field.isTransient() && field.isPublic())
				? PropertyName.USE_DEFAULT : null;
	}

}
