package io.tensorflux.internal.graph;

import java.util.ServiceLoader;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.OpDef;

/** Gives the passes this process's {@link OpRegistry}, which is the same for all. */
public final class OpCatalog {

	public static final OpRegistry REGISTRY = ServiceLoader.load(OpRegistry.class, OpRegistry.class.getClassLoader())
		.findFirst()
		.orElseThrow(() -> new IllegalStateException("tensorflux-tensorflow is not on the class path"));

	private OpCatalog() {
	}

	/** Returns an op's definition, or null if the name is a function's or unknown. */
	public static @Nullable OpDef find(String type) {
		return REGISTRY.find(type);
	}

}
