package io.tensorflux.internal.bounds;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class UnpackedLengthTests {

	private final Random random = new Random(1);

	@Test
	void itCountsWhatWasPackedAtEachLevel() throws IOException {
		for (int round = 0; round < 200; round++) {
			byte[] plain = text(this.random.nextInt(1 << (1 + round % 18)));
			ByteArrayOutputStream zlib = new ByteArrayOutputStream();
			Deflater deflater = new Deflater(round % 10);
			try (DeflaterOutputStream output = new DeflaterOutputStream(zlib, deflater)) {
				output.write(plain);
			}
			deflater.end();
			assertThat(UnpackedLength.of(ByteBuffer.wrap(zlib.toByteArray()), false, Long.MAX_VALUE))
				.isEqualTo(plain.length);
		}
	}

	@Test
	void itAddsUpMembersWithEveryOptionalField() throws IOException {
		byte[] member = gzip(text(50_000));
		ByteBuffer file = ByteBuffer.allocate(2 * member.length + 11)
			.put(member, 0, 10)
			.put(3, (byte) 30)
			.put(new byte[] { 2, 0, 0, 0, 'a', 'b', 0, 'c', 0, 1, 1 })
			.put(member, 10, member.length - 10)
			.put(member);
		assertThat(UnpackedLength.of(file.flip(), true, Long.MAX_VALUE)).isEqualTo(100_000);
	}

	@Test
	void itStopsJustPastTheLimit() throws IOException {
		assertThat(UnpackedLength.of(ByteBuffer.wrap(gzip(new byte[1 << 20])), true, 1000)).isBetween(1001L, 1258L);
	}

	@Test
	void aDamagedFileCountsForAtLeastWhatZlibUnpacks() throws IOException {
		byte[] whole = gzip(text(5000));
		for (int round = 0; round < 2000; round++) {
			byte[] file = whole.clone();
			file[10 + this.random.nextInt(file.length - 10)] = (byte) this.random.nextInt();
			assertThat(UnpackedLength.of(ByteBuffer.wrap(file), true, Long.MAX_VALUE))
				.isGreaterThanOrEqualTo(unpack(file));
		}
	}

	private static long unpack(byte[] file) {
		ByteArrayOutputStream plain = new ByteArrayOutputStream();
		try (InputStream input = new GZIPInputStream(new ByteArrayInputStream(file))) {
			return input.transferTo(plain);
		}
		catch (IOException damaged) {
			return plain.size();
		}
	}

	/** Rare bytes get long codes, and repetitions have every length and distance. */
	private byte[] text(int length) {
		byte[] text = new byte[length];
		for (int i = 0; i < length;) {
			int distance = 1 + this.random.nextInt(i + 1);
			for (int left = (distance <= i && this.random.nextInt(30) == 0) ? this.random.nextInt(300) : 0; left > 0
					&& i < length - 1; left--, i++) {
				text[i] = text[i - distance];
			}
			text[i++] = (byte) (this.random.nextGaussian() * 20);
		}
		return text;
	}

	private static byte[] gzip(byte[] plain) throws IOException {
		ByteArrayOutputStream file = new ByteArrayOutputStream();
		try (GZIPOutputStream output = new GZIPOutputStream(file)) {
			output.write(plain);
		}
		return file.toByteArray();
	}

}
