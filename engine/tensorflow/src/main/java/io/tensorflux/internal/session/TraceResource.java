package io.tensorflux.internal.session;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.optimize.CapturedState;

/**
 * State that the context owns, such as a variable. A trace receives its handle as a
 * hidden argument.
 */
public interface TraceResource extends CapturedState {

	/**
	 * Returns the handle, creating the state if it does not exist. Unless it is a
	 * {@link ModelPart}, it stays valid as long as the runtime.
	 */
	EagerHandle handle();

	NativeRuntime runtime();

	/**
	 * Returns what a copy is filled with: a value, or the keys and values of a table. The
	 * caller closes them.
	 */
	default List<EagerHandle> contents() {
		throw new InvalidInputException("The " + this + " cannot be copied.", "Use a function without it.");
	}

	/** Returns an executor that keeps calls from changing this state, if calls can. */
	default Optional<Executor> betweenCalls() {
		return Optional.empty();
	}

	/**
	 * Reads the contents of the resources as they are between calls, and frees them after
	 * the work. Reading copies nothing, unless a variable is updated by rows.
	 */
	static <T extends @Nullable Object> T withSnapshot(List<? extends TraceResource> resources,
			Function<List<EagerHandle>, T> work) {
		List<EagerHandle> values = new ArrayList<>();
		try {
			resources.stream()
				.flatMap(resource -> resource.betweenCalls().stream())
				.findFirst()
				.orElse(Runnable::run)
				.execute(() -> resources.forEach(resource -> values.addAll(resource.contents())));
			return work.apply(values);
		}
		finally {
			values.forEach(EagerHandle::close);
		}
	}

}
