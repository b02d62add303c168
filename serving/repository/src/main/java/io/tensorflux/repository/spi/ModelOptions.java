package io.tensorflux.repository.spi;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import io.tensorflux.ConfigurationException;
import io.tensorflux.internal.support.ModelFolders;

/**
 * Which versions of a model are served, and who gets which.
 *
 * @param latest how many of the highest versions are served
 * @param versions further versions that are served
 * @param labels the version that each label names; it is served too
 * @param split the weights of labels or version numbers, for calls that name neither
 * @param admission how strict admission is
 * @param compatibility whether a new version must suit the live one's callers
 */
public record ModelOptions(int latest, Set<Long> versions, Map<String, Long> labels, Map<String, Integer> split,
		AdmissionOptions admission, CompatibilityOptions compatibility) {

	public static final ModelOptions DEFAULTS = new ModelOptions(1, Set.of(), Map.of(), Map.of(),
			AdmissionOptions.DEFAULTS);

	private static final Pattern LATEST = Pattern.compile("latest(?:[ :=-]*([1-9]\\d{0,8}))?");

	public ModelOptions {
		for (Map.Entry<String, Integer> share : split.entrySet()) {
			if (share.getValue() < 0 || !(labels.containsKey(share.getKey())
					|| ModelFolders.versionNumber(share.getKey()).isPresent())) {
				throw new ConfigurationException(
						"A split gives '" + share.getKey() + "' the weight " + share.getValue() + ".",
						"Give weights of zero or more to version numbers, or to the labels " + labels.keySet() + ".");
			}
		}
	}

	/** Makes options that ask for backward compatibility. */
	public ModelOptions(int latest, Set<Long> versions, Map<String, Long> labels, Map<String, Integer> split,
			AdmissionOptions admission) {
		this(latest, versions, labels, split, admission, CompatibilityOptions.DEFAULTS);
	}

	/** Reads a policy: {@code latest}, {@code latest 3}, {@code all} or numbers. */
	public static ModelOptions of(List<String> policy, Map<String, Long> labels, Map<String, Integer> split,
			AdmissionOptions admission) {
		int latest = policy.isEmpty() ? 1 : 0;
		Set<Long> versions = new HashSet<>();
		for (String given : policy) {
			String part = given.strip().toLowerCase(Locale.ROOT);
			Matcher some = LATEST.matcher(part);
			if (some.matches()) {
				latest = Integer.parseInt(Objects.requireNonNullElse(some.group(1), "1"));
			}
			else if (part.equals("all")) {
				latest = Integer.MAX_VALUE;
			}
			else if (ModelFolders.versionNumber(part).isPresent()) {
				versions.add(Long.valueOf(part));
			}
			else {
				throw new ConfigurationException("'" + given + "' is no policy for versions.",
						"Use latest, latest 3, all, or version numbers.");
			}
		}
		return new ModelOptions(latest, versions, labels, split, admission);
	}

	/** Returns the split by version number, given what the labels name at present. */
	public Map<Long, Integer> weights(Map<String, Long> present) {
		Map<Long, Integer> weights = new TreeMap<>();
		this.split.forEach((key, weight) -> {
			Long version = this.labels.containsKey(key) ? present.get(key) : Long.valueOf(key);
			if (version != null && weight > 0) {
				weights.merge(version, weight, Integer::sum);
			}
		});
		return weights;
	}

	/** Returns these options with another policy for versions. */
	public ModelOptions withVersions(int newLatest, Set<Long> newVersions) {
		return new ModelOptions(newLatest, newVersions, this.labels, this.split, this.admission, this.compatibility);
	}

	public ModelOptions withCompatibility(CompatibilityOptions newCompatibility) {
		return new ModelOptions(this.latest, this.versions, this.labels, this.split, this.admission, newCompatibility);
	}

}
