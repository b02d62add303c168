package io.tensorflux.serving.spi;

import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfException;
import io.tensorflux.spi.ManagedFunction;

/**
 * The version that will answer a call, as its decoder sees it. The call goes to the
 * function that the decoder asked for last, or else to the target's.
 */
public final class LeasedVersion {

	private final Invoker invoker;

	private final CallTarget target;

	private final ModelVersion version;

	private @Nullable ServedFunction chosen;

	LeasedVersion(Invoker invoker, CallTarget target, ModelVersion version) {
		this.invoker = invoker;
		this.target = target;
		this.version = version;
	}

	public ModelVersion version() {
		return this.version;
	}

	/** Returns the function that the call goes to. */
	public ServedFunction function() {
		return (this.chosen != null) ? this.chosen : function(this.target.signature);
	}

	/** Sends the call to that signature, for a request that names its own. */
	public ServedFunction function(String signature) {
		GraphFunction function = this.version.function(signature);
		ServedFunction served = this.target.usersFunction;
		if (served == null || !served.isFor(function)) {
			served = this.invoker.served(function);
			if (!(function instanceof ManagedFunction)) {
				this.target.usersFunction = served;
			}
		}
		this.chosen = served;
		return served;
	}

	/**
	 * Returns the function that a request which could not be decoded was probably meant
	 * for.
	 */
	Optional<ServedFunction> probableFunction() {
		try {
			return Optional
				.of((this.chosen != null) ? this.chosen : function(VersionSelector.usualSignature(this.version)));
		}
		catch (TfException none) {
			return Optional.empty();
		}
	}

}
