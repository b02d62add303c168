package io.tensorflux.internal.trace;

import java.lang.reflect.Proxy;
import java.util.List;

import org.tensorflow.ndarray.NdArray;
import org.tensorflow.types.TBfloat16;
import org.tensorflow.types.TBool;
import org.tensorflow.types.TFloat16;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.TString;
import org.tensorflow.types.TUint8;
import org.tensorflow.types.family.TType;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TraceException;
import io.tensorflux.internal.call.SourceLines;

/**
 * Shows a {@link Tensor} as one of TF Java's, backed by the heap: a native one would kill
 * the JVM when read after its scope.
 */
final class TfJavaTensors {

	private static final List<Class<? extends TType>> TYPES = List.of(TFloat32.class, TFloat64.class, TFloat16.class,
			TBfloat16.class, TInt32.class, TInt64.class, TUint8.class, TBool.class, TString.class);

	private TfJavaTensors() {
	}

	static TType view(Tensor value) {
		Class<? extends TType> type = TYPES.stream()
			.filter(candidate -> DType.find(candidate).orElseThrow() == value.type())
			.findFirst()
			.orElseThrow(() -> unsupported("hold " + value.type()));
		NdArray<?> array = value.toNdArray(NdArray.class);
		return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] { type },
				(proxy, method, arguments) -> switch (method.getName()) {
					case "dataType" -> value.type().dataType();
					case "type" -> type;
					case "numBytes" -> value.byteSize();
					case "isSparse" -> false;
					case "close" -> null;
					case "toString" -> value.toString();
					case "asRawTensor", "asBytes", "using" -> throw unsupported("offer " + method.getName() + "()");
					default -> Reflection.call(method.getName(), () -> method.invoke(array, arguments));
				}));
	}

	private static TraceException unsupported(String what) {
		return SourceLines.mistake("The result of asTensor() at {line} cannot " + what + ".",
				"Use TfOperands.value(operand).");
	}

}
