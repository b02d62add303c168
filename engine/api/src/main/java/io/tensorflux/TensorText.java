package io.tensorflux;

import java.util.stream.Collectors;

import com.google.protobuf.ByteString;
import com.google.protobuf.TextFormat;
import com.google.protobuf.UnsafeByteOperations;

/** Prints a tensor's elements on one line of bounded length. */
final class TensorText {

	/** An axis longer than this shows only its ends. */
	private static final int MAX_ENTRIES = 10;

	private static final int EDGE = 3;

	private static final int MAX_STRING_BYTES = 64;

	private static final int MAX_LENGTH = 2000;

	private TensorText() {
	}

	static String elements(Tensor tensor) {
		StringBuilder text = new StringBuilder();
		append(text, tensor, 0, 0);
		return text.toString();
	}

	private static void append(StringBuilder text, Tensor tensor, int axis, int index) {
		if (axis == tensor.rank()) {
			text.append((tensor.type() == DType.STRING) ? quote(tensor.string(index))
					: Elements.text(tensor.type(), tensor.buffer(), index));
			return;
		}
		int length = tensor.dim(axis);
		text.append('[');
		for (int i = 0; i < length; i++) {
			text.append((i > 0) ? ", " : "");
			if (text.length() > MAX_LENGTH) {
				text.append("...");
				break;
			}
			if (i == EDGE && length > MAX_ENTRIES) {
				text.append("..., ");
				i = length - EDGE;
			}
			if (tensor.isRagged()) {
				append(text, tensor.row(i), 0, 0);
			}
			else {
				append(text, tensor, axis + 1, index * length + i);
			}
		}
		text.append(']');
	}

	private static String quote(byte[] bytes) {
		ByteString shown = ByteString.copyFrom(bytes, 0, Math.min(bytes.length, MAX_STRING_BYTES));
		String quoted = UnsafeByteOperations.unsafeWrap(bytes).isValidUtf8()
				? shown.toStringUtf8().codePoints().mapToObj(TensorText::escape).collect(Collectors.joining())
				: TextFormat.escapeBytes(shown);
		return '"' + quoted + ((shown.size() < bytes.length) ? "...\" (" + bytes.length + " bytes)" : "\"");
	}

	private static String escape(int codePoint) {
		String character = Character.toString(codePoint);
		return (Character.isISOControl(codePoint) || codePoint == '"' || codePoint == '\\')
				? TextFormat.escapeBytes(ByteString.copyFromUtf8(character)) : character;
	}

}
