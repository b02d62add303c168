package io.tensorflux.internal.capi;

import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

import org.tensorflow.internal.c_api.TF_Status;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteStatus;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_GetCode;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_Message;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewStatus;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_OK;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_SetStatus;

/** A reusable {@code TF_Status} that turns a failure into a {@link TfException}. */
final class NativeStatus implements AutoCloseable {

	private static final StatusCode[] CODES = StatusCode.values();

	private static final int MAX_MESSAGE = 2000;

	/**
	 * Python's stack frames and TensorFlow's markup for them, which mean nothing here.
	 */
	private static final Pattern NOISE = Pattern
		.compile("\\{\\{function_node [^}]*}} ?| ?\\[\\[\\{\\{function_node [^}]*}}]]");

	final TF_Status pointer = TF_NewStatus();

	void check() {
		int code = TF_GetCode(this.pointer);
		if (code != TF_OK) {
			String text = new String(TF_Message(this.pointer).getStringBytes(), StandardCharsets.UTF_8);
			TF_SetStatus(this.pointer, TF_OK, "");
			text = NOISE.matcher(text).replaceAll("").replaceAll("[\\s\\p{Cntrl}]+", " ").strip();
			if (text.length() > MAX_MESSAGE) {
				// Keep the end of the message too, because it names the op.
				text = text.substring(0, MAX_MESSAGE / 2) + " ... " + text.substring(text.length() - MAX_MESSAGE / 2);
			}
			throw new TfException((code <= CODES.length) ? CODES[code - 1] : StatusCode.UNKNOWN, text, "");
		}
	}

	<T> T check(T result) {
		check();
		return result;
	}

	@Override
	public void close() {
		TF_DeleteStatus(this.pointer);
	}

}
