package io.tensorflux.serving.internal;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.Stream;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import io.tensorflux.DType;

import static org.assertj.core.api.Assertions.assertThat;

class IntegerElementsTests {

	@ParameterizedTest
	@CsvSource({ "INT8, -128, 127", "INT16, -32768, 32767", "INT32, -2147483648, 2147483647",
			"INT64, -9223372036854775808, 9223372036854775807", "UINT8, 0, 255", "UINT16, 0, 65535",
			"UINT32, 0, 4294967295", "UINT64, 0, 18446744073709551615" })
	void takesBothEndsOfTheRangeAndNothingBeyond(DType type, BigInteger least, BigInteger most) {
		ByteBuffer elements = ByteBuffer.allocate(32).order(ByteOrder.LITTLE_ENDIAN);
		assertThat(Stream.of(least.subtract(BigInteger.ONE), least, most, most.add(BigInteger.ONE))
			.map(value -> IntegerElements.add(elements, type, value))).containsExactly(false, true, true, false);
		assertThat(elements.position()).isEqualTo(2 * type.byteSize());
		for (int i = 0; i < type.byteSize(); i++) {
			assertThat(elements.get(i)).isEqualTo(least.shiftRight(Byte.SIZE * i).byteValue());
			assertThat(elements.get(type.byteSize() + i)).isEqualTo(most.shiftRight(Byte.SIZE * i).byteValue());
		}
	}

}
