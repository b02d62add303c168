package io.tensorflux.repository.internal;

import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.repository.internal.proto.ExampleInput;
import io.tensorflux.repository.internal.proto.ExampleList;
import io.tensorflux.repository.internal.proto.ExamplesRequest;
import io.tensorflux.repository.internal.proto.ModelSpec;
import io.tensorflux.repository.internal.proto.MultiInferenceRequest;
import io.tensorflux.repository.internal.proto.PredictRequest;
import io.tensorflux.repository.internal.proto.PredictionLog;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.SavedSignature;

/** Runs TF Serving's warm-up records on a version. */
record WarmupRequests(LoadedVersion model) {

	static final String FILE = "assets.extra/tf_serving_warmup_requests";

	private static final int MAX_RECORDS = 1000;

	/** Runs each request, and returns how many records there were. */
	int replay(Iterator<Tensors> records) {
		int count = 0;
		while (records.hasNext()) {
			if (++count > MAX_RECORDS) {
				throw new ModelLoadException(StatusCode.INVALID_ARGUMENT,
						"There are more than " + MAX_RECORDS + " records.", "Keep a few typical ones.", null);
			}
			try {
				replay(PredictionLog.parseFrom(records.next().single().toByteStrings()[0]));
			}
			catch (InvalidProtocolBufferException malformed) {
				throw new InvalidInputException(
						"Record " + count
								+ " is no PredictionLog of a predict, classify, regress or multi-inference request.",
						"");
			}
		}
		return count;
	}

	private void replay(PredictionLog log) throws InvalidProtocolBufferException {
		switch (log.getLogTypeCase()) {
			case PREDICT_LOG -> {
				PredictRequest request = log.getPredictLog().getRequest();
				SavedSignature function = signature(request.getModelSpec());
				Set<String> outputs = Set.copyOf(request.getOutputFilterList());
				Admission.call(outputs.isEmpty() ? function : function.returningOnly(outputs), tensors(request));
			}
			case CLASSIFY_LOG, REGRESS_LOG -> {
				ExamplesRequest request = (log.hasClassifyLog() ? log.getClassifyLog() : log.getRegressLog())
					.getRequest();
				Admission.call(signature(request.getModelSpec()), examples(request.getInput()));
			}
			case MULTI_INFERENCE_LOG -> {
				MultiInferenceRequest request = log.getMultiInferenceLog().getRequest();
				Tensors examples = examples(request.getInput());
				request.getTasksList().forEach(task -> Admission.call(signature(task.getModelSpec()), examples));
			}
			case SESSION_RUN_LOG, PREDICT_STREAMED_LOG ->
				throw new InvalidProtocolBufferException("TF Serving refuses this kind too.");
			case LOGTYPE_NOT_SET -> {
				// TF Serving skips a record that holds no request.
			}
		}
	}

	private SavedSignature signature(ModelSpec spec) {
		return this.model
			.function(spec.getSignatureName().isEmpty() ? ModelVersion.DEFAULT_SIGNATURE : spec.getSignatureName());
	}

	private static Tensors tensors(PredictRequest request) throws InvalidProtocolBufferException {
		Map<String, Tensor> inputs = new TreeMap<>();
		for (Map.Entry<String, ByteString> input : request.getInputsMap().entrySet()) {
			inputs.put(input.getKey(), TensorProtos.fromProto(TensorProto.parseFrom(input.getValue())));
		}
		return Tensors.of(inputs);
	}

	/** Joining serialised examples merges them, so each one gets the context. */
	private static Tensors examples(ExampleInput input) {
		ExampleList list = input.hasExampleList() ? input.getExampleList() : input.getExampleListWithContext();
		return Tensors.of(PredictJson.EXAMPLES_INPUT,
				Tensor.ofByteStrings(list.getExamplesList()
					.stream()
					.map(example -> list.getContext().concat(example).toByteArray())
					.toArray(byte[][]::new)));
	}

}
