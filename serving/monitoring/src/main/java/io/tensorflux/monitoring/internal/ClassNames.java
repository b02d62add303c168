package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.List;

import org.apache.commons.io.IOUtils;

import io.tensorflux.GraphFunction;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.Utf8;
import io.tensorflux.monitoring.spi.Histogram;
import io.tensorflux.spi.SavedSignature;

/**
 * The names of the classes that a version ships, one to a line.
 *
 * @param outputs the outputs that they name, whose rows have one value for each
 */
record ClassNames(List<String> names, List<String> outputs) {

	static final ClassNames NONE = new ClassNames(List.of(), List.of());

	private static final System.Logger LOG = System.getLogger(ClassNames.class.getName());

	private static final String FILE = "assets.extra/labels.txt";

	static ClassNames of(GraphFunction function) {
		if (!(function instanceof SavedSignature saved)) {
			return NONE;
		}
		try (InputStream file = Files.newInputStream(saved.folder().resolve(FILE))) {
			List<String> names = IOUtils.toString(Utf8.reader(file)).stripTrailing().lines().toList();
			List<String> outputs = function.signature()
				.outputs()
				.stream()
				.filter(output -> output.shape().numDimensions() == 2 && output.shape().get(1) == names.size())
				.map(TensorSpec::name)
				.toList();
			if (outputs.isEmpty()) {
				LOG.log(Level.INFO, "No output of " + function + " has a value for each of the " + names.size()
						+ " lines in " + FILE + ", so its charts name no classes.");
			}
			return new ClassNames(names, outputs);
		}
		catch (NoSuchFileException absent) {
			return NONE;
		}
		catch (IOException failure) {
			// Only charts show the names, so this is no reason to refuse a version.
			LOG.log(Level.WARNING, "The charts of " + function + " will number its classes, since " + FILE
					+ " cannot be read as UTF-8: " + failure);
			return NONE;
		}
	}

	/**
	 * Names a class's score, or the bins of the highest class. Others stay as they are.
	 */
	Histogram name(Feature feature, TensorSpec source, String prefix, Histogram histogram) {
		if (!feature.side().equals("output") || !this.outputs.contains(source.name())) {
			return histogram;
		}
		String start = prefix + ((this.outputs.size() > 1) ? source.name() + ": " : "");
		String part = feature.name().substring(source.name().length());
		if (part.equals(FeatureSet.TOP)) {
			return new Histogram(histogram.psi(),
					histogram.bins()
						.stream()
						.map(bin -> new Histogram.Bin(nameOf(bin.label()), bin.before(), bin.after()))
						.toList(),
					start + "Highest class");
		}
		return part.startsWith("[") ? new Histogram(histogram.psi(), histogram.bins(),
				start + "Score of " + nameOf(part.substring(1, part.length() - 1))) : histogram;
	}

	private String nameOf(String place) {
		return (place.matches("\\d{1,9}") && Integer.parseInt(place) < this.names.size())
				? this.names.get(Integer.parseInt(place)) : place;
	}

}
