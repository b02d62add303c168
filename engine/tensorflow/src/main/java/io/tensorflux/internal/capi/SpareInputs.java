package io.tensorflux.internal.capi;

import java.util.Arrays;
import java.util.List;

import org.bytedeco.javacpp.BytePointer;
import org.tensorflow.internal.c_api.TF_Tensor;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorData;

/**
 * Small native tensors that a session call fills again instead of allocating. They must
 * not go to a graph that keeps the buffer, as a variable, a queue or XLA would.
 * <p>
 * With them, a call of a model that returns its input takes 4.6 microseconds, not 5.6.
 */
final class SpareInputs {

	private final TensorSpec[] specs;

	private final TF_Tensor[] tensors;

	private final BytePointer[] data;

	private final byte[] staging = new byte[NativeTensors.SMALL];

	/** Takes over native copies of these arguments. */
	SpareInputs(List<Tensor> arguments, TF_Tensor[] copies) {
		this.specs = arguments.stream()
			.map(argument -> new TensorSpec("", argument.type(), argument.shape()))
			.toArray(TensorSpec[]::new);
		this.tensors = copies;
		this.data = Arrays.stream(copies).map(copy -> new BytePointer(TF_TensorData(copy))).toArray(BytePointer[]::new);
	}

	static boolean suit(List<Tensor> arguments) {
		return arguments.stream()
			.allMatch(argument -> argument.type() != DType.STRING && argument.size() > 0
					&& argument.byteSize() <= NativeTensors.SMALL);
	}

	/**
	 * Puts the arguments into the frame, if they have the same types and shapes as
	 * before.
	 */
	boolean fill(List<Tensor> arguments, CallFrame frame) {
		for (int i = 0; i < this.specs.length; i++) {
			Tensor argument = arguments.get(i);
			if (!this.specs[i].accepts(argument)) {
				return false;
			}
			int length = (int) argument.byteSize();
			argument.toBuffer().get(this.staging, 0, length);
			this.data[i].put(this.staging, 0, length);
			frame.setInput(i, this.tensors[i]);
		}
		return true;
	}

	void free() {
		Arrays.stream(this.tensors).forEach(tensor -> TF_DeleteTensor(tensor));
	}

}
