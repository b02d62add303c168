package io.tensorflux.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;

import static org.assertj.core.api.Assertions.assertThat;

class PictureTests extends FilesTest {

	private static final Path SOURCES = Path.of("../../testdata/sources");

	private static int[] flat(Object pixels) {
		return (pixels instanceof List<?> parts)
				? parts.stream().flatMapToInt(part -> IntStream.of(flat(part))).toArray()
				: new int[] { Math.round((Float) pixels) };
	}

	@ParameterizedTest
	@CsvSource({ "L,1", "RGB,3", "RGBA,4" })
	void eachKindOfPictureArrivesAsPillowShowsIt(String mode, int channels) {
		JsonNode pillow = JsonMapper.shared().readTree(SOURCES.resolve("pillow.json"));
		List<FileRow> rows = rows(echo(mode, DType.FLOAT32, -1, -1, -1, channels).withPixelRange(0, 255),
				SOURCES.resolve("pictures"));
		assertThat(rows).hasSize(pillow.size());
		SoftAssertions.assertSoftly(all -> rows.forEach(row -> {
			String name = String.valueOf(row.get("file"));
			assertThat(row.error()).as(name).isEmpty();
			List<?> picture = (List<?>) row.answer().get("y");
			byte[] expected = HexFormat.of().parseHex(pillow.get(name).get(mode).asString());
			int[] seen = flat(picture);
			all.assertThat(picture.size()).as(name).isEqualTo(pillow.get(name).get("height").asInt());
			// TensorFlow's JPEG decoder trades the last bits for speed.
			all.assertThat(IntStream.range(0, expected.length)
				.map(i -> Math.abs(seen[i] - Byte.toUnsignedInt(expected[i])))
				.max()
				.orElseThrow()).as(name).isLessThanOrEqualTo(name.endsWith(".jpg") ? 12 : 1);
		}));
	}

	@Test
	void aRotatedPhotoIsTurnedBeforeItIsResized() {
		FileScoring pixels = echo("photo", DType.FLOAT32, -1, 14, 7).withPixelRange(0, 255);
		int[] upright = flat(rows(pixels, SOURCES.resolve("upright.jpg")).get(0).answer().get("y"));
		int[] rotated = flat(rows(pixels, SOURCES.resolve("rotated.jpg")).get(0).answer().get("y"));
		assertThat(IntStream.range(0, upright.length).map(i -> Math.abs(upright[i] - rotated[i])).max().orElseThrow())
			.isLessThan(10);
	}

	@Test
	void tablesBesidePicturesArePassedOverAndAHugePictureIsRefused() throws IOException {
		byte[] bmp = Files.readAllBytes(SOURCES.resolve("pictures/P.bmp"));
		Files.write(this.scratch.resolve("_DSC1.bmp"), bmp);
		Files.write(this.scratch.resolve("huge.bmp"),
				ByteBuffer.wrap(bmp).order(ByteOrder.LITTLE_ENDIAN).putInt(18, 20_000).putInt(22, 20_000).array());
		file("labels.csv", "x\n1\n");
		FileScoring small = echo("small", DType.UINT8, -1, 2, 2, 3);
		for (int run = 0; run < 2; run++) {
			assertThat(small.score(this.scratch, this.scratch.resolve("scores.csv")).block().scored()).isOne();
		}
		assertThat(rows(small, this.scratch)).extracting(row -> row.get("file") + " " + row.error().isPresent())
			.containsExactly("_DSC1.bmp false", "huge.bmp true");
	}

}
