package io.tensorflux.codecs.internal;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * What each front end makes of {@code testdata/values.csv} is tested with that front end.
 */
class ElementBufferTests {

	@ParameterizedTest
	@CsvSource({ "INT8, -128, 127", "INT16, -32768, 32767", "INT32, -2147483648, 2147483647",
			"INT64, -9223372036854775808, 9223372036854775807", "UINT8, 0, 255", "UINT16, 0, 65535",
			"UINT32, 0, 4294967295", "UINT64, 0, 18446744073709551615" })
	void anIntegerTakesBothEndsOfItsRangeAndNothingBeyond(DType type, BigInteger least, BigInteger most) {
		ElementBuffer elements = ElementBuffer.of(type, Missing.REFUSED);
		elements.add(least);
		elements.add(most);
		for (BigInteger beyond : List.of(least.subtract(BigInteger.ONE), most.add(BigInteger.ONE))) {
			assertThatThrownBy(() -> elements.add(beyond))
				.hasMessage("'" + beyond + "' is out of range for " + type + ".");
		}
		assertThat(elements.toTensor(2)).hasToString("%s[2] [%s, %s]".formatted(type, least, most));
	}

	@ParameterizedTest
	@CsvSource({ "FLOAT16, 0x1.ffep15", "BFLOAT16, 0x1.ffp127", "FLOAT32, 0x1.ffffffp127" })
	void aFloatIsRefusedFromWhereItWouldRoundToInfinity(DType type, String least) {
		Tensor tooLarge = Tensor.scalar(Double.parseDouble(least));
		Tensor largest = Tensor.scalar(Math.nextDown(tooLarge.toDouble()));
		assertThat(tooLarge.cast(type).toDouble()).isInfinite();
		assertThatThrownBy(() -> ElementBuffer.convert(tooLarge, type)).hasMessageContaining("out of range");
		assertThatThrownBy(() -> ElementBuffer.scalar(tooLarge.toDouble(), type)).hasMessageContaining("out of range");
		assertThat(ElementBuffer.convert(largest, type).toDouble()).isFinite().isEqualTo(largest.cast(type).toDouble());
	}

	@Test
	void aLargeFloatIsNoIntegerButALargeDecimalIs() {
		assertThatThrownBy(() -> ElementBuffer.convert(Tensor.scalar(3e9f), DType.INT64))
			.hasMessageContaining("may have been rounded");
		assertThat(ElementBuffer.scalar(new BigDecimal("100000000000000001.00"), DType.INT64).toLong())
			.isEqualTo(100000000000000001L);
	}

	@Test
	void halfOfACharacterIsRefused() {
		String smile = Character.toString(0x1F600);
		assertThat(ElementBuffer.scalar(smile, DType.STRING).toText()).isEqualTo(smile);
		assertThatThrownBy(() -> ElementBuffer.scalar(smile.substring(0, 1), DType.STRING))
			.hasMessageContaining("half of a surrogate pair");
	}

	@Test
	void raggedRowsAreConvertedOneByOne() {
		assertThat(ElementBuffer.convert(Tensor.ragged(new double[][] { { 1e-50 }, { 1, 2 } }), DType.FLOAT32))
			.isEqualTo(Tensor.ragged(new float[][] { { 0 }, { 1, 2 } }));
	}

}
