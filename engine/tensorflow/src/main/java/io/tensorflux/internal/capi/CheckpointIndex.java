package io.tensorflux.internal.capi;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

import org.bytedeco.javacpp.BytePointer;
import org.tensorflow.internal.c_api.TF_CheckpointReader;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.TensorSpec;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_CheckpointReaderGetVariable;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_CheckpointReaderGetVariableDataType;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_CheckpointReaderGetVariableNumDims;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_CheckpointReaderGetVariableShape;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_CheckpointReaderSize;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteCheckpointReader;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewCheckpointReader;

/** Lists what a checkpoint holds. */
public final class CheckpointIndex {

	private CheckpointIndex() {
	}

	/** A tensor whose type has no {@link DType} is listed without a type. */
	public static List<TensorSpec> read(Path prefix) {
		try (NativeStatus status = new NativeStatus();
				NativeBytes path = new NativeBytes(prefix.toString().getBytes(StandardCharsets.UTF_8))) {
			TF_CheckpointReader reader = status.check(TF_NewCheckpointReader(path.pointer, status.pointer));
			try {
				return IntStream.range(0, TF_CheckpointReaderSize(reader))
					.mapToObj(i -> entry(reader, TF_CheckpointReaderGetVariable(reader, i), status))
					.toList();
			}
			finally {
				TF_DeleteCheckpointReader(reader);
			}
		}
	}

	private static TensorSpec entry(TF_CheckpointReader reader, BytePointer name, NativeStatus status) {
		long[] dims = new long[TF_CheckpointReaderGetVariableNumDims(reader, name)];
		TF_CheckpointReaderGetVariableShape(reader, name, dims, dims.length, status.pointer);
		status.check();
		DataType type = Objects.requireNonNullElse(
				DataType.forNumber(TF_CheckpointReaderGetVariableDataType(reader, name)), DataType.UNRECOGNIZED);
		return new TensorSpec(new String(name.getStringBytes(), StandardCharsets.UTF_8), DType.find(type).orElse(null),
				Shape.of(dims));
	}

}
