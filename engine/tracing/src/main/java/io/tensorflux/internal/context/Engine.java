package io.tensorflux.internal.context;

import java.util.List;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.TensorSpec;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.call.CallListeners;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.function.Definition;
import io.tensorflux.internal.function.FunctionRegistry;
import io.tensorflux.internal.function.PlainParameter;
import io.tensorflux.internal.state.Variables;
import io.tensorflux.spi.ManagedContext;

/**
 * The part of a context that needs TensorFlow's native library.
 *
 * @param runtime the eager context
 * @param functions the traced functions
 * @param variables the variables
 * @param recordReader reads a TFRecord file
 */
record Engine(NativeRuntime runtime, FunctionRegistry functions, Variables variables, TracedFunction recordReader) {

	static Engine start(ManagedContext owner, CallListeners listeners, boolean runEagerly, int maxTraces) {
		NativeRuntime runtime = new NativeRuntime(owner.config(), owner.sessionOptions(), owner);
		try {
			Configs.requiredDevices(owner.deviceOptions()).forEach(runtime::requireDevice);
		}
		catch (ConfigurationException absent) {
			runtime.close();
			throw absent;
		}
		String device = owner.deviceOptions().defaultDevice().map(runtime::requireDevice).orElse("");
		FunctionRegistry functions = new FunctionRegistry(runtime, listeners, device, runEagerly, maxTraces);
		return new Engine(runtime, functions, new Variables(runtime, device),
				functions.unlisted(new Definition("tfRecords", List.of(TensorSpec.of("file", DType.STRING)),
						List.of(new PlainParameter("compression", String.class)), "", false,
						(tf, in) -> DatasetOperand.tfRecords(tf, in.get(0), in.value("compression", String.class)))));
	}

}
