package io.tensorflux.internal.autodiff;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

public class GradientTableTests {

	public static Set<String> opsWithARule() {
		return GradientTable.ALL.byType.keySet();
	}

	@Test
	void theManualListsEveryOpWithAGradient() throws IOException {
		assertThat(opsIn("## Ops with a gradient")).containsExactlyInAnyOrderElementsOf(opsWithARule());
	}

	@Test
	void theListThatTheManualLinksToNamesEveryOtherOpThatHasOneInPython() throws IOException {
		List<String> missing = new ArrayList<>(
				Files.readAllLines(Path.of("../../testdata/reference/python_gradients.txt")));
		missing.removeAll(opsWithARule());
		missing.removeAll(opsIn("## Ops that need no rule"));
		assertThat(Files.readAllLines(Path.of("../../testdata/reference/python_only_gradients.txt")))
			.containsExactlyInAnyOrderElementsOf(missing);
	}

	/** Returns the words in the last column of the table under a heading. */
	private static List<String> opsIn(String heading) throws IOException {
		return Files.readAllLines(Path.of("../../docs/gradients.md"))
			.stream()
			.dropWhile(line -> !line.equals(heading))
			.dropWhile(line -> !line.startsWith("|---"))
			.skip(1)
			.takeWhile(line -> line.startsWith("|"))
			.flatMap(row -> Stream.of(row.split("\\|")[2].strip().split(", ")))
			.toList();
	}

}
