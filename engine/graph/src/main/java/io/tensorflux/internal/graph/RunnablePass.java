package io.tensorflux.internal.graph;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.KernelDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.support.ModelFaults;
import io.tensorflux.internal.support.Shapes;

/**
 * Checks that this process can run every op that a call may reach, in functions, branches
 * and loops too. TensorFlow finds that out only at the first call, and reports it as if
 * the caller's input were wrong.
 *
 * @param deviceTypes those of this machine, such as CPU
 */
public record RunnablePass(Map<String, GraphBody> library, Set<String> deviceTypes) {

	private static final Set<String> PYTHON_CALLBACKS = Set.of("PyFunc", "PyFuncStateless", "EagerPyFunc");

	/** The versions of {@code XlaCallModule} that TensorFlow 2.18 reads. */
	private static final int OLDEST_XLA_MODULE = 2;

	private static final int NEWEST_XLA_MODULE = 9;

	/** Throws {@link UnsupportedSignatureException} with the op, its place and a fix. */
	public void check(GraphBody main) {
		unfedPlaceholder(main).ifPresent(node -> {
			throw refusal(node, "", "is no input of the signature, so nothing can feed it",
					"List it among the signature's inputs, or give it a value with tf.compat.v1.placeholder_with_default.");
		});
		check(main, "", false, new HashSet<>(), new HashSet<>());
	}

	/** Returns a placeholder that the body needs, and that is not among its inputs. */
	public static Optional<NodeDef> unfedPlaceholder(GraphBody body) {
		return body.nodes()
			.stream()
			.filter(node -> node.getOp().matches("Placeholder(V2)?") && !body.inputs().contains(node.getName()))
			.findFirst();
	}

	/**
	 * Checks a body that the given path of calls leads to. An op that XLA compiles needs
	 * no ordinary kernel.
	 */
	private void check(GraphBody body, String place, boolean inXla, Set<String> checked, Set<String> callers) {
		for (NodeDef node : body.nodes()) {
			if (!this.library.containsKey(node.getOp()) && !body.inputs().contains(node.getName())) {
				checkOp(node, place, inXla);
			}
			for (String name : new Program(body, this.library).callees(node).toList()) {
				if (callers.contains(name)) {
					throw refusal(node, place, "calls the function that it is in",
							"Export it with a loop in place of the recursion.");
				}
				GraphBody callee = Objects.requireNonNull(this.library.get(name));
				boolean compiled = inXla || Effects.isCompiled(node.getAttrMap())
						|| Effects.isCompiled(callee.attributes());
				if (checked.add(compiled + name)) {
					callers.add(name);
					check(callee.pruned(), place + node.getName() + "/", compiled, checked, callers);
					callers.remove(name);
				}
			}
		}
	}

	private void checkOp(NodeDef node, String place, boolean inXla) {
		if (PYTHON_CALLBACKS.contains(node.getOp())) {
			throw refusal(node, place, "calls back into Python, whose code is not in the model",
					"Write that step with TensorFlow ops in place of tf.py_function or tf.numpy_function, and export again.");
		}
		if (OpCatalog.find(node.getOp()) == null) {
			throw refusal(node, place, "is unknown here: Op type not registered: " + node.getOp(),
					"Add the library that defines the op to tensorflux.session.op-libraries, or export the model without it.");
		}
		if (node.getOp().equals("XlaCallModule")) {
			checkXlaModule(node, place);
		}
		else if (!inXla && !node.getOp().startsWith("Xla")) {
			checkKernel(node, place);
		}
	}

	private void checkKernel(NodeDef node, String place) {
		List<KernelDef> here = OpCatalog.REGISTRY.kernels(node.getOp())
			.stream()
			.filter(kernel -> this.deviceTypes.contains(kernel.getDeviceType())
					|| kernel.getDeviceType().equals("DEFAULT"))
			.toList();
		if (here.isEmpty()) {
			String fix = node.getOp().startsWith("Cudnn")
					? "Export it on a machine without a GPU, or build its recurrent layers with use_cudnn=False."
					: "Export it for a CPU, without ops that only a GPU or TPU can run.";
			throw refusal(node, place, "has no kernel for " + String.join(" or ", new TreeSet<>(this.deviceTypes)),
					fix);
		}
		if (here.stream()
			.noneMatch(kernel -> kernel.getConstraintList().stream().allMatch(limit -> allows(limit, node)))) {
			Map<String, AttrValue> attributes = OpCatalog.withDefaults(OpCatalog.definition(node.getOp()),
					node.getAttrMap());
			Stream<DataType> types = attributes.values().stream().filter(AttrValue::hasType).map(AttrValue::getType);
			throw refusal(node, place, "has no kernel for the types " + types.map(Shapes::text).distinct().toList(),
					"Cast its inputs to a common type such as float32, and export again.");
		}
	}

	private static boolean allows(KernelDef.AttrConstraint constraint, NodeDef node) {
		AttrValue value = Attrs.get(node, constraint.getName());
		List<DataType> allowed = constraint.getAllowedValues().getList().getTypeList();
		return allowed.isEmpty()
				|| allowed.containsAll(value.hasType() ? List.of(value.getType()) : value.getList().getTypeList());
	}

	private void checkXlaModule(NodeDef node, String place) {
		long version = Attrs.get(node, "version").getI();
		if (version < OLDEST_XLA_MODULE || version > NEWEST_XLA_MODULE) {
			throw refusal(node, place, "has version %s, and this TensorFlow reads %s to %s".formatted(version,
					OLDEST_XLA_MODULE, NEWEST_XLA_MODULE), ModelFaults.NEWER_JAX_FIX);
		}
		List<String> platforms = Attrs.texts(node, "platforms");
		if (!platforms.isEmpty() && !Attrs.texts(node, "disabled_checks").contains("platform") && platforms.stream()
			.noneMatch(platform -> this.deviceTypes.contains(platform.equals("CUDA") ? "GPU" : platform))) {
			throw refusal(node, place, "was compiled for " + platforms + " only",
					"Export it with jax2tf.convert(..., native_serialization_platforms=[\"cpu\"]).");
		}
	}

	private static UnsupportedSignatureException refusal(NodeDef node, String place, String predicate, String fix) {
		return new UnsupportedSignatureException(
				"Its op %s, at %s%s, %s.".formatted(node.getOp(), place, node.getName(), predicate), fix);
	}

}
