package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.util.ServiceLoader;

import io.tensorflux.FunctionSignature;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.spi.LoadedVersion;

/**
 * Loads ONNX models. It is found as a service, since an application may exclude the
 * module that implements it. A location is an ONNX file, or a folder that holds
 * {@code model.onnx}.
 */
public interface OnnxLoader {

	/** Throws if the module is missing. */
	static OnnxLoader find() {
		return ServiceLoader.load(OnnxLoader.class, OnnxLoader.class.getClassLoader())
			.findFirst()
			.orElseThrow(() -> new TfException(StatusCode.FAILED_PRECONDITION,
					"It is an ONNX model, and the module that runs those is not on the class path.",
					"Depend on io.tensorflux:tensorflux-onnx, and keep META-INF/services if you merge jars."));
	}

	LoadedVersion load(NativeRuntime runtime, String name, long version, Path location);

	/** Reads the model's only signature, without a native library. */
	FunctionSignature readSignature(Path location);

}
