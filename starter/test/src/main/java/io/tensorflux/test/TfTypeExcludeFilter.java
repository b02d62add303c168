package io.tensorflux.test;

import java.io.IOException;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.TypeExcludeFilter;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;

import io.tensorflux.TfFunction;

/** Leaves out every component that has no {@link TfFunction} method. */
final class TfTypeExcludeFilter extends TypeExcludeFilter {

	@Override
	public boolean match(MetadataReader reader, MetadataReaderFactory factory) throws IOException {
		String parent = reader.getClassMetadata().getSuperClassName();
		return !reader.getAnnotationMetadata().hasAnnotatedMethods(TfFunction.class.getName())
				&& (parent == null || parent.startsWith("java.") || match(factory.getMetadataReader(parent), factory));
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof TfTypeExcludeFilter;
	}

	@Override
	public int hashCode() {
		return TfTypeExcludeFilter.class.hashCode();
	}

}
