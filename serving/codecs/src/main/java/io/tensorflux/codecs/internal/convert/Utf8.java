package io.tensorflux.codecs.internal.convert;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.IntStream;

import com.google.protobuf.UnsafeByteOperations;

import io.tensorflux.DType;
import io.tensorflux.Tensor;

/** Tells the strings of a tensor that are text from those that are other bytes. */
public final class Utf8 {

	private Utf8() {
	}

	public static boolean isValid(byte[] string) {
		return UnsafeByteOperations.unsafeWrap(string).isValidUtf8();
	}

	/** Tells whether it holds a string that is not UTF-8. */
	public static boolean hasBinaryStrings(Tensor tensor) {
		if (tensor.isRagged()) {
			return IntStream.range(0, tensor.dim(0)).anyMatch(row -> hasBinaryStrings(tensor.row(row)));
		}
		return tensor.type() == DType.STRING && !Arrays.stream(tensor.toByteStrings()).allMatch(Utf8::isValid);
	}

	/** Returns bytes as text if they are UTF-8, and otherwise as they are. */
	public static Object textIfPossible(byte[] bytes) {
		return isValid(bytes) ? new String(bytes, StandardCharsets.UTF_8) : bytes;
	}

}
