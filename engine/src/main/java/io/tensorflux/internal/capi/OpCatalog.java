package io.tensorflux.internal.capi;

import java.util.Map;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;
import org.tensorflow.TensorFlow;
import org.tensorflow.proto.OpDef;

/** The definitions of the ops that this process knows. */
public final class OpCatalog {

	private static volatile @Nullable Map<String, OpDef> definitions;

	private OpCatalog() {
	}

	/** Returns an op's definition, or null if the name is a function's or unknown. */
	public static @Nullable OpDef find(String type) {
		Map<String, OpDef> known = definitions;
		return ((known != null) ? known : refresh()).get(type);
	}

	static synchronized Map<String, OpDef> refresh() {
		NativeLibrary.load();
		Map<String, OpDef> known = TensorFlow.registeredOpList()
			.getOpList()
			.stream()
			.collect(Collectors.toUnmodifiableMap(OpDef::getName, op -> op));
		definitions = known;
		return known;
	}

}
