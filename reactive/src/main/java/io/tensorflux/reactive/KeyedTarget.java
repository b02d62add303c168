package io.tensorflux.reactive;

import java.util.List;
import java.util.function.Function;

import io.tensorflux.GraphFunction;
import io.tensorflux.UnknownNameException;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invocation;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.VersionedModel;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.SavedSignature;

/**
 * What one keyed stream calls: the form of a function that takes its variables as
 * arguments, in one version after another. A split or a canary would draw a version for
 * each batch, and every change of version costs the keys their states.
 */
final class KeyedTarget {

	final Invoker invoker;

	private final GraphFunction function;

	private final CallTarget target;

	private long version = -1;

	KeyedTarget(GraphFunction function) {
		this.function = function;
		this.target = CallTarget.of(function);
		this.invoker = this.target.invoker();
	}

	/** It may block to edit a version's graph, the first time that it meets that. */
	Invocation prepare(CallOptions options, Function<ServedFunction, List<CallInput>> decoder) {
		Function<LeasedVersion, List<CallInput>> decode = leased -> decoder.apply(leased.function());
		if (!(this.target.model() instanceof VersionedModel model)) {
			return this.invoker.prepare(
					(this.function instanceof SavedSignature) ? CallTarget.of(separate(this.function)) : this.target,
					options, decode);
		}
		VersionSelector selector = this.target.selector();
		if (selector.equals(VersionSelector.DEFAULT)) {
			this.version = model.steadyVersion(this.version);
			selector = new VersionSelector(this.version, "");
		}
		try {
			return this.invoker.prepare(new CallTarget(model, selector, this.target.signature(),
					signature -> separate(this.target.derivation().apply(signature))), options, decode);
		}
		catch (UnknownNameException unknown) {
			if (this.version < 0 || model.steadyVersion(this.version) == this.version) {
				throw unknown;
			}
			// The version was swapped between being chosen and being held.
			return prepare(options, decoder);
		}
	}

	private static GraphFunction separate(GraphFunction function) {
		return (function instanceof SavedSignature saved) ? saved.withVariablesAsArguments() : function;
	}

}
