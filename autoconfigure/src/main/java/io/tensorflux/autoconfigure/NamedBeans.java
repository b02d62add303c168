package io.tensorflux.autoconfigure;

import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Pattern;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;

/**
 * Registers beans under names that users chose for other things: models and functions.
 */
final class NamedBeans {

	private static final Pattern SEPARATOR = Pattern.compile("[-_. ]+(\\p{L}|\\d)");

	private NamedBeans() {
	}

	/**
	 * Registers a bean under that name, and under its camelCase form so that a
	 * parameter's name can pick it. If the name is taken, only {@code @Qualifier} finds
	 * the new bean.
	 * @return the bean's name
	 */
	static <T> String register(ConfigurableListableBeanFactory beans, String name, Class<T> type,
			Supplier<T> supplier) {
		BeanDefinitionRegistry registry = (BeanDefinitionRegistry) beans;
		RootBeanDefinition definition = new RootBeanDefinition(type, supplier);
		definition.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
		definition.setLazyInit(true);
		// Spring AOT cannot write code for a supplier. Our post-processors run again when
		// the application starts, and register it then.
		definition.setAttribute(BeanRegistrationAotProcessor.IGNORE_REGISTRATION_ATTRIBUTE, true);
		String beanName = (beans.containsBean(name) || name.startsWith(BeanFactory.FACTORY_BEAN_PREFIX))
				? type.getName() + "#" + name : name;
		registry.registerBeanDefinition(beanName, definition);
		String alias = SEPARATOR.matcher(name).replaceAll(found -> found.group(1).toUpperCase(Locale.ROOT));
		if (!beans.containsBean(alias)) {
			registry.registerAlias(beanName, alias);
		}
		return beanName;
	}

}
