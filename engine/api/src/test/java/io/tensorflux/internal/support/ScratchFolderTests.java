package io.tensorflux.internal.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import static org.assertj.core.api.Assertions.assertThat;

class ScratchFolderTests {

	@TempDir
	Path parent;

	/** Makes a draft, says so, and keeps it until it is killed or its input ends. */
	public static void main(String[] args) throws IOException {
		try (ScratchFolder draft = ScratchFolder.draft(Path.of(args[0]), ".draft-")) {
			Files.writeString(draft.path().resolve("weights"), "half");
			System.out.println("ready");
			System.in.read();
		}
	}

	@Test
	void aDraftStaysForAsLongAsItsProcessLives() throws Exception {
		Process other = new ProcessBuilder(ProcessHandle.current().info().command().orElseThrow(), "-cp",
				System.getProperty("java.class.path"), getClass().getName(), this.parent.toString())
			.start();
		try (ScratchFolder own = ScratchFolder.draft(this.parent, ".draft-")) {
			assertThat(other.inputReader().lines().anyMatch("ready"::equals)).isTrue();
			ScratchFolder.removeDrafts(this.parent, ".draft-");
			assertThat(this.parent.toFile().list()).hasSize(2);
			other.destroyForcibly().waitFor();
			ScratchFolder.removeDrafts(this.parent, ".draft-");
			assertThat(this.parent.toFile().list()).hasSize(1);
			assertThat(own.path()).isEmptyDirectory();
		}
		finally {
			other.destroyForcibly();
		}
		assertThat(this.parent).isEmptyDirectory();
	}

	@Test
	void itsParentMayBeALink() throws IOException {
		Path link = Files.createSymbolicLink(this.parent.resolve("link"),
				Files.createDirectory(this.parent.resolve("real")));
		try (ScratchFolder draft = ScratchFolder.draft(link, ".draft-")) {
			assertThat(draft.path()).isEmptyDirectory();
		}
	}

	@Test
	void aDraftWithoutALockGoesOnceNothingInItChanges() throws IOException {
		FileTime yesterday = FileTime.from(Instant.now().minus(Duration.ofDays(1)));
		for (String name : List.of(".draft-left", ".draft-busy", "other")) {
			Path file = Files.createFile(Files.createDirectory(this.parent.resolve(name)).resolve("weights"));
			Files.setLastModifiedTime(file.getParent(), yesterday);
			if (!name.endsWith("busy")) {
				Files.setLastModifiedTime(file, yesterday);
			}
		}
		ScratchFolder.removeDrafts(this.parent, ".draft-");
		assertThat(this.parent.toFile().list()).containsExactlyInAnyOrder(".draft-busy", "other");
	}

}
