package io.tensorflux.internal.optimize;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

import io.tensorflux.internal.capi.OpCatalog;
import io.tensorflux.internal.graph.Attrs;

/** Which kernels a rewritten graph names. */
enum Kernels {

	/** TensorFlow's own, which exist on every processor. */
	PORTABLE("TensorFlow's own kernels", DataType.DT_FLOAT),

	/**
	 * A graph may name these whether or not TensorFlow's switch for the whole process is
	 * on.
	 */
	ONEDNN("oneDNN's kernels", DataType.DT_FLOAT),

	ONEDNN_BFLOAT16("bfloat16", DataType.DT_BFLOAT16);

	/** The label under which TensorFlow registers most of oneDNN's kernels. */
	private static final String LABEL = "MklNameChangeOp";

	final String description;

	/** The type that products are computed in. */
	final DataType type;

	Kernels(String description, DataType type) {
		this.description = description;
		this.type = type;
	}

	/**
	 * On other processors these kernels are another library's, which has not been tried.
	 */
	static boolean hasOneDnn() {
		return Set.of("amd64", "x86_64").contains(System.getProperty("os.arch"))
				&& !OpCatalog.kernels("_MklNativeFusedConv2D").isEmpty();
	}

	/**
	 * Without these instructions oneDNN imitates bfloat16, which is slower than float32.
	 */
	static boolean hasBfloat16() {
		try (Stream<String> lines = Files.lines(Path.of("/proc/cpuinfo"))) {
			return hasOneDnn() && lines.anyMatch(line -> line.contains("avx512_bf16") || line.contains("amx_bf16"));
		}
		catch (IOException notLinux) {
			return false;
		}
	}

	/**
	 * Adds an op with those of the attributes that it has, and with the label that picks
	 * oneDNN's kernel if it needs one.
	 */
	static String add(WorkingGraph graph, String name, String op, Map<String, AttrValue> attributes, Shape shape,
			String... inputs) {
		Map<String, AttrValue> own = new TreeMap<>(attributes);
		own.keySet()
			.retainAll(Objects.requireNonNull(OpCatalog.find(op))
				.getAttrList()
				.stream()
				.map(OpDef.AttrDef::getName)
				.toList());
		if (op.startsWith("_Mkl")) {
			graph.count(Rewrite.ONEDNN_KERNEL);
			if (OpCatalog.kernels(op).stream().anyMatch(kernel -> kernel.getLabel().equals(LABEL))) {
				own.put("_kernel", Attrs.of(LABEL));
			}
		}
		return graph.add(name, op, own, shape, inputs);
	}

}
