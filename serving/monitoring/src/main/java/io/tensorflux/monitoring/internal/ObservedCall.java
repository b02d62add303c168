package io.tensorflux.monitoring.internal;

import java.util.List;
import java.util.Map;

import io.tensorflux.FunctionSignature;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * The tensors of an intercepted call, with a batch axis even if it was one row of a
 * stream. A call that failed has no outputs.
 */
record ObservedCall(Tensors inputs, Tensors outputs) {

	static final Tensors NONE = Tensors.of(Map.of());

	static ObservedCall of(CallOutput output) {
		return of(output, new FunctionSignature(List.of(), List.of()));
	}

	/** Adds no axis where the signature has none, so that the call can be made again. */
	static ObservedCall of(CallOutput output, FunctionSignature signature) {
		Tensors inputs = output.input().tensors();
		Tensors outputs = (output.error() == null) ? output.get() : NONE;
		return (output.input().kind() == CallInput.Kind.ROW)
				? new ObservedCall(Rows.asCall(inputs, signature.inputs()), Rows.asCall(outputs, signature.outputs()))
				: new ObservedCall(inputs, outputs);
	}

	/** Estimates the memory that those outputs keep alive, with their inputs. */
	static long bytes(List<CallOutput> outputs) {
		long bytes = 0;
		for (CallOutput output : outputs) {
			// The objects around a tensor's elements take about 256 bytes.
			bytes += output.input().bytes() + 256L * (output.input().tensors().size() + 1);
			Tensors answer = output.answer();
			for (int i = 0; answer != null && i < answer.size(); i++) {
				bytes += answer.get(i).byteSize();
			}
		}
		return bytes;
	}

}
