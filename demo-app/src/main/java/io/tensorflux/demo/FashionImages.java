package io.tensorflux.demo;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.zip.GZIPInputStream;

import org.springframework.core.io.ClassPathResource;

import io.tensorflux.Tensor;

/**
 * Images of 28 by 28 pixels with their labels, from the bundled IDX files.
 *
 * @param pixels uint8 [count, 784]
 * @param labels uint8 [count]
 */
record FashionImages(Tensor pixels, Tensor labels) {

	static final int PIXELS = 28 * 28;

	static FashionImages test() {
		return load("t10k");
	}

	static FashionImages training() {
		return load("train");
	}

	int count() {
		return this.labels.size();
	}

	/** Returns one image as the model takes it. A fog of 1 would turn it all white. */
	FashionModel.Picture picture(int index, float fog) {
		int[] greys = this.pixels.row(index).toIntArray();
		float[] scaled = new float[PIXELS];
		for (int i = 0; i < PIXELS; i++) {
			scaled[i] = fog + (1 - fog) * greys[i] / 255;
		}
		return new FashionModel.Picture(scaled, this.labels.row(index).toInt(), fog);
	}

	private static FashionImages load(String split) {
		return new FashionImages(Tensor.of(read(split + "-images-idx3", 16), -1, PIXELS),
				Tensor.of(read(split + "-labels-idx1", 8)));
	}

	private static byte[] read(String name, int headerBytes) {
		try (InputStream in = new GZIPInputStream(
				new ClassPathResource("fashion-mnist/" + name + "-ubyte.gz").getInputStream())) {
			in.skipNBytes(headerBytes);
			return in.readAllBytes();
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
	}
}
