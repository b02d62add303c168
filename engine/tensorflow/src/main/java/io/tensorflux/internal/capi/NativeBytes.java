package io.tensorflux.internal.capi;

import java.nio.ByteBuffer;
import java.util.function.BiConsumer;
import java.util.function.Function;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.tensorflow.internal.c_api.TF_Buffer;
import org.tensorflow.internal.c_api.TF_Status;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteBuffer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewBuffer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewBufferFromString;

/**
 * Bytes in native memory, followed by a zero. They come from {@code malloc}, because
 * JavaCPP's own allocations would be freed by any {@code PointerScope} that the calling
 * thread has open.
 */
final class NativeBytes implements AutoCloseable {

	final BytePointer pointer;

	final int length;

	NativeBytes(byte[] bytes) {
		this.length = bytes.length;
		this.pointer = new BytePointer(allocate(bytes.length + 1L)).put(bytes);
	}

	NativeBytes(MessageLite message) {
		this(message.toByteArray());
	}

	/** Allocates zeroed memory, to be freed with {@link Pointer#free}. */
	static Pointer allocate(long bytes) {
		Pointer memory = Pointer.calloc(Math.max(1, bytes), 1);
		if (memory == null) {
			throw outOfMemory(bytes);
		}
		return memory;
	}

	static TfException outOfMemory(long bytes) {
		return new TfException(StatusCode.RESOURCE_EXHAUSTED, "There is no native memory left for " + bytes + " bytes.",
				"Use smaller batches, or give the process more memory beside its heap.");
	}

	/** Copies a message into a buffer, which the caller deletes. */
	static TF_Buffer buffer(MessageLite message) {
		try (NativeBytes bytes = new NativeBytes(message)) {
			return TF_NewBufferFromString(bytes.pointer, bytes.length);
		}
	}

	/** Lets a C function fill a buffer, and parses what it wrote. */
	static <M> M read(Parser<M> parser, BiConsumer<TF_Buffer, TF_Status> fill) {
		TF_Buffer buffer = TF_NewBuffer();
		return take(parser, status -> Undo.onFailure(() -> TF_DeleteBuffer(buffer), () -> {
			fill.accept(buffer, status.pointer);
			return status.check(buffer);
		}));
	}

	/** Parses the buffer that a C function returns, and deletes it. */
	static <M> M take(Parser<M> parser, Function<NativeStatus, TF_Buffer> call) {
		TF_Buffer buffer = null;
		try (NativeStatus status = new NativeStatus()) {
			buffer = call.apply(status);
			return parser.parseFrom((buffer.length() > 0) ? buffer.dataAsByteBuffer() : ByteBuffer.allocate(0));
		}
		catch (InvalidProtocolBufferException invalid) {
			throw new TfException(StatusCode.DATA_LOSS,
					"TensorFlow wrote a message that cannot be read: " + invalid.getMessage(), "", invalid);
		}
		finally {
			TF_DeleteBuffer(buffer);
		}
	}

	@Override
	public void close() {
		Pointer.free(this.pointer);
	}

}
