package io.tensorflux.internal.capi;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

import com.google.protobuf.InvalidProtocolBufferException;
import org.jspecify.annotations.Nullable;
import org.tensorflow.TensorFlow;
import org.tensorflow.internal.c_api.TF_Buffer;
import org.tensorflow.proto.KernelDef;
import org.tensorflow.proto.KernelList;
import org.tensorflow.proto.OpDef;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteBuffer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_GetRegisteredKernelsForOp;

/** The definitions of the ops that this process knows. */
public final class OpCatalog {

	/** TensorFlow goes through all of its kernels to list those of one op. */
	private static final Map<String, List<KernelDef>> KERNELS = new ConcurrentHashMap<>();

	private static volatile @Nullable Map<String, OpDef> definitions;

	private OpCatalog() {
	}

	/** Returns an op's definition, or null if the name is a function's or unknown. */
	public static @Nullable OpDef find(String type) {
		Map<String, OpDef> known = definitions;
		return ((known != null) ? known : refresh()).get(type);
	}

	/** Returns the kernels that this process has for an op, on any kind of device. */
	public static List<KernelDef> kernels(String type) {
		return KERNELS.computeIfAbsent(type, OpCatalog::listKernels);
	}

	private static List<KernelDef> listKernels(String type) {
		NativeLibrary.load();
		try (Status status = new Status()) {
			TF_Buffer list = status.check(TF_GetRegisteredKernelsForOp(type, status.pointer));
			try {
				return (list.length() > 0) ? KernelList.parseFrom(list.dataAsByteBuffer()).getKernelList() : List.of();
			}
			catch (InvalidProtocolBufferException impossible) {
				throw new IllegalStateException(impossible);
			}
			finally {
				TF_DeleteBuffer(list);
			}
		}
	}

	static synchronized Map<String, OpDef> refresh() {
		NativeLibrary.load();
		Map<String, OpDef> known = TensorFlow.registeredOpList()
			.getOpList()
			.stream()
			.collect(Collectors.toUnmodifiableMap(OpDef::getName, op -> op));
		definitions = known;
		KERNELS.clear();
		return known;
	}

}
