package io.tensorflux.internal.bounds;

import java.util.Arrays;

import static io.tensorflux.internal.bounds.BoundRule.Kind.READS;
import static io.tensorflux.internal.bounds.BoundedCall.product;

/** The rules for Fourier transforms, whose working memory can dwarf their result. */
final class SignalBounds {

	/** A length with only these factors is transformed as it is. */
	private static final int[] SMALL_PRIMES = { 2, 3, 5, 7, 11 };

	private SignalBounds() {
	}

	static void addTo(BoundRule.Table table) {
		table.add(READS, "RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D", op -> {
			double[] lengths = op.sizes("fft_length");
			double[] input = op.dims("input");
			int first = input.length - lengths.length;
			// The kernel aborts on no length, and writes no result for an empty signal.
			boolean hasSignals = Arrays.stream(input, 0, first).allMatch(length -> length > 0);
			for (int axis = 0; axis < lengths.length; axis++) {
				op.require(lengths[axis] > 0, "got a length of zero in", "fft_length");
				op.require(!hasSignals || input[first + axis] > 0, "got an empty signal in", "input");
			}
			return Math.max(op.result(product(input, 0, first) * product(lengths)), workingBytes(op, lengths));
		});
		table.add(READS, "FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", op -> workingBytes(op, op.dims("input")));
	}

	/** Any other length becomes a convolution, with several arrays of twice its size. */
	private static double workingBytes(BoundedCall op, double[] lengths) {
		return BoundedOp.bytesOf(op.attribute("Tcomplex").getType()) * Arrays.stream(lengths)
			.map(length -> length * (hasOnlySmallFactors((long) length) ? 2 : 16))
			.reduce(0, Math::max);
	}

	private static boolean hasOnlySmallFactors(long length) {
		long rest = length;
		for (int prime : SMALL_PRIMES) {
			while (rest > 1 && rest % prime == 0) {
				rest /= prime;
			}
		}
		return rest <= 1;
	}

}
