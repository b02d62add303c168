package io.tensorflux.codecs.spi;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;

import com.google.protobuf.UnsafeByteOperations;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

import io.tensorflux.DType;
import io.tensorflux.Tensor;

/** Turns bytes into text, and recognises bytes that are not text. */
public interface Utf8 {

	/**
	 * Decodes a text file: UTF-8 with or without a byte order mark, or UTF-16 with one.
	 * Other bytes make the reader throw, and are never replaced.
	 */
	static Reader reader(InputStream file) throws IOException {
		BOMInputStream in = BOMInputStream.builder()
			.setInputStream(file)
			.setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
			.get();
		return new InputStreamReader(in,
				Charset.forName(Objects.requireNonNullElse(in.getBOMCharsetName(), "UTF-8")).newDecoder());
	}

	static boolean isValid(byte[] string) {
		return UnsafeByteOperations.unsafeWrap(string).isValidUtf8();
	}

	/** Tells whether the tensor holds a string that is not UTF-8. */
	static boolean hasBinaryStrings(Tensor tensor) {
		if (tensor.isRagged()) {
			return IntStream.range(0, tensor.dim(0)).anyMatch(row -> hasBinaryStrings(tensor.row(row)));
		}
		return tensor.type() == DType.STRING && !Arrays.stream(tensor.toByteStrings()).allMatch(Utf8::isValid);
	}

	/** Returns bytes as text if they are UTF-8, and otherwise as they are. */
	static Object textIfPossible(byte[] bytes) {
		return isValid(bytes) ? new String(bytes, StandardCharsets.UTF_8) : bytes;
	}

}
