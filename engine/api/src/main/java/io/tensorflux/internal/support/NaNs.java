package io.tensorflux.internal.support;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

import io.tensorflux.DType;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;

/** Finds NaN in weights where they lie in a model's file. */
public final class NaNs {

	private NaNs() {
	}

	/** Tells whether little-endian values of that type include NaN. */
	public static boolean in(ByteBuffer values, DType type) {
		ByteBuffer packed = values.slice().order(ByteOrder.LITTLE_ENDIAN);
		boolean found = false;
		while (type.isFloating() && !found && packed.remaining() >= type.byteSize()) {
			found = (type == DType.FLOAT32) ? Float.isNaN(packed.getFloat())
					: (type == DType.FLOAT64) ? Double.isNaN(packed.getDouble()) : isHalf(packed.getShort(), type);
		}
		return found;
	}

	/** Tells whether the type is a float of 16 bits, and those bits are its NaN. */
	public static boolean isHalf(int bits, DType type) {
		int magnitude = bits & 0x7fff;
		return (type == DType.FLOAT16 && magnitude > 0x7c00) || (type == DType.BFLOAT16 && magnitude > 0x7f80);
	}

	public static ModelLoadException refusal(String weight, String signature) {
		return new ModelLoadException(StatusCode.FAILED_PRECONDITION,
				"Its weight '%s', which the signature '%s' uses, holds NaN.".formatted(weight, signature),
				"Its training probably diverged. Export it from a checkpoint whose weights are numbers.", null);
	}

}
