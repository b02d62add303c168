package io.tensorflux.internal.store;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.capi.CheckpointIndex;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.state.DefaultVariable;

/** Writes and reads variables as a TensorFlow tensor bundle, keyed by their names. */
public final class VariableFiles {

	/** Starts the keys that hold our own notes, such as how far training has come. */
	public static final String NOTE_PREFIX = "_tensorflux/";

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

	/**
	 * Writes the values as they are at one moment between calls, and the notes beside
	 * them. Returns the prefix.
	 */
	public static Path save(Path prefix, List<? extends TraceResource> variables, Map<String, Tensor> notes) {
		NativeRuntime runtime = variables.get(0).runtime();
		List<String> keys = Stream.concat(notes.keySet().stream(), keys(variables).stream()).toList();
		List<DataType> types = Stream
			.concat(notes.values().stream().map(note -> note.type().dataType()), types(variables).stream())
			.toList();
		List<Tensor> arguments = Stream.concat(location(prefix, keys).stream(), notes.values().stream()).toList();
		EagerCall save = new EagerCall(runtime, "SaveV2", EagerCall.CPU, Attrs.map("dtypes", types), 0,
				GraphKind.STRAIGHT);
		runtime.use(() -> TraceResource.withSnapshot(variables,
				values -> save.call(arguments, values, runtime.deadline())));
		return prefix;
	}

	/** Returns a note that was saved under that key, if there is one. */
	public static Optional<Tensor> readNote(NativeRuntime runtime, Path prefix, String key) {
		return runtime.use(() -> Optional.ofNullable(CheckpointIndex.read(prefix).get(key))
			.map(stored -> restoreOp(runtime, prefix, List.of(key),
					List.of(Objects.requireNonNull(stored.type()).dataType())))
			.map(values -> EagerHandle.readAndClose(values).get(0)));
	}

	/** Returns the keys. A name that is repeated gets {@code #2} and so on. */
	static List<String> keys(List<? extends TraceResource> variables) {
		Set<String> keys = new LinkedHashSet<>();
		for (TraceResource variable : variables) {
			String name = variable.definition().getName();
			String key = name;
			for (int count = 2; !keys.add(key); count++) {
				key = name + "#" + count;
			}
		}
		return List.copyOf(keys);
	}

	/**
	 * Reads every value before it changes any. With {@code exact}, the bundle may hold
	 * nothing else.
	 */
	public static void restore(Path prefix, List<DefaultVariable<?>> variables, boolean exact) {
		NativeRuntime runtime = variables.get(0).runtime();
		runtime.use(() -> {
			checkFit(prefix, variables, exact);
			List<EagerHandle> values = restoreOp(runtime, prefix, keys(variables), types(variables));
			try {
				variables.get(0).owner().assignAll(variables, values);
				return null;
			}
			finally {
				values.forEach(EagerHandle::close);
			}
		});
	}

	private static List<EagerHandle> restoreOp(NativeRuntime runtime, Path prefix, List<String> keys,
			List<DataType> types) {
		return EagerCall.once(runtime, "RestoreV2", EagerCall.CPU, Attrs.map("dtypes", types), location(prefix, keys),
				keys.size());
	}

	static List<DataType> types(List<? extends TraceResource> variables) {
		return variables.stream().map(variable -> variable.definition().getAttrOrThrow("dtype").getType()).toList();
	}

	private static void checkFit(Path prefix, List<DefaultVariable<?>> variables, boolean exact) {
		Map<String, TensorSpec> stored = CheckpointIndex.read(prefix);
		List<String> problems = new ArrayList<>();
		Iterator<String> keys = keys(variables).iterator();
		for (DefaultVariable<?> variable : variables) {
			TensorSpec wanted = new TensorSpec(keys.next(), variable.type(), variable.shape());
			TensorSpec found = stored.remove(wanted.name());
			if (!wanted.equals(found)) {
				problems.add("the variable " + wanted + ((found == null) ? " is not in it" : " is stored as " + found));
			}
		}
		stored.values()
			.stream()
			.filter(extra -> exact && !extra.name().startsWith(NOTE_PREFIX))
			.forEach(extra -> problems.add("it holds " + extra + ", which is no variable here"));
		if (!problems.isEmpty()) {
			throw new InvalidInputException(
					"The checkpoint " + prefix + " does not fit: " + String.join("; ", problems)
							+ ". Nothing was changed.",
					"Create the same variables and optimiser before restoring, or name the variables to restore.");
		}
	}

	private static List<Tensor> location(Path prefix, List<String> keys) {
		return List.of(Tensor.scalar(prefix.toString()), Tensor.of(keys.toArray(String[]::new)),
				Tensor.zeros(DType.STRING, keys.size()));
	}

}
