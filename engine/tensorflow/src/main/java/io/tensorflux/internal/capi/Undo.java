package io.tensorflux.internal.capi;

import java.util.function.Supplier;

/** Keeps a step that fails halfway from leaking what it has made. */
public final class Undo {

	private Undo() {
	}

	public static <T> T onFailure(Runnable undo, Supplier<T> step) {
		try {
			return step.get();
		}
		catch (RuntimeException | Error failure) {
			undo.run();
			throw failure;
		}
	}

}
