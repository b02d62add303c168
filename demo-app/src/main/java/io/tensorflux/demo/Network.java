package io.tensorflux.demo;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TUint8;

import io.tensorflux.DatasetOperand;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.TrainableModel;
import io.tensorflux.train.Losses;
import io.tensorflux.train.Optimizer;

/**
 * A private, trainable copy of the model from Python, with the graph functions that train
 * it.
 */
@Component
class Network {

	static final int BATCH = 60;

	static final int EPOCHS = 3;

	private final TrainableModel model;

	private final Map<TfVariable<?>, Tensor> pythonsWeights;

	private final Optimizer optimizer;

	Network(TfContext context, @Value("${demo.model-folder}") String folder) {
		this.model = context.loadTrainable(Path.of(folder, "1"));
		this.pythonsWeights = this.model.variables()
			.stream()
			.collect(Collectors.toMap(weight -> weight, TfVariable::value));
		this.optimizer = Optimizer.sgd(this.model.variables(), 0.005);
	}

	@TfFunction
	DatasetOperand batches(Ops tf, @TfInput(shape = { -1, FashionImages.PIXELS }) Operand<TUint8> image,
			@TfInput(shape = -1) Operand<TUint8> label) {
		return DatasetOperand.slices(tf, Map.of("image", image, "label", label))
			.shuffle(tf, 10_000, 1)
			.repeat(tf, EPOCHS)
			.batch(tf, BATCH);
	}

	@TfFunction
	Operand<TFloat32> trainStep(Ops tf, @TfInput(shape = { -1, FashionImages.PIXELS }) Operand<TUint8> image,
			@TfInput(shape = -1) Operand<TUint8> label) {
		Operand<TFloat32> pixels = tf.math.div(tf.dtypes.cast(image, TFloat32.class), tf.constant(255f));
		Operand<TFloat32> scores = this.model.function().apply(tf, pixels).get(0);
		// The model ends in a softmax, and the loss takes what comes before one.
		Operand<TFloat32> logits = tf.math.log(tf.math.add(scores, tf.constant(1e-30f)));
		Operand<TFloat32> loss = Losses.sparseSoftmaxCrossEntropy(tf, label, logits);
		this.optimizer.minimize(tf, loss);
		return loss;
	}

	/** Undoes all training. */
	void reset() {
		this.pythonsWeights.forEach(TfVariable::assign);
	}

	/** Returns the model's own signature, with the weights as they are now. */
	TracedFunction classify() {
		return this.model.function();
	}

}
