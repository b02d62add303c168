package io.tensorflux.test;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

import org.jspecify.annotations.Nullable;

import org.springframework.boot.context.TypeExcludeFilter;
import org.springframework.boot.test.context.SpringBootTestContextBootstrapper;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

import io.tensorflux.TfFunction;

/**
 * Reads the properties of {@link TfTest}, and keeps other components out. Spring Boot's
 * helpers for this are of no use, as versions 3 and 4 have them in different packages.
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

	/**
	 * Leaves out every component that has no {@link TfFunction} method. All instances are
	 * equal, so that test classes with equal settings share one context.
	 */
	private static final class OnlyFunctions extends TypeExcludeFilter implements ContextCustomizer {

		@Override
		public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
			context.getBeanFactory().registerSingleton(OnlyFunctions.class.getName(), this);
		}

		@Override
		public boolean match(MetadataReader reader, MetadataReaderFactory factory) throws IOException {
			String parent = reader.getClassMetadata().getSuperClassName();
			return !reader.getAnnotationMetadata().hasAnnotatedMethods(TfFunction.class.getName()) && (parent == null
					|| parent.startsWith("java.") || match(factory.getMetadataReader(parent), factory));
		}

		@Override
		public boolean equals(@Nullable Object other) {
			return other instanceof OnlyFunctions;
		}

		@Override
		public int hashCode() {
			return OnlyFunctions.class.hashCode();
		}

	}

}
