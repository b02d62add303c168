package io.tensorflux.internal.capi;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;
import org.tensorflow.TensorFlow;
import org.tensorflow.proto.KernelDef;
import org.tensorflow.proto.KernelList;
import org.tensorflow.proto.OpDef;

import io.tensorflux.internal.graph.OpRegistry;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_GetRegisteredKernelsForOp;

/** Asks the native library about its ops, and keeps the answers. */
public final class NativeOpRegistry implements OpRegistry {

	/** TensorFlow goes through all of its kernels to list those of one op. */
	private static final Map<String, List<KernelDef>> KERNELS = new ConcurrentHashMap<>();

	private static volatile @Nullable Map<String, OpDef> definitions;

	@Override
	public @Nullable OpDef find(String type) {
		Map<String, OpDef> known = definitions;
		return ((known != null) ? known : refresh()).get(type);
	}

	@Override
	public List<KernelDef> kernels(String type) {
		return KERNELS.computeIfAbsent(type, key -> {
			NativeLibrary.load(false);
			return NativeBytes
				.take(KernelList.parser(), status -> status.check(TF_GetRegisteredKernelsForOp(type, status.pointer)))
				.getKernelList();
		});
	}

	@Override
	public ShapeChecker newShapeChecker() {
		return new ScratchGraph();
	}

	static Map<String, OpDef> refresh() {
		return NativeLibrary.loadAnd(NativeOpRegistry::read);
	}

	private static Map<String, OpDef> read() {
		BoundsKernel.register();
		Map<String, OpDef> known = TensorFlow.registeredOpList()
			.getOpList()
			.stream()
			.collect(Collectors.toUnmodifiableMap(OpDef::getName, op -> op));
		definitions = known;
		KERNELS.clear();
		return known;
	}

}
