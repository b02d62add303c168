package io.tensorflux.autoconfigure;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;

import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;

import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TracedFunction;
import io.tensorflux.spi.method.FunctionMethod;

/**
 * Finds {@link TfFunction} methods before any bean exists and makes a bean for each. Once
 * all beans exist, it traces those that are fully declared.
 */
final class FunctionBeans implements BeanFactoryPostProcessor, SmartInitializingSingleton {

	private final Map<String, Found> functions = new LinkedHashMap<>();

	/** The beans that have functions, by name, as they are before being proxied. */
	private final Map<String, Object> owners = new ConcurrentHashMap<>();

	static Map<Method, TfFunction> annotatedMethods(Class<?> type) {
		Class<?> userClass = ClassUtils.getUserClass(type);
		if (userClass.getName().startsWith("org.springframework.")
				|| !AnnotationUtils.isCandidateClass(userClass, TfFunction.class)) {
			return Map.of();
		}
		return MethodIntrospector.selectMethods(userClass,
				(MethodIntrospector.MetadataLookup<TfFunction>) method -> AnnotatedElementUtils
					.findMergedAnnotation(method, TfFunction.class));
	}

	@Override
	public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
		for (String owner : beans.getBeanDefinitionNames()) {
			Class<?> type = (beans.getBeanDefinition(owner).isAbstract() || ScopedProxyUtils.isScopedTarget(owner))
					? null : beans.getType(owner, false);
			if (type != null) {
				annotatedMethods(type)
					.forEach((method, annotation) -> register(beans, owner, type, method, annotation));
			}
		}
	}

	@Override
	public void afterSingletonsInstantiated() {
		for (Found found : this.functions.values()) {
			found.function().get().signature();
			if (found.exposed() && !found.function().get().isDeclared()) {
				throw found.method()
					.mistake("is exposed, but clients cannot know what it takes.",
							"Give each operand a type and a shape with @TfInput, and take no plain parameter.");
			}
		}
	}

	List<TracedFunction> matching(Predicate<Found> wanted) {
		return this.functions.values().stream().filter(wanted).map(found -> found.function().get()).toList();
	}

	void constructed(String owner, Object bean) {
		if (this.functions.values().stream().anyMatch(found -> found.owner().equals(owner))) {
			this.owners.putIfAbsent(owner, bean);
		}
	}

	/** Returns what was registered for a method of a bean. */
	Found find(Method method, TfFunction annotation) {
		FunctionMethod declared = FunctionMethod.of(method, annotation);
		Found found = this.functions.get(declared.name());
		if (found == null) {
			throw declared.mistake("was not found at start-up, because the declared type of its bean does not show it.",
					"Make the @Bean method return " + method.getDeclaringClass().getSimpleName() + ".");
		}
		return found;
	}

	private void register(ConfigurableListableBeanFactory beans, String owner, Class<?> type, Method method,
			TfFunction annotation) {
		FunctionMethod declared = FunctionMethod.of(method, annotation);
		int modifiers = method.getModifiers();
		if (Modifier.isPrivate(modifiers) || Modifier.isStatic(modifiers) || Modifier.isFinal(modifiers)
				|| Modifier.isFinal(type.getModifiers())) {
			throw declared.mistake("cannot be proxied, so calls to it could not run its compiled trace.", KotlinDetector
				.isKotlinType(type)
						? "Kotlin makes classes and methods final. Declare both as open, or apply the kotlin-spring plugin and annotate the class with @Component."
						: "Remove private, static or final from the method, and final from its class, which cannot be a record.");
		}
		Found other = this.functions.get(declared.name());
		if (other != null) {
			throw declared.mistake(
					"of bean '%s' is named '%s', and so is %s of bean '%s'.".formatted(owner, declared.name(),
							other.method(), other.owner()),
					"Rename one, with @TfFunction(\"name\") if the method must keep its name.");
		}
		Supplier<Object> target = () -> Objects.requireNonNullElseGet(this.owners.get(owner),
				() -> beans.getBean(owner));
		String beanName = NamedBeans.register(beans, declared.name(), TracedFunction.class,
				() -> declared.register(beans.getBean(TfContext.class), target));
		this.functions.put(declared.name(),
				new Found(owner, declared, annotation.exposed(), () -> beans.getBean(beanName, TracedFunction.class)));
	}

	/** An annotated method, the bean that has it, and the function made from it. */
	record Found(String owner, FunctionMethod method, boolean exposed, Supplier<TracedFunction> function) {
	}

}
