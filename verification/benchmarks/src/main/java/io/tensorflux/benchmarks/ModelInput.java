package io.tensorflux.benchmarks;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.Random;
import java.util.stream.IntStream;

import javax.imageio.ImageIO;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TString;

import io.tensorflux.Tensor;

/**
 * A model's input as a Java array, which each side turns into its own tensor in every
 * call.
 */
final class ModelInput {

	private static final ThreadLocal<ByteBuffer> DIRECT = ThreadLocal.withInitial(() -> ByteBuffer.allocate(0));

	/** A {@code float[]}, an {@code int[]}, or a {@code byte[][]} of files. */
	private final Object values;

	private final long[] shape;

	private ModelInput(Object values, long... shape) {
		this.values = values;
		this.shape = shape;
	}

	static ModelInput of(float[] values, long... shape) {
		return new ModelInput(values, shape);
	}

	static ModelInput random(long... shape) {
		return of(Floats.random((int) Shape.of(shape).size()), shape);
	}

	/** Returns word ids, with zeros on the right of each row. */
	static ModelInput sentences(int count, int length, int words) {
		Random random = new Random(length);
		int[] ids = new int[count * length];
		for (int row = 0; row < count; row++) {
			// ModelInput are between half full and full, and a lone row has the mean
			// length.
			int used = (row == 0) ? 3 * length / 4 : random.nextInt(length / 2, length + 1);
			for (int step = 0; step < used; step++) {
				ids[row * length + step] = random.nextInt(1, words);
			}
		}
		return new ModelInput(ids, count, length);
	}

	static ModelInput photos(int count) {
		return new ModelInput(Collections.nCopies(count, jpeg(640, 480)).toArray(byte[][]::new), count);
	}

	static byte[] jpeg(int width, int height) {
		BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
		image.setRGB(0, 0, width, height, IntStream.range(0, width * height).map(pixel -> pixel * 31).toArray(), 0,
				width);
		ByteArrayOutputStream bytes = new ByteArrayOutputStream();
		try {
			ImageIO.write(image, "jpg", bytes);
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
		return bytes.toByteArray();
	}

	long count() {
		return this.shape[0];
	}

	Tensor forTensorflux() {
		if (this.values instanceof float[] floats) {
			return Tensor.of(floats, this.shape);
		}
		return (this.values instanceof int[] ids) ? Tensor.of(ids, this.shape)
				: Tensor.ofByteStrings((byte[][]) this.values, this.shape);
	}

	org.tensorflow.Tensor forTfJava() {
		if (this.values instanceof float[] floats) {
			return TFloat32.tensorOf(Shape.of(this.shape), DataBuffers.of(floats, true, false));
		}
		return (this.values instanceof int[] ids)
				? TInt32.tensorOf(Shape.of(this.shape), DataBuffers.of(ids, true, false))
				: TString.tensorOfBytes(NdArrays.vectorOfObjects((byte[][]) this.values));
	}

	NDArray forDjl(NDManager manager) {
		return manager.create((float[]) this.values, new ai.djl.ndarray.types.Shape(this.shape));
	}

	OnnxTensor forOnnxRuntime(OrtEnvironment environment) throws OrtException {
		if (this.values instanceof int[] ids) {
			return OnnxTensor.createTensor(environment, directBuffer(ids.length).asIntBuffer().put(ids).flip(),
					this.shape);
		}
		float[] floats = (float[]) this.values;
		return OnnxTensor.createTensor(environment, directBuffer(floats.length).asFloatBuffer().put(floats).flip(),
				this.shape);
	}

	/**
	 * Given an array, ONNX Runtime allocates a direct buffer in each call. A careful user
	 * keeps one for each thread.
	 */
	private static ByteBuffer directBuffer(int elements) {
		if (DIRECT.get().capacity() < elements * Float.BYTES) {
			DIRECT.set(ByteBuffer.allocateDirect(elements * Float.BYTES).order(ByteOrder.nativeOrder()));
		}
		return DIRECT.get();
	}

}
