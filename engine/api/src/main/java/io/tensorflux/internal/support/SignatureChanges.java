package io.tensorflux.internal.support;

import java.util.ArrayList;
import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TensorSpec;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.ManagedFunction;

/** Finds the differences between two forms of a function that would break its callers. */
public final class SignatureChanges {

	private SignatureChanges() {
	}

	public static DeclaredSignature declared(ManagedFunction function) {
		return new DeclaredSignature(function.inputSpecs(), function.signature().outputs());
	}

	/** Describes each, as a clause. There are none if every call keeps its form. */
	public static List<String> between(DeclaredSignature before, DeclaredSignature after) {
		List<String> changes = new ArrayList<>();
		compareInputs(before.inputs(), after.inputs(), changes);
		compareOutputs(before.outputs(), after.outputs(), changes);
		return changes;
	}

	private static void compareInputs(InputSpecs before, InputSpecs after, List<String> changes) {
		for (TensorSpec old : before.specs()) {
			String name = old.name();
			TensorSpec now = find(after.specs(), name);
			if (now == null) {
				changes.add("the input '" + name + "' is gone");
			}
			else if (now.type() != old.type() || !Shapes.covers(now.shape(), old.shape())) {
				changes.add("the input " + old + " has become " + now);
			}
			else if (before.optional().contains(name) && !after.optional().contains(name)) {
				changes.add("the input '" + name + "' has lost its default");
			}
			else if (before.ragged().contains(name) && !after.ragged().contains(name)) {
				changes.add("the input '" + name + "' takes no rows of different lengths any more");
			}
		}
		after.required()
			.stream()
			.filter(input -> find(before.specs(), input.name()) == null)
			.forEach(input -> changes.add("the input '" + input.name() + "' is new and has no default"));
		if (changes.isEmpty() && before.only().isPresent() && after.only().isEmpty()) {
			changes.add("'" + before.only().get().name() + "' no longer takes the values that come without a name");
		}
	}

	/**
	 * A length that only one of the two states may well be the same, so only answers can
	 * tell.
	 */
	private static void compareOutputs(List<TensorSpec> before, List<TensorSpec> after, List<String> changes) {
		for (TensorSpec old : before) {
			TensorSpec now = find(after, old.name());
			if (now == null) {
				changes.add("the output '" + old.name() + "' is gone");
			}
			else if (now.type() != old.type() || !now.shape().isCompatibleWith(old.shape())) {
				changes.add("the output " + old + " has become " + now);
			}
		}
		if (changes.isEmpty() && before.size() == 1 && after.size() > 1) {
			changes.add("'" + before.get(0).name()
					+ "' is no longer the only output, so a reply would name its outputs and single() would fail");
		}
	}

	private static @Nullable TensorSpec find(List<TensorSpec> specs, String name) {
		return specs.stream().filter(spec -> spec.name().equals(name)).findFirst().orElse(null);
	}

}
