package io.tensorflux.monitoring.internal.traffic;

import java.util.List;

import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * An input and its answer, both with a batch axis.
 *
 * @param inputs the arguments
 * @param outputs the answer
 */
public record Exchange(Tensors inputs, Tensors outputs) {

	/** Takes an output that has an answer. */
	public static Exchange of(CallOutput answered) {
		Tensors inputs = answered.input().tensors();
		return (answered.input().kind() == CallInput.Kind.ROW)
				? new Exchange(inputs.map(Rows::asBatch), answered.get().map(Rows::asBatch))
				: new Exchange(inputs, answered.get());
	}

	/** Returns about how much memory those outputs keep alive, with their inputs. */
	public static long bytes(List<CallOutput> outputs) {
		long bytes = 0;
		for (CallOutput output : outputs) {
			// Each tensor has objects around its elements.
			bytes += output.input().bytes() + 256L * (output.input().tensors().size() + 1);
			Tensors answer = output.answer();
			for (int i = 0; answer != null && i < answer.size(); i++) {
				bytes += answer.get(i).byteSize();
			}
		}
		return bytes;
	}

}
