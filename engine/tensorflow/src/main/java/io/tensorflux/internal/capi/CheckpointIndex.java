package io.tensorflux.internal.capi;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.SortedMap;
import java.util.TreeMap;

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

	/** Returns the tensors by name. One that has no {@link DType} has no type. */
	public static SortedMap<String, TensorSpec> read(Path prefix) {
		try (NativeStatus status = new NativeStatus();
				NativeBytes path = new NativeBytes(prefix.toString().getBytes(StandardCharsets.UTF_8))) {
			TF_CheckpointReader reader = status.check(TF_NewCheckpointReader(path.pointer, status.pointer));
			try {
				SortedMap<String, TensorSpec> tensors = new TreeMap<>();
				for (int i = 0; i < TF_CheckpointReaderSize(reader); i++) {
					BytePointer key = TF_CheckpointReaderGetVariable(reader, i);
					long[] dims = new long[TF_CheckpointReaderGetVariableNumDims(reader, key)];
					TF_CheckpointReaderGetVariableShape(reader, key, dims, dims.length, status.pointer);
					status.check();
					DataType type = NativeTensors.dataType(TF_CheckpointReaderGetVariableDataType(reader, key));
					String name = new String(key.getStringBytes(), StandardCharsets.UTF_8);
					tensors.put(name, new TensorSpec(name, DType.find(type).orElse(null), Shape.of(dims)));
				}
				return tensors;
			}
			finally {
				TF_DeleteCheckpointReader(reader);
			}
		}
	}

}
