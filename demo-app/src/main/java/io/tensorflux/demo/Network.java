package io.tensorflux.demo;

import java.util.List;
import java.util.Map;
import java.util.Objects;

import org.springframework.stereotype.Component;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TUint8;

import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.Initializer;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TfVariable;
import io.tensorflux.train.Losses;
import io.tensorflux.train.Optimizer;

/** A 784-256-10 network, written as two functions over four variables. */
@Component
class Network {

	private static final Initializer HIDDEN = Initializer.glorotUniform(1, FashionImages.PIXELS, 256);

	private static final Initializer OUTPUT = Initializer.glorotUniform(2, 256, 10);

	private final TfVariable<TFloat32> hiddenKernel;

	private final TfVariable<TFloat32> hiddenBias;

	private final TfVariable<TFloat32> outputKernel;

	private final TfVariable<TFloat32> outputBias;

	private final Optimizer optimizer;

	private final Preprocessing preprocessing;

	Network(TfContext context, Preprocessing preprocessing) {
		this.hiddenKernel = context.variable("hidden/kernel", TFloat32.class, HIDDEN);
		this.hiddenBias = context.variable("hidden/bias", TFloat32.class, Initializer.zeros(256));
		this.outputKernel = context.variable("output/kernel", TFloat32.class, OUTPUT);
		this.outputBias = context.variable("output/bias", TFloat32.class, Initializer.zeros(10));
		this.optimizer = Optimizer.adam(List.of(this.hiddenKernel, this.hiddenBias, this.outputKernel, this.outputBias),
				0.001);
		this.preprocessing = preprocessing;
	}

	/** Goes back to untrained weights. */
	void forget() {
		this.hiddenKernel.assign(HIDDEN.create(DType.FLOAT32));
		this.outputKernel.assign(OUTPUT.create(DType.FLOAT32));
		List.of(this.hiddenBias, this.outputBias)
			.forEach(bias -> bias.assign(Tensor.zeros(DType.FLOAT32, bias.shape().asArray())));
	}

	@TfFunction
	Operand<TFloat32> classify(Ops tf, @TfInput(shape = { -1, FashionImages.PIXELS }) Operand<TFloat32> pixels) {
		return tf.nn.softmax(logits(tf, pixels));
	}

	@TfFunction
	Operand<TFloat32> trainStep(Ops tf, @TfInput(shape = { -1, FashionImages.PIXELS }) Operand<TUint8> image,
			@TfInput(shape = -1) Operand<TUint8> label) {
		Operand<TFloat32> loss = Losses.sparseSoftmaxCrossEntropy(tf, label,
				logits(tf, Objects.requireNonNull(this.preprocessing.scale(tf, image).get("pixels"))));
		this.optimizer.minimize(tf, loss);
		return loss;
	}

	@TfFunction
	DatasetOperand batches(Ops tf, Operand<TUint8> image, Operand<TUint8> label, int epoch) {
		return DatasetOperand.slices(tf, Map.of("image", image, "label", label))
			.shuffle(tf, 10_000, epoch)
			.batch(tf, 64);
	}

	private Operand<TFloat32> logits(Ops tf, Operand<TFloat32> pixels) {
		Operand<TFloat32> hidden = tf.nn
			.relu(tf.nn.biasAdd(tf.linalg.matMul(pixels, this.hiddenKernel.read(tf)), this.hiddenBias.read(tf)));
		return tf.nn.biasAdd(tf.linalg.matMul(hidden, this.outputKernel.read(tf)), this.outputBias.read(tf));
	}

}
