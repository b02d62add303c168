package io.tensorflux.test;

import java.util.ArrayList;
import java.util.List;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.test.context.SpringBootTestContextBootstrapper;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/**
 * Reads the properties of {@link TfTest}, and keeps other components out. Spring Boot's
 * own helpers for both are in different packages in versions 3 and 4.
 */
final class TfTestBootstrapper extends SpringBootTestContextBootstrapper {

	@Override
	protected String @Nullable [] getProperties(Class<?> testClass) {
		TfTest annotation = TestContextAnnotationUtils.findMergedAnnotation(testClass, TfTest.class);
		return (annotation != null) ? annotation.properties() : null;
	}

	@Override
	protected List<ContextCustomizerFactory> getContextCustomizerFactories() {
		List<ContextCustomizerFactory> factories = new ArrayList<>(super.getContextCustomizerFactories());
		factories.add((testClass, attributes) -> new OnlyFunctions());
		return factories;
	}

	/** A record, so that test classes with equal settings share one context. */
	private record OnlyFunctions() implements ContextCustomizer {

		@Override
		public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
			context.getBeanFactory().registerSingleton(TfTypeExcludeFilter.class.getName(), new TfTypeExcludeFilter());
		}

	}

}
