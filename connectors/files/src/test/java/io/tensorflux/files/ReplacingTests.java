package io.tensorflux.files;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** No job destroys a file. */
class ReplacingTests extends FilesTest {

	private Path input;

	private Path output;

	@BeforeEach
	void writeTheInput() throws IOException {
		this.input = file("in.csv", "x\n1\n");
		this.output = this.scratch.resolve("out.csv");
	}

	private static void assertRefused(FileScoring scoring, Path input, Path output, String reason) throws IOException {
		byte[] before = Files.readAllBytes(output);
		assertThatThrownBy(() -> scoring.score(input, output).block()).hasMessageContaining(reason);
		assertThat(output).hasBinaryContent(before);
	}

	@ParameterizedTest
	@ValueSource(strings = { "out.csv", "out.jsonl.gz", "out.parquet" })
	void anEmptyFileAndAnEarlierOutputAreReplaced(String name) throws IOException {
		Path file = file(name, "");
		echo.score(this.input, file).block();
		echo.score(file("other.jsonl", "{\"id\":7,\"x\":2}\n"), file).block();
		assertThat(rows(echo, file).get(0).answer()).containsEntry("y", 2.0);
	}

	@Test
	@DisabledOnOs(OS.WINDOWS)
	void aPrivateOutputStaysPrivate() throws IOException {
		echo.score(this.input, this.output).block();
		Files.setPosixFilePermissions(this.output, PosixFilePermissions.fromString("rw-------"));
		echo.score(this.input, this.output).block();
		assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(this.output))).isEqualTo("rw-------");
	}

	@Test
	void dataWithTheColumnsOfAnOutputIsReplacedOnlyWhenTold() throws IOException {
		Path labelled = file("train.csv", "x,y\n1,1.0\n");
		assertRefused(echo, this.input, labelled, "--overwrite");
		echo.withOverwrite().score(file("in.csv", "x\n2\n"), labelled).block();
		assertThat(labelled).hasContent("x,y\n2,2.0\n");
	}

	@Test
	void anOutputThatWasEditedIsKept() throws IOException {
		echo.score(this.input, this.output).block();
		Files.writeString(this.output, "checked,\n", StandardOpenOption.APPEND);
		assertRefused(echo, this.input, this.output, "--overwrite");
	}

	@ParameterizedTest
	@ValueSource(strings = { "csv", "jsonl", "parquet" })
	void anEarlierOutputThatIsAShardLikeTheInputIsKept(String ending) throws IOException {
		Path first = this.scratch.resolve("part-0." + ending);
		Path second = this.scratch.resolve("part-1." + ending);
		echo.score(this.input, first).block();
		echo.score(this.input, second).block();
		assertRefused(echo, first, second, "same columns");
	}

	@Test
	void anInputIsNeverReplaced() throws IOException {
		FileScoring told = echo.withOverwrite();
		Path link = Files.createSymbolicLink(this.scratch.resolve("link.csv"), this.input);
		Path hard = Files.createLink(this.scratch.resolve("hard.csv"), this.input);
		assertRefused(told, this.input, link, "would be written over");
		assertRefused(told, link, this.input, "would be written over");
		assertRefused(told, this.input, hard, "would be written over");
		assertRefused(told, this.scratch, hard, "would be written over");
		assertThatThrownBy(() -> told.withRejects(link).score(this.input, this.output).block())
			.hasMessageContaining("would be written over");
		Path folder = Files.createSymbolicLink(this.scratch.resolve("folder"), this.scratch);
		assertThatThrownBy(() -> told.withRejects(folder.resolve("out.csv")).score(this.input, this.output).block())
			.hasMessageContaining("would be written over");
	}

	@Test
	void theRejectsDestroyNoOtherFile() throws IOException {
		Path notes = file("notes.csv", "mine");
		assertThatThrownBy(() -> echo.withRejects(notes).score(this.input, this.output).block())
			.hasMessageContaining("not an earlier file of rejects");
		echo.withRejects(notes).withOverwrite().score(this.input, this.output).block();
		assertThat(notes).hasContent("mine");
		assertThatThrownBy(() -> echo.withRejects(this.output).score(this.input, this.scratch.resolve("b.csv")).block())
			.hasMessageContaining("not an earlier file of rejects");
	}

	@Test
	void aRunWithoutScoresFailsOnlyWhereItWouldReplaceSome() throws IOException {
		Path bad = file("bad.csv", "x\noops\n");
		Path empty = file("empty.csv", "x\n");
		assertThat(echo.score(bad, this.output).block().rejected()).isOne();
		echo.score(empty, this.output).block();
		assertThat(this.output).hasContent("x,y\n");
		echo.score(this.input, this.output).block();
		assertRefused(echo, bad, this.output, "'oops' is not a number");
		assertRefused(echo.withOverwrite(), empty, this.output, "No row was scored");
	}

	@Test
	void aFileSystemWithoutAttributesKeepsTheMarkInAFile() throws IOException {
		try (FileSystem zip = FileSystems.newFileSystem(this.scratch.resolve("disk.zip"), Map.of("create", true));
				Destination place = new Destination(Location.of(zip.getPath("/out.csv")))) {
			place.publish(Files.writeString(zip.getPath("/draft"), "x,y\n"), "scores");
			assertThat(place.present()).contains("scores");
			Files.writeString(place.location.path(), "other text");
			assertThat(place.present()).contains("");
		}
	}

}
