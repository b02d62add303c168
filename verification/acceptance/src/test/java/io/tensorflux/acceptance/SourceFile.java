package io.tensorflux.acceptance;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A Java file of any module, also of those that the build reaches after this one. */
record SourceFile(String module, boolean isTest, String packageName, String name, String text) {

	private static final Pattern MODULE = Pattern.compile("<module>(.+)</module>");

	private static final Pattern PATH = Pattern.compile("(main|test)/java/(.+)/([^/]+)\\.java");

	static final List<SourceFile> ALL = readAll(Path.of("../.."));

	static Stream<SourceFile> main() {
		return ALL.stream().filter(file -> !file.isTest && !file.name.equals("package-info"));
	}

	String topFolder() {
		return this.module.split("/")[0];
	}

	@Override
	public String toString() {
		return this.module + " " + this.name;
	}

	private static List<SourceFile> readAll(Path root) {
		List<SourceFile> files = new ArrayList<>();
		try {
			for (MatchResult module : MODULE.matcher(Files.readString(root.resolve("pom.xml"))).results().toList()) {
				Path sources = root.resolve(module.group(1)).resolve("src");
				try (Stream<Path> paths = Files.exists(sources) ? Files.walk(sources) : Stream.empty()) {
					for (Path path : paths.toList()) {
						Matcher parts = PATH.matcher(sources.relativize(path).toString().replace('\\', '/'));
						if (parts.matches()) {
							files.add(new SourceFile(module.group(1), parts.group(1).equals("test"),
									parts.group(2).replace('/', '.'), parts.group(3), Files.readString(path)));
						}
					}
				}
			}
			return files;
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
	}

}
