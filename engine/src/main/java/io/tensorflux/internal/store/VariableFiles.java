package io.tensorflux.internal.store;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

import org.tensorflow.proto.AttrValue;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfVariable;
import io.tensorflux.internal.capi.CheckpointIndex;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.ExecutionPolicy.GraphKind;
import io.tensorflux.internal.capi.Handle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.state.DefaultVariable;

/** Writes and reads variables as a TensorFlow tensor bundle, keyed by their names. */
public final class VariableFiles {

	private VariableFiles() {
	}

	/**
	 * TensorFlow treats a bundle's path as a pattern when it reads it, so it could write
	 * files that it cannot find again.
	 */
	public static Path checkedFolder(Path folder) {
		Path absolute = folder.toAbsolutePath().normalize();
		if (absolute.toString().matches(".*[*?\\[].*")) {
			throw new InvalidInputException(
					"The folder " + absolute + " has *, ? or [ in its path, which TensorFlow reads as a pattern.",
					"Use a path without them.");
		}
		return absolute;
	}

	/** Writes the values as they are at one moment between calls. */
	public static void save(Path prefix, List<DefaultVariable<?>> variables) {
		NativeRuntime runtime = variables.get(0).runtime();
		runtime.use(() -> variables.get(0)
			.owner()
			.withSnapshot(variables,
					values -> new EagerCall(runtime, "SaveV2", "/device:CPU:0", types(variables), 0, GraphKind.STRAIGHT)
						.call(keys(prefix, variables), values, runtime.deadline())));
	}

	/**
	 * Reads every value before it changes any. With {@code exact}, the bundle may hold
	 * nothing else.
	 */
	public static void restore(Path prefix, List<DefaultVariable<?>> variables, boolean exact) {
		NativeRuntime runtime = variables.get(0).runtime();
		runtime.use(() -> {
			List<Handle> held = new ArrayList<>();
			try {
				checkFit(prefix, variables, exact);
				keys(prefix, variables).forEach(key -> held.add(Handle.of(runtime, key)));
				List<Handle> values = new EagerCall(runtime, "RestoreV2", "/device:CPU:0", types(variables),
						variables.size(), GraphKind.STRAIGHT)
					.run(held, runtime.deadline());
				held.addAll(values);
				variables.get(0).owner().assignAll(variables, values);
				return null;
			}
			finally {
				held.forEach(Handle::close);
			}
		});
	}

	static Map<String, AttrValue> types(List<DefaultVariable<?>> variables) {
		return Attrs.map("dtypes", variables.stream().map(variable -> variable.type().dataType()).toList());
	}

	private static void checkFit(Path prefix, List<DefaultVariable<?>> variables, boolean exact) {
		Map<String, TensorSpec> stored = CheckpointIndex.read(prefix)
			.stream()
			.collect(Collectors.toMap(TensorSpec::name, spec -> spec, (a, b) -> a, TreeMap::new));
		List<String> problems = new ArrayList<>();
		for (DefaultVariable<?> variable : variables) {
			TensorSpec wanted = new TensorSpec(variable.name(), variable.type(), variable.shape());
			TensorSpec found = stored.remove(variable.name());
			if (!wanted.equals(found)) {
				problems.add("the variable " + wanted + ((found == null) ? " is not in it" : " is stored as " + found));
			}
		}
		stored.values()
			.stream()
			.filter(extra -> exact)
			.forEach(extra -> problems.add("it holds " + extra + ", which is no variable here"));
		if (!problems.isEmpty()) {
			throw new InvalidInputException(
					"The checkpoint " + prefix + " does not fit: " + String.join("; ", problems)
							+ ". Nothing was changed.",
					"Create the same variables and optimiser before restoring, or name the variables to restore.");
		}
	}

	private static List<Tensor> keys(Path prefix, List<DefaultVariable<?>> variables) {
		return List.of(Tensor.scalar(prefix.toString()),
				Tensor.of(variables.stream().map(TfVariable::name).toArray(String[]::new)),
				Tensor.zeros(DType.STRING, variables.size()));
	}

}
